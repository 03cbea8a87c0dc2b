"""The errors that a review budget catches, by uncertainty, by doubt and by both baselines."""

import argparse
import tempfile
from pathlib import Path

from corpora import load

from dissensus import Settings, Splitting, Workspace
from dissensus.review.routing import WAYS


def with_interval(share: float, interval: tuple[float, float]) -> str:
    return f"{share:.0%} ({interval[0]:.0%} to {interval[1]:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    parser.add_argument("--workspace", help="to keep the runs and the encoded texts in")
    arguments = parser.parse_args()
    print("| Data | Model | Errors | Budget |", " | ".join(WAYS), "| Softmax, on its own errors |")
    print("|---" * (len(WAYS) + 5) + "|")
    with tempfile.TemporaryDirectory() as temporary:
        workspace = Workspace(arguments.workspace or temporary)
        for name in ("gab", "epic"):
            workspace.datasets.save(name, load(arguments.folder, name), new_version=True)
            for model in ("pooled", "multi-task"):
                title, settings = workspace.runs.free_name(f"{name} {model}"), Settings(model=model)
                run = workspace.runs.start(title, name, settings, splitting=Splitting("k-fold"))
                routing = run.wait().routing()
                errors = f"{routing.wrong.sum()} of {len(routing.wrong):,}"
                for budget in (0.1, 0.2):
                    at = routing.at(budget)
                    uncertainty, softmax, random, doubt = at.caught
                    print(
                        f"| {name} | `{model}` | {errors} | {budget:.0%} | "
                        f"{with_interval(uncertainty, at.interval)} | {softmax:.0%} | "
                        f"{random:.0%} | {with_interval(doubt, at.doubt_interval)} | "
                        f"{at.baseline_alone:.0%} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
