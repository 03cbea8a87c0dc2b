import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.dashboard import Server, Tab
from tests.helpers import unavailable


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not path:
        unavailable("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def server(home):
    # UMAP lays out sixty points in plain Python far sooner than Numba can compile it.
    server = Server(home, NUMBA_DISABLE_JIT="1").start()
    yield server
    server.stop()


@pytest.fixture
def tab(browser, server):
    page = browser.new_page(viewport={"width": 1400, "height": 1800})
    yield Tab(page, server)
    page.close()
