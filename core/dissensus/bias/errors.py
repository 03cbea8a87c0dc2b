"""A model's false positives and negatives on the held-out posts that mention each term."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.bias.mentions import find_mentions
from dissensus.bias.rates import rates_by_term
from dissensus.errors import DissensusError
from dissensus.evaluation.held_out import HeldOut
from dissensus.scale import Scale


@dataclass(frozen=True)
class TermErrors:
    """Errors against the majority label; tied posts are left out.

    Attributes:
        items: the share of its tests in which each post was among the `false positives` or the
            `false negatives`; NaN for the one that it can't be.
        false_positives, false_negatives: by term, as `rates_by_term` gives them. The first is out
            of the actual negatives, and the second of the actual positives.
    """

    items: pd.DataFrame
    mentions: pd.DataFrame
    false_positives: pd.DataFrame
    false_negatives: pd.DataFrame


def positive_labels(scale: Scale, positive: Collection[str] | None) -> np.ndarray:
    """Which of a scale's labels count as positive."""
    if not (positive or scale.positive):
        raise DissensusError(
            f"The labels are {scale.kind}, so say which of them count as positive (--positive)."
        )
    return np.isin(scale.labels, list(positive or scale.labels[1:]))


def term_errors(
    fits: Sequence[HeldOut], terms: Iterable[str], positive: Collection[str] | None = None
) -> TermErrors:
    """A post that was tested in several repeats counts once, by the share that got it wrong."""
    tests = pd.concat([_mistakes(fit, positive) for fit in fits])
    items = tests.drop(columns="text").groupby("item").mean()
    mentions = find_mentions(tests["text"].groupby("item").first(), terms)
    once = pd.Series(1, items.index)
    return TermErrors(items, mentions, *(rates_by_term(items[c], once, mentions) for c in items))


def _mistakes(fit: HeldOut, positive: Collection[str] | None) -> pd.DataFrame:
    dataset, pool = fit.dataset, fit.prediction.pool
    is_positive = positive_labels(dataset.scale, positive)
    margin = dataset.votes().to_numpy() @ np.where(is_positive, 1, -1)
    aggregated = (dataset.votes().sum(axis=1) == 0) & (fit.majority >= 0)
    margin = np.where(aggregated, np.where(is_positive[fit.majority], 1, -1), margin)
    flagged = is_positive[pool.label]
    if len(dataset.scale) > 2:  # the predicted votes are binarised first, as the actual ones are
        lead = pool.votes @ np.where(is_positive, 1, -1)
        flagged = np.where(lead == 0, flagged, lead > 0)
    wrong = {
        "false positives": np.where(margin < 0, flagged, np.nan),
        "false negatives": np.where(margin > 0, ~flagged, np.nan),
    }
    return dataset.items[["text"]].assign(**wrong)
