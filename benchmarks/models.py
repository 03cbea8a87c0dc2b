"""Models' held-out scores on public corpora, with default settings, as Markdown tables."""

import argparse
import tempfile
from pathlib import Path

from dissensus import Recipe, Settings, Workspace, import_files
from dissensus.evaluation.metrics import HEADLINE
from dissensus.models.catalog import MODELS

TWO = ["majority", "pooled"]
# The files, how to read them, the models to train, and the trait for a model of groups.
CORPORA = {
    "epic": ("epic/epic.csv", Recipe(), list(MODELS), "Nationality"),
    "gab": ("gab-hate-corpus/*ghc*", Recipe(label="Hate"), list(MODELS)[:-1], None),
    "csc": ("lewidi-2025/CSC_*", Recipe(ordinal=True), TWO, None),
    "mp": ("lewidi-2025/MP_*", Recipe(), TWO, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    parser.add_argument("corpora", nargs="+", choices=CORPORA)
    parser.add_argument("--workspace", help="an empty one, but for texts encoded earlier")
    arguments = parser.parse_args()
    print("| Data | Model |", " | ".join(metric.title for metric in HEADLINE.values()), "|")
    print("|---" * (len(HEADLINE) + 2) + "|")
    with tempfile.TemporaryDirectory() as temporary:
        workspace = Workspace(arguments.workspace or temporary)
        for name in arguments.corpora:
            files, recipe, models, trait = CORPORA[name]
            workspace.datasets.save(
                name, import_files(*arguments.folder.glob(files), recipe=recipe).dataset
            )
            for model in models:
                run = workspace.runs.start(
                    f"{name} {model}", name, Settings(model=model, trait=trait)
                )
                scores = run.wait().evaluate()
                cells = " | ".join(f"{getattr(scores, key):.3f}" for key in HEADLINE)
                print(f"| {name} | `{model}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
