"""How soon the dashboard answers in Chromium. The workspace must have been `dissensus prepare`d."""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from corpora import load
from playwright.sync_api import sync_playwright
from visitor import Visitor

from dissensus import Workspace

VISITORS, ROUNDS, SECONDS_A_ROUND = 20, 8, 10
# From the last click or key to the end of the page's script, and to the next post on the desk.
STOPWATCH = """
for (const kind of ["pointerdown", "keydown"])
  addEventListener(kind, () => { window.began = performance.now(); window.done = null }, true);
window.posts = [];
new MutationObserver((changes) => {
  const idle = document.querySelector("[data-test-script-state=notRunning]");
  const changed = changes.some((change) => change.attributeName);
  if (changed) window.done = idle && performance.now() - began;
  const post = document.querySelector("p.post")?.textContent;
  if (post && post !== window.post) posts.push(performance.now() - window.began);
  window.post = post;
}).observe(document, {subtree: true, childList: true, attributeFilter: ["data-test-script-state"]});
window.began = 0;
"""


@contextmanager
def serving(workspace, *options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, "-m", "dissensus", "serve", f"--port={port}", *options],
        env=os.environ
        | {"DISSENSUS_HOME": str(workspace.path), "STREAMLIT_SERVER_HEADLESS": "true"},
        stdout=subprocess.DEVNULL,
    )
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def new_tab(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(STOPWATCH)
    page.set_default_timeout(120_000)
    return page


def answered(page):
    page.wait_for_function("window.done")
    page.wait_for_timeout(500)
    page.wait_for_function("window.done")
    return page.evaluate("window.done") / 1000


def controls(browser, workspace):
    page = new_tab(browser)
    with serving(workspace) as address:
        page.goto(f"{address}/data?dataset=epic")
        answered(page)
        times = {}
        for visit in ("first", "again", "controls"):
            for link in page.get_by_test_id("stSidebarNav").get_by_role("link").all():
                link.click()
                seconds = answered(page)
                for number, tab in enumerate(page.get_by_role("tab").all() or [link]):
                    if number:
                        tab.click()
                        seconds = answered(page)
                    place = f"{link.inner_text()} | {tab.inner_text()}"
                    if visit == "controls":
                        times |= {f"{place}: {name}": [s] for name, s in moved(page, not number)}
                    else:
                        times.setdefault(place, []).append(seconds)
                if page.get_by_role("tab").count() > 1:
                    page.get_by_role("tab").first.click()
                    answered(page)
        print("| Page | Tab or control | First time | Again |\n|---|---|---|---|")
        for place, seconds in times.items():
            print(f"| {place} |", " | ".join(f"{each:.1f} s" for each in seconds), "|", flush=True)


def moved(page, whole):
    """Move each slider and select box, of the page or its open tab, to a value not seen before."""
    area = page.get_by_test_id("stMain") if whole else page.get_by_role("tabpanel")
    for role in ("slider", "combobox"):
        found, number = area.get_by_role(role).filter(visible=True), 0
        while number < found.count():
            control, number = found.nth(number), number + 1
            name = control.get_attribute("aria-label")
            if role == "slider":
                control.press("ArrowRight")
            else:
                control.click()
                others = page.get_by_role("listbox").get_by_role("option", selected=False)
                page.wait_for_timeout(300)
                if not others.count() or "violation" in name:
                    page.keyboard.press("Escape")
                    continue
                others.first.click()
            yield name, answered(page)


def workshop(browser, workspace):
    """Every visitor decides a post every ten seconds, while one more trains two models.

    One of them is in Chromium, and is timed. The others' browsers would be on their own machines.
    """
    with serving(workspace, "--workshop") as address, ThreadPoolExecutor(VISITORS) as threads:
        page, trainer = new_tab(browser), new_tab(browser)
        page.goto(f"{address}/review")
        page.get_by_role("button", name="Review these items").click()
        page.get_by_text("Similar labelled posts").wait_for()
        others = [Visitor(address) for _ in range(VISITORS - 1)]
        for visitor in others:
            visitor.press("Review these items")
        trainer.goto(f"{address}/rationales")
        trainer.get_by_text("Train again").click()
        trainer.get_by_role("button", name="Train").last.click()
        trainer.get_by_role("button", name="Cancel").first.wait_for()
        stopping, gap = threading.Event(), SECONDS_A_ROUND / VISITORS
        working = [
            threads.submit(visitor.review, "fine", number * gap, SECONDS_A_ROUND, stopping)
            for number, visitor in enumerate(others, start=1)
        ]
        page.evaluate("window.posts = []")
        for _ in range(ROUNDS):
            page.keyboard.press("1")
            time.sleep(SECONDS_A_ROUND + gap / 2)  # out of step with the others
        stopping.set()
        waits = [ms / 1000 for ms in page.evaluate("window.posts")]
        print(
            f"\n{len(waits)} of {ROUNDS} next posts came: median {statistics.median(waits):.1f} s, "
            f"slowest {max(waits):.1f} s. The others decided {sum(w.result() for w in working)}. "
            f"Runs still training: {trainer.get_by_role('button', name='Cancel').count()}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    parser.add_argument("workspace")
    parser.add_argument("parts", nargs="+", choices=["controls", "workshop"])
    arguments = parser.parse_args()
    workspace = Workspace(arguments.workspace)
    if "epic" not in workspace.datasets.names():
        workspace.datasets.save("epic", load(arguments.folder, "epic"))
    if not workspace.runs.on(workspace.datasets.load("epic")):
        workspace.queues.create("epic", workspace.runs.start("epic", "epic").wait())
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for part in arguments.parts:
            {"controls": controls, "workshop": workshop}[part](browser, workspace)


if __name__ == "__main__":
    main()
