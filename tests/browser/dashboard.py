"""A real server, and a real browser tab on it."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

PATIENCE = 180_000  # milliseconds; it is only ever used up by a test that fails
expect.set_options(timeout=PATIENCE)


class Server:
    def __init__(self, home, *options, command="serve", **environment):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.home, self.environment = home, environment
        self.arguments = [command, "--port", str(self.port), *options]

    def start(self):
        environment = {"DISSENSUS_HOME": str(self.home), "STREAMLIT_SERVER_HEADLESS": "true"}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "dissensus", *self.arguments],
            env=os.environ | environment | self.environment,
            cwd=self.home.parent,
        )
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.1)
        raise RuntimeError("the server ended before it listened")

    def stop(self):
        self.process.kill()
        self.process.wait()


class Tab:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.main = page.get_by_test_id("stMain")
        self.requests, self.script = [], "finished"
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", self._follow)
        page.set_default_timeout(PATIENCE)

    def _follow(self, connection):
        """A busy server can take seconds to begin a run, and until then the page looks idle."""

        def sent(frame):
            message = BackMsg.FromString(frame)
            if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
                self.script = "asked"

        def received(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("new_session") and self.script == "asked":
                self.script = "running"
            elif message.HasField("script_finished") and self.script == "running":
                again = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
                self.script = "running" if again else "finished"

        connection.on("framesent", sent)
        connection.on("framereceived", received)

    def settle(self):
        """Wait until the server has answered and the page is idle, and check for a crash."""
        idle = self.page.locator('[data-test-script-state="notRunning"]')
        calm, deadline = 0, time.monotonic() + PATIENCE / 1000
        while calm < 4:
            assert time.monotonic() < deadline, f"the script is still {self.script}"
            calm = calm + 1 if idle.count() and self.script == "finished" else 0
            self.page.wait_for_timeout(100)
        assert not self.page.get_by_test_id("stException").count()

    def open(self, path="data"):
        """Most tests begin with an import. The home address, "", leads to Overview."""
        self.page.goto(f"{self.server.url}/{path}")
        self.main.get_by_role("heading", level=1).wait_for()
        self.settle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self.main.get_by_role("heading", name=title, level=1).wait_for()
        self.settle()

    def tab(self, name):
        self.main.get_by_role("tab", name=name, exact=True).click()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).filter(visible=True).first.click()
        self.settle()

    def click(self, text, *, in_sidebar=False):
        area = self.page.get_by_test_id("stSidebar") if in_sidebar else self.main
        area.get_by_text(text, exact=True).filter(visible=True).first.click()
        self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).filter(visible=True).first.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def fill(self, label, text):
        box = self.page.get_by_label(label, exact=True).filter(visible=True).first
        box.fill(text)
        box.blur()
        self.settle()

    def upload(self, *paths, into=0):
        self.main.locator("input[type=file]").nth(into).set_input_files(paths)
        self.main.get_by_text(paths[0].name[:8]).first.wait_for()
        self.settle()

    def import_file(self, path, name):
        self.open()
        self.tab("Import")
        self.upload(path)
        self.fill("Name", name)
        self.press("Save dataset")
        self.shows(f'Saved "{name}"')

    def shows(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text, use_inner_text=True)

    def outside_requests(self):
        return [
            url for url in self.requests if not url.startswith((self.server.url, "blob:", "data:"))
        ]

    def download(self, name):
        with self.page.expect_download() as event:
            self.page.locator(f".st-key-download-{name} button").first.click()
        return event.value.path()
