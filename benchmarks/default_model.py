"""How well the default model knows the split of the votes, and how it fares on awkward data."""

import argparse
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import load

from dissensus import Dataset, Scale, Settings, Splitting, Workspace
from dissensus.agreement.majority import majority_codes
from dissensus.evaluation.metrics import score
from dissensus.review.jury import Jury


def offensive_or_not(popquorn):
    """3 and up is offensive, and a third of the texts are held out."""
    rows, items = popquorn.annotations, popquorn.items
    held_out = [zlib.crc32(text.encode()) % 3 == 0 for text in items["text"]]
    return popquorn.replace(
        annotations=rows.assign(label=np.where(rows["label"].astype(int) >= 3, "yes", "no")),
        items=items.assign(split=np.where(held_out, "test", "train")),
        scale=Scale("binary", ("no", "yes")),
    )


def awkward(folder):
    gab, mp = load(folder, "gab"), load(folder, "mp")
    hateful = gab.items.index[majority_codes(gab) == 1]
    others = gab.items.index.difference(hateful)
    yield (
        "Gab, with 1% of the posts hateful",
        gab.only_items([*others, *hateful[: len(others) // 99]]),
    )
    annotators = gab.annotations["annotator"]
    busiest = annotators.value_counts().index[:3]
    yield "Gab, its three busiest annotators", gab.only_annotations(annotators.isin(busiest))
    yield "MP, Arabic and Hindi", mp.only_items(mp.items.index[mp.items["lang"].isin(["ar", "hi"])])


def in_range(run):
    """The share of posts whose votes fall in the 90% range of a jury of their own annotators."""
    dataset = run.held_out().dataset
    positive, hits = dataset.scale.labels[-1], []
    for item, rows in dataset.annotations.groupby("item", observed=True):
        model = run.model_for(item)
        rows = rows[rows["annotator"].isin(model.voters.names)]
        if len(rows):
            panel, post = pd.Series("panel", rows["annotator"]), dataset.items.loc[item].dropna()
            jury = Jury(model, panel, {"panel": len(panel)})
            low, high = jury.verdict(post["text"], post.get("context")).ranges.loc[positive]
            hits.append(low - 1e-9 <= (rows["label"] == positive).mean() <= high + 1e-9)
    return np.mean(hits)


def split_of_votes(run):
    held_out = run.held_out()
    pool, votes = held_out.prediction.pool, np.asarray(held_out.dataset.votes(), float)
    size, harm = votes.sum(axis=1), pool.shares[:, 1]
    actual, lowest, paired = votes[:, 1] / size, harm <= np.quantile(harm, 0.2), size > 1
    pairs = 2 * votes[paired].prod(axis=1) / (size * (size - 1))[paired]
    return (
        f"{np.corrcoef(harm, actual)[0, 1]:.3f}",
        f"{harm.mean():.1%} ({actual.mean():.1%})",
        f"{harm[lowest].mean():.1%} ({actual[lowest].mean():.1%})",
        f"{2 * pool.uncertainty[paired].mean():.3f} ({pairs.mean():.3f})",
        f"{in_range(run):.1%}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    parser.add_argument("--workspace", help="to keep the runs and the encoded texts in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        workspace, folder = Workspace(arguments.workspace or temporary), arguments.folder

        def train(title: str, dataset: Dataset, splitting: Splitting | None = None):
            name = workspace.runs.free_name(title)
            workspace.datasets.save(name, dataset, new_version=True)
            return workspace.runs.start(name, name, Settings(), splitting=splitting).wait()

        print(
            "| Data | r | Mean harm | In the lowest fifth | Disagreeing pairs | In the 90% range |"
        )
        gab, epic = load(folder, "gab"), load(folder, "epic")
        for title, dataset, splitting in (
            ("Gab", gab, None),
            ("EPIC", epic, None),
            ("POPQUORN", offensive_or_not(load(folder, "popquorn")), None),
            ("Gab, five folds", gab, Splitting("k-fold")),
            ("EPIC, five folds", epic, Splitting("k-fold")),
        ):
            figures = split_of_votes(train(title, dataset, splitting))
            print("|", " | ".join([title, *figures]), "|", flush=True)

        print("\n| Data | Individual error | Soft distance |")
        for title, dataset in awkward(folder):
            results = train(title, dataset, Splitting("k-fold", folds=3)).results()
            ours, theirs = score(results.held_out), score(results.baseline)
            print(
                f"| {title} | {ours.individual_error:.3f} ({theirs.individual_error:.3f}) "
                f"| {ours.soft_distance:.3f} ({theirs.soft_distance:.3f}) |",
                flush=True,
            )


if __name__ == "__main__":
    main()
