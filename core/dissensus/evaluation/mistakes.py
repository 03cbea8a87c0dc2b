"""The held-out posts behind a model's errors."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.majority import differ
from dissensus.agreement.violations import harm
from dissensus.evaluation.fitness import flag_outcomes
from dissensus.evaluation.held_out import HeldOut


class Mistakes(NamedTuple):
    """The posts behind a `Fitness`, each with its `predicted` majority. The worst come first.

    Attributes:
        missed, wrong_flags: violations that it passes, and other posts that it flags.
        wrong: posts whose actual majority it doesn't predict.
    """

    missed: pd.DataFrame
    wrong_flags: pd.DataFrame
    wrong: pd.DataFrame


def find_mistakes(held_out: HeldOut, flagged: Collection[str]) -> Mistakes:
    """The posts that a model gets wrong. With no flagged label, only `wrong` has any."""
    dataset, pool = held_out.dataset, held_out.prediction.pool
    posts = pd.DataFrame(
        {"predicted": np.array(dataset.scale.labels)[pool.label]}, dataset.items.index
    )

    def lowest_first(chosen: np.ndarray, key: np.ndarray) -> pd.DataFrame:
        return posts[chosen].iloc[np.argsort(key[chosen], kind="stable")]

    violation, other, flag = flag_outcomes(held_out, flagged)
    chance = harm(pool.shares, dataset.scale, flagged)
    return Mistakes(
        missed=lowest_first(violation & ~flag, chance),
        wrong_flags=lowest_first(other & flag, -chance),
        wrong=lowest_first(held_out.wrong, pool.doubt),
    )


def mispredicted(held_out: HeldOut, annotators: Collection[str]) -> pd.DataFrame:
    """The posts on which any of these annotators was predicted wrongly, those with most first.

    Columns: how many of their labels it got wrong, and what it most often predicted instead.
    """
    dataset, answers = held_out.dataset, held_out.answers
    theirs = dataset.annotators.index.isin(list(annotators))[answers.annotator]
    wrong = theirs & differ(answers.actual, answers.predicted, dataset.scale)
    labels = np.array(dataset.scale.labels)[answers.predicted[wrong]]
    rows = pd.DataFrame({"item": dataset.items.index[answers.item[wrong]], "predicted": labels})
    commonest = rows.value_counts().reset_index().drop_duplicates("item").set_index("item")
    table = commonest[["predicted"]].assign(labels_wrong=rows["item"].value_counts())
    return table.sort_index().sort_values("labels_wrong", ascending=False, kind="stable")
