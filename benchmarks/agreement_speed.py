"""The agreement statistics beside the usual ways to compute them, on the same labels."""

import argparse
import warnings
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
from corpora import load
from crowdkit.aggregation import MACE
from sklearn.metrics import cohen_kappa_score
from timing import median_seconds, timed

from dissensus.agreement.alpha import level_of, pairwise_alpha
from dissensus.agreement.annotators import fit_mace
from dissensus.agreement.kappa import Rules, annotator_kappas
from dissensus.agreement.matrix import LabelMatrix

ITERATIONS = 50


def alphas(dataset):
    """The loop is given only each pair's shared items, which is its fastest form."""
    labels, level = LabelMatrix.of(dataset), level_of(dataset.scale)
    matrix = np.full((labels.annotators, labels.items), np.nan)
    matrix[labels.annotator, labels.item] = labels.label
    seen = ~np.isnan(matrix)

    def loop():
        found = np.zeros((len(matrix),) * 2)
        for a, b in zip(*np.triu_indices(len(matrix), 1), strict=True):
            pair = matrix[np.ix_([a, b], np.flatnonzero(seen[a] & seen[b]))]
            if len(np.unique(pair)) > 1:
                found[a, b] = krippendorff.alpha(pair, level_of_measurement=level)
            elif pair.size:
                found[a, b] = 1
        return found

    def ours():
        return pairwise_alpha(LabelMatrix.of(dataset))

    theirs, seconds = timed(loop)
    gap = np.abs(np.triu(ours(), 1) - theirs).max()
    return median_seconds(ours), seconds, f"within {gap:.0e}"


def kappas(dataset):
    def by_groups():
        rows = dataset.annotations
        votes = rows.groupby(["item", "label"]).size().unstack(fill_value=0)
        clear = (votes.eq(votes.max(axis=1), axis=0).sum(axis=1) == 1) & (votes.sum(axis=1) > 1)
        rows = rows.join(votes[clear].idxmax(axis=1).rename("majority"), on="item", how="inner")
        return rows.groupby("annotator").apply(
            lambda own: cohen_kappa_score(own.label, own.majority)
        )

    def ours():
        return annotator_kappas(dataset, Rules())["kappa"]

    gap = (ours() - by_groups()).abs().max()
    return median_seconds(ours), median_seconds(by_groups), f"within {gap:.0e}"


class EvenStart(MACE):
    """It starts where we do. Its own random starts decide near ties differently from each other."""

    def _initialize(self, n_workers, n_labels):
        self.spamming_ = np.full((n_workers, 2), 0.5)
        self.thetas_ = np.full((n_workers, n_labels), 1 / n_labels)


def competence(dataset):
    """One start each, with crowd-kit's smoothing. It needs ids that first appear in order."""
    labels = LabelMatrix.of(dataset)
    label, names = pd.factorize(labels.label)
    table = pd.DataFrame(
        {"task": labels.item, "worker": pd.factorize(labels.annotator)[0], "label": label}
    )

    def theirs(model=MACE):
        chances = model(n_restarts=1, n_iter=ITERATIONS, method="em").fit_predict_proba(table)
        return chances.to_numpy()[:, np.argsort(names)]

    def ours():
        return fit_mace(LabelMatrix.of(dataset), ITERATIONS, 0.01 / len(dataset.scale)).truth

    truth, even = ours(), theirs(EvenStart)
    same, from_random = ((truth.argmax(1) == each.argmax(1)).sum() for each in (even, theirs()))
    result = (
        f"{same:,} of {len(truth):,} labels from the same start, with chances within "
        f"{np.abs(truth - even).max():.0e}; {from_random:,} from its random one"
    )
    return median_seconds(ours), median_seconds(theirs), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore")  # the peers' own, about undefined values
    popquorn, mp = load(folder, "popquorn"), load(folder, "mp")
    print(
        "| Work | Beside | Ours | Theirs | Times faster | Same result |", "|---" * 6 + "|", sep="\n"
    )
    for work, peer, measure, dataset in (
        ("Pairwise alpha, POPQUORN", "a loop over `krippendorff.alpha`", alphas, popquorn),
        ("Pairwise alpha, MP", "the same", alphas, mp),
        ("Every annotator's kappa, MP", "pandas with scikit-learn", kappas, mp),
        ("Competence, MP", "crowd-kit's MACE", competence, mp),
    ):
        ours, theirs, same = measure(dataset)
        cells = work, peer, f"{1000 * ours:.1f} ms", f"{theirs:.1f} s", f"{theirs / ours:.0f}", same
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
