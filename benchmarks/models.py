"""Models' held-out scores on public corpora, with default settings, as Markdown tables."""

import argparse
import tempfile
from pathlib import Path

from corpora import load

from dissensus import Settings, Workspace
from dissensus.evaluation.metrics import HEADLINE
from dissensus.models.catalog import MODELS

TWO = ["majority", "pooled"]
# The models to train, and the trait for a model of groups.
CORPORA = {
    "epic": (list(MODELS), "Nationality"),
    "gab": (list(MODELS), "IAT-RACE"),
    "csc": (TWO, None),
    "mp": (TWO, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    parser.add_argument("corpora", nargs="+", choices=CORPORA)
    parser.add_argument("--workspace", help="to keep the runs and the encoded texts in")
    parser.add_argument("--models", nargs="+", choices=MODELS, help="instead of the usual ones")
    parser.add_argument("--encoder")
    parser.add_argument("--fine-tune", action="store_true")
    arguments = parser.parse_args()
    print("| Data | Model |", " | ".join(metric.title for metric in HEADLINE.values()), "|")
    print("|---" * (len(HEADLINE) + 2) + "|")
    with tempfile.TemporaryDirectory() as temporary:
        workspace = Workspace(arguments.workspace or temporary)
        for name in arguments.corpora:
            models, trait = CORPORA[name]
            workspace.datasets.save(name, load(arguments.folder, name), new_version=True)
            for model in arguments.models or models:
                settings = Settings(
                    model=model,
                    trait=trait,
                    encoder=arguments.encoder,
                    fine_tune=arguments.fine_tune,
                )
                run = workspace.runs.start(
                    workspace.runs.free_name(f"{name} {model}"), name, settings
                )
                scores = run.wait().evaluate()
                cells = " | ".join(f"{getattr(scores, key):.3f}" for key in HEADLINE)
                print(f"| {name} | `{model}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
