"""Each representation's held-out gain and stability on one dataset, as a Markdown table."""

import argparse

from dissensus import import_files
from dissensus.clustering.hierarchy import grow_tree
from dissensus.clustering.representations import METHODS
from dissensus.clustering.validation import validate_by_halves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("-k", type=int, default=4)
    arguments = parser.parse_args()
    dataset = import_files(*arguments.files).dataset
    print("| Method | Held-out gain | Stability |\n|---|---|---|")
    for method in METHODS:
        halves = validate_by_halves(
            dataset, grow_tree(dataset, method), splits=20, ks=[arguments.k]
        )
        mean = halves.mean.iloc[0]
        print(f"| `{method}` | {mean['total']:.3f} | {mean['stability']:.2f} |")


if __name__ == "__main__":
    main()
