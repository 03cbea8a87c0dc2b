"""From launch to the first chart on an empty workspace, beside a bare Streamlit app with one."""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import sync_playwright

BARE = """
import plotly.express as px
import streamlit as st

st.plotly_chart(px.bar(x=["a", "b"], y=[1, 2]))
"""
# As ours are set. Without them the bare app would be slower, and so an easier match.
BARE_OPTIONS = [
    "--server.address=127.0.0.1",
    "--server.fileWatcherType=none",
    "--browser.gatherUsageStats=false",
]


def seconds_to_chart(browser, command, folder):
    """With a new server, an empty workspace, and a browser that has nothing in its cache."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"DISSENSUS_HOME": str(folder / "home"), "STREAMLIT_SERVER_HEADLESS": "true"}
    page, start = browser.new_page(viewport={"width": 1280, "height": 800}), time.perf_counter()
    server = subprocess.Popen(
        [sys.executable, "-m", *(part.format(port=port) for part in command)],
        env=os.environ | settings,
        cwd=folder,
        stdout=subprocess.DEVNULL,
    )
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.02)
        page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
        page.wait_for_function("document.querySelector('.js-plotly-plot .point')", polling=20)
        return time.perf_counter() - start
    finally:
        page.close()
        server.terminate()
        server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    commands = {
        "bare Streamlit": ["streamlit", "run", "bare.py", "--server.port={port}", *BARE_OPTIONS],
        "Dissensus": ["dissensus", "--port={port}"],
    }
    times = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        Path(folder, "bare.py").write_text(BARE)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(parser.parse_args().repeats + 1):  # the first only compiles the modules
            for name, command in commands.items():
                times[name].append(seconds_to_chart(browser, command, Path(folder)))
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    for name, each in times.items():
        print(f"{name}: {medians[name]:.2f} s ({min(each[1:]):.2f} to {max(each[1:]):.2f})")
    print(f"Ratio: {medians['Dissensus'] / medians['bare Streamlit']:.2f}")


if __name__ == "__main__":
    main()
