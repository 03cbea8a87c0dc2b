"""The majority label of an item, how firm it is, and what would change it."""

from functools import cache

import numpy as np
import pandas as pd

from dissensus.data import Dataset, Ties

NO_MAJORITY = -1
FIRM = 0.9
RESAMPLES = 20_000
STATES = ["firm", "fragile", "tied", "single label"]


def winners(votes: np.ndarray, ties: Ties = "drop") -> np.ndarray:
    """The winning label of each row of votes (… × labels), or `NO_MAJORITY`.

    A tie has no winner, unless `ties` is "positive": the "half or more" rule of Davani 2022.
    """
    most = votes.max(axis=-1, keepdims=True)
    tied = (votes == most).sum(axis=-1) > 1
    winner = np.where(tied, 1 if ties == "positive" else NO_MAJORITY, votes.argmax(axis=-1))
    return np.where(most[..., 0] > 0, winner, NO_MAJORITY)


def majority_labels(dataset: Dataset, ties: Ties = "drop") -> pd.Series:
    """Each item's majority label, NaN where it is tied.

    An item that has only an aggregated label gets that one.

    Args:
        dataset: the labels.
        ties: "positive" gives tied items the positive label. The default, "drop", leaves the
            dataset's own rule in force, so it can't undo that of a view.

    Example:
        >>> majority_labels(demo, ties="positive").notna().all().item()
        True
    """
    votes = dataset.votes()
    codes = winners(votes.to_numpy(), dataset.with_ties(ties).ties)
    labels = pd.Categorical.from_codes(codes, list(dataset.scale.labels))
    majority = pd.Series(labels, index=votes.index, name="majority").astype("str")
    if "label" in dataset.items:
        return majority.mask(votes.sum(axis=1) == 0, dataset.items["label"])
    return majority


def majority_codes(dataset: Dataset) -> np.ndarray:
    """`majority_labels` as positions in the scale; `NO_MAJORITY` where tied."""
    return pd.Index(dataset.scale.labels).get_indexer(majority_labels(dataset))


def majority_changes(before: Dataset, after: Dataset) -> pd.DataFrame:
    """The items whose majority differs without some labels: `before`, `after` and `change`.

    Each dataset's majorities follow its tie rule.
    """
    was = majority_labels(before)
    gone = was.index.isin(before.annotations["item"]) & ~was.index.isin(after.annotations["item"])
    now = majority_labels(after).reindex(was.index).mask(gone)
    change = np.select(
        [gone, was.isna() & now.notna(), was.notna() & now.isna(), was.notna() & (was != now)],
        ["no labels left", "tie broken", "now tied", "flipped"],
        "",
    )
    return pd.DataFrame({"before": was, "after": now, "change": change})[change != ""]


def firmness(dataset: Dataset) -> pd.DataFrame:
    """For each labelled item, the chance that its majority `holds` when its votes are resampled.

    Its `state` is firm at 90% or more, else fragile; or it is tied, or has a single label. This
    is about strict winners, whatever the tie rule.
    """
    votes = dataset.votes()
    votes = votes[votes.any(axis=1)]
    ranked = -np.sort(-votes.to_numpy(), axis=1)
    patterns, which = np.unique(ranked[:, ranked.any(axis=0)], axis=0, return_inverse=True)
    holds = np.array([_survival(tuple(pattern[pattern > 0])) for pattern in patterns])[which]
    single, tied = ranked.sum(axis=1) == 1, winners(ranked) == NO_MAJORITY
    state = np.select([single, tied, holds >= FIRM], [3, 2, 0], 1)
    return pd.DataFrame(
        {
            "holds": np.where(state < 2, holds, np.nan),
            "state": pd.Categorical.from_codes(state, STATES),
        },
        index=votes.index,
    )


@cache
def _survival(votes: tuple[int, ...]) -> float:
    """How often the first of these counts is still the strict winner."""
    total = sum(votes)
    drawn = np.random.default_rng(0).multinomial(total, np.array(votes) / total, RESAMPLES)
    return float((winners(drawn) == 0).mean())


def preview_cuts(dataset: Dataset) -> pd.DataFrame:
    """A row for each label from which the scale could count as positive.

    Columns: the `positive_labels` and `positive_majorities` as shares; the items that are then
    `tied`; and the `majorities_changed`, whose new majority is tied or lies on the other side of
    the cut from their most frequent label.
    """
    votes = dataset.votes().to_numpy()
    votes = votes[votes.any(axis=1)]
    before = winners(votes)
    rows = {}
    for cut, label in enumerate(dataset.scale.labels[1:], start=1):
        sides = np.stack([votes[:, :cut].sum(axis=1), votes[:, cut:].sum(axis=1)], axis=1)
        after = winners(sides)
        rows[label] = {
            "positive_labels": sides[:, 1].sum() / max(sides.sum(), 1),
            "positive_majorities": (after == 1).sum() / max(len(after), 1),
            "tied": int((after == NO_MAJORITY).sum()),
            "majorities_changed": int(((before != NO_MAJORITY) & (after != (before >= cut))).sum()),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("positive_from")
