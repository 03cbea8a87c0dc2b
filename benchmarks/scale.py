"""Each command's time and peak memory on a simulated crowd, and the review desk's speed.

There are ten labels an item and 200 an annotator. The items repeat 3,000 texts, since encoding has
a benchmark of its own and would otherwise take most of the time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.metrics import adjusted_rand_score
from timing import median_seconds, timed

from dissensus import Workspace
from dissensus.importing.demo.posts import compose_posts
from dissensus.importing.demo.simulation import CAMPS, OFFENCE
from dissensus.review.queue import QueueFilter

TEXTS, LABELS_AN_ITEM, LABELS_AN_ANNOTATOR = 3000, 10, 200


def posts(annotations, rng):
    """The items that so many labels are given to."""
    items = annotations // LABELS_AN_ITEM
    return compose_posts(TEXTS, rng).sample(items, replace=True, random_state=0, ignore_index=True)


def simulate(annotations, folder):
    """Writes the labels, and the items again as new posts. Returns each annotator's camp."""
    rng, items = np.random.default_rng(0), annotations // LABELS_AN_ITEM
    people = annotations // LABELS_AN_ANNOTATOR
    texts = posts(annotations, rng)
    camps = pd.Series(rng.choice(list(CAMPS), people, p=[camp.share for camp in CAMPS.values()]))
    who = np.concatenate([rng.choice(people, LABELS_AN_ITEM, replace=False) for _ in range(items)])
    rows = texts.loc[texts.index.repeat(LABELS_AN_ITEM)].rename_axis("item").assign(annotator=who)
    concerned = [
        kind in CAMPS[camp].concerns for kind, camp in zip(rows["kind"], camps[who], strict=True)
    ]
    odds = rows["kind"].map(OFFENCE).to_numpy(float) + 4 * np.array(concerned)
    rows["label"] = np.where(rng.logistic(size=len(rows)) < odds, "yes", "no")
    rows["age"] = np.where(camps.map(lambda camp: CAMPS[camp].older), "older", "younger")[who]
    rows[["annotator", "label", "text", "age"]].to_csv(folder / "labels.csv")
    texts[["text"]].to_csv(folder / "posts.csv", index_label="id")
    return camps.rename(str)


def command(folder, *arguments):
    """Its JSON, its seconds, and the most memory that it held with its background job."""
    environment = os.environ | {"DISSENSUS_HOME": str(folder / "home")}
    start, peak = time.perf_counter(), 0
    with (folder / "out.json").open("w") as out:
        child = subprocess.Popen(
            [sys.executable, "-m", "dissensus", *arguments, "--json"],
            cwd=folder,
            env=environment,
            stdout=out,
        )
        while child.poll() is None:
            with suppress(psutil.Error):
                family = psutil.Process(child.pid)
                peak = max(peak, sum(p.memory_info().rss for p in (family, *family.children(True))))
            time.sleep(0.1)
    seconds = time.perf_counter() - start
    print(f"| `{' '.join(arguments)}` | {seconds:.0f} s | {peak / 1e9:.1f} GB |", flush=True)
    return json.loads((folder / "out.json").read_text())


def desk(queue):
    """With 2,000 posts already decided."""
    opening = timed(lambda: queue.posts)[1]
    order = QueueFilter().of(queue.posts)
    for post in order[:2000]:
        queue.decide(post, "earlier", "no")

    def next_post():
        queue.decide(queue.log.claim("reviewer", order), "reviewer", "no")
        queue.log.standing()

    searching = median_seconds(lambda: QueueFilter("harm", "you are").of(queue.posts))
    for work, seconds in {
        f"Open a queue of {len(order):,}": opening,
        "Search and order it": searching,
        "Decide a post and get the next": median_seconds(next_post),
    }.items():
        print(f"| {work} | {seconds:.2f} s | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=int)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        camps = simulate(parser.parse_args().annotations, folder)
        print("| Work | Time | Memory |\n|---|---|---|")
        command(folder, "import", "labels.csv", "--name", "crowd")
        command(folder, "agreement", "crowd")
        found = pd.Series(command(folder, "cluster", "crowd")["clusters"])
        command(folder, "train", "crowd", "--name", "run")
        command(folder, "predict", "run", "posts.csv", "--out", "scored.csv")
        command(folder, "queue", "run", "posts.csv", "--name", "inbox")
        desk(Workspace(folder / "home").queues.get("inbox"))
        ari = adjusted_rand_score(camps[found.index], found)
        print(f"\n{found.nunique()} clusters, with an ARI of {ari:.2f} against the planted camps.")


if __name__ == "__main__":
    main()
