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
    "gab": ("gab-hate-corpus/*ghc*", Recipe(label="Hate"), list(MODELS), "IAT-RACE"),
    "csc": ("lewidi-2025/CSC_*", Recipe(ordinal=True), TWO, None),
    "mp": ("lewidi-2025/MP_*", Recipe(), TWO, None),
}
PEOPLE = {"gab": "gab-hate-corpus/*IAT*"}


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
            files, recipe, models, trait = CORPORA[name]
            people = next(arguments.folder.glob(PEOPLE[name])) if name in PEOPLE else None
            paths = arguments.folder.glob(files)
            dataset = import_files(*paths, recipe=recipe, annotators=people).dataset
            workspace.datasets.save(name, dataset, new_version=True)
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
