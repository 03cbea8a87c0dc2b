"""A hundred phones each vote on ten posts in ten seconds, while the presenter's screen fills."""

import argparse
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from feel import serving
from playwright.sync_api import sync_playwright

from dissensus import Workspace

KEY, POSTS, SECONDS = "a-key-for-the-benchmark", 10, 10


class Phone:
    """Asks of the server what a browser would, without the cost of one on this machine."""

    def __init__(self, link):
        self.path, self.host = urlsplit(link).path, urlsplit(link).netloc
        self.headers = {"Accept": "text/html", "Content-Type": "application/x-www-form-urlencoded"}
        self.waits, self.votes = [], []

    def request(self, method, suffix="", **form):
        connection = HTTPConnection(self.host)
        connection.request(method, self.path + suffix, urlencode(form), self.headers)
        with connection.getresponse() as reply:
            assert reply.status in (200, 303), reply.status
            if cookie := reply.getheader("Set-Cookie"):
                self.headers["Cookie"] = cookie.partition(";")[0]
            return reply.read().decode()

    def tap(self, expected, **form):
        """From a tap to the next screen: the form, and the page that it leads to."""
        start = time.perf_counter()
        self.request("POST", **form)
        assert expected in self.request("GET")
        self.waits.append(time.perf_counter() - start)

    def vote(self, seed):
        rng, start = random.Random(seed), time.perf_counter()
        first, *moments = sorted(rng.uniform(0, SECONDS) for _ in range(POSTS + 1))
        time.sleep(first)
        self.request("GET")
        self.tap("Post 1 of")
        for post, moment in enumerate(moments):
            time.sleep(max(start + moment - time.perf_counter(), 0))
            self.votes.append(label := rng.randrange(2))
            after = f"Post {post + 2} of" if post + 1 < POSTS else "Your votes are in"
            self.tap(after, post=post, label=label)
            if post % 2:  # as the page does every two seconds
                self.request("GET", "/stage")

    def read_result(self, seed):
        time.sleep(random.Random(seed).uniform(0, 2))
        start = time.perf_counter()
        assert "You were outvoted on" in self.request("GET")
        return time.perf_counter() - start


def describe(waits):
    return f"median {statistics.median(waits):.3f} s, slowest {max(waits):.3f} s"


def run(page, workspace, address, people):
    page.goto(f"{address}/present/{KEY}")
    page.get_by_role("button", name="Open the room").click()
    phones = [Phone(page.locator(".address").inner_text()) for _ in range(people)]
    with ThreadPoolExecutor(people) as threads:
        start = time.perf_counter()
        list(threads.map(Phone.vote, phones, range(people)))
        print(f"{people} phones voted in {time.perf_counter() - start:.1f} s.")
        print("From a tap to the next post:", describe([w for p in phones for w in p.waits]))
        page.get_by_text(f"joined, and {people} finished").wait_for()
        start = time.perf_counter()
        page.get_by_role("button", name="Reveal").click()
        page.get_by_text("people voted.").wait_for()
        print(f"The reveal took {time.perf_counter() - start:.1f} s.")
        waits = list(threads.map(Phone.read_result, phones, range(people)))
        print("Each person's result:", describe(waits))
    stored = workspace.datasets.load(workspace.datasets.names()[-1]).annotations
    flags = (stored["label"] == "offensive").groupby(stored["annotator"]).sum()
    same = Counter(flags) == Counter(sum(phone.votes) for phone in phones)
    print(f"{len(stored):,} of {people * POSTS:,} votes are in the dataset. They match: {same}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phones", type=int, default=100)
    people = parser.parse_args().phones
    os.environ["DISSENSUS_PRESENTER_KEY"] = KEY
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        with serving(workspace := Workspace(folder), "--workshop") as address:
            run(page, workspace, address, people)


if __name__ == "__main__":
    main()
