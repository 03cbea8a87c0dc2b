"""A first frozen model on EPIC, which encodes the texts, and then others, which needn't."""

import argparse
import tempfile
from pathlib import Path

from corpora import load
from timing import timed

from dissensus import Settings, Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    with tempfile.TemporaryDirectory() as temporary:
        workspace = Workspace(temporary)
        workspace.datasets.save("epic", load(parser.parse_args().folder, "epic"))
        for number, model in enumerate(("pooled", "multi-task", "cluster-ensemble", "pooled"), 1):
            run = workspace.runs.start(f"run {number}", "epic", Settings(model=model))
            print(f"{number}. {model}: {timed(run.wait)[1]:.1f} s", flush=True)


if __name__ == "__main__":
    main()
