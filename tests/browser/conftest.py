import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.dashboard import Server, Tab
from tests.helpers import unavailable

# Without a GPU, drawing the spinners takes as much of the CPU as the work that they wait for.
NO_ANIMATION = """addEventListener("DOMContentLoaded", () => document.head.insertAdjacentHTML(
    "beforeend", "<style>* { animation: none !important; transition: none !important }</style>"))"""


@pytest.fixture(scope="session")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not path:
        unavailable("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def serve(home):
    """Makes a server with these options, which is stopped after the test."""
    servers = []

    def serve(*options, **environment):
        # UMAP lays out sixty points in plain Python far sooner than Numba can compile it.
        servers.append(Server(home, *options, NUMBA_DISABLE_JIT="1", **environment))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()


@pytest.fixture
def server(serve):
    return serve().start()


@pytest.fixture
def visit(browser):
    """Opens a tab in a browser of its own, with its own cookies."""
    pages = []

    def visit(server):
        pages.append(
            browser.new_page(viewport={"width": 1400, "height": 1800}, reduced_motion="reduce")
        )
        pages[-1].add_init_script(NO_ANIMATION)
        return Tab(pages[-1], server)

    yield visit
    for page in pages:
        page.close()


@pytest.fixture
def tab(visit, server):
    return visit(server)
