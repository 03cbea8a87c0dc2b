"""Every model's held-out scores on one dataset, as a Markdown table."""

import argparse
import tempfile

from dissensus import Settings, Workspace, import_files
from dissensus.evaluation.metrics import HEADLINE
from dissensus.models.catalog import MODELS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    dataset = import_files(*parser.parse_args().files).dataset
    print("| Model |", " | ".join(metric.title for metric in HEADLINE.values()), "|")
    print("|---" * (len(HEADLINE) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        workspace.datasets.save("data", dataset)
        for model in MODELS:
            scores = workspace.runs.start(model, "data", Settings(model=model)).wait().evaluate()
            print(f"| `{model}` |", " | ".join(f"{getattr(scores, k):.3f}" for k in HEADLINE), "|")


if __name__ == "__main__":
    main()
