"""The majority label of an item, how firm it is, and what would change it.

On a long scale, such as a slider, the majority is the median, and a near miss counts as agreement.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import bdtr

from dissensus.agreement.matrix import vote_patterns
from dissensus.data import Dataset, Scale, Ties

NO_MAJORITY = -1
FIRM = 0.9
NEAR = 0.1  # of a long scale's length
BANDS = 5
RESAMPLES = 20_000
STATES = ["firm", "fragile", "tied", "single label"]


def winners(votes: np.ndarray, scale: Scale, ties: Ties = "drop") -> np.ndarray:
    """The winning label of each row of votes (… × labels), or `NO_MAJORITY`.

    A tie has no winner, unless `ties` is "positive": the "half or more" rule of Davani 2022.
    On a long scale the label nearest the median wins. It is a tie only if no vote is near the
    median, which takes two equal camps that are far apart.
    """
    if not scale.is_long:
        return _most_frequent(votes, ties)
    low, high = (scale.positions[middle] for middle in _middle_votes(votes))
    medians, which = np.unique((low + high) / 2, return_inverse=True)
    nearest = abs(scale.positions - medians[:, None]).round(9).argmin(axis=1)[which]
    supported = votes.any(axis=-1) & (((high - low) / 2).round(9) <= NEAR)
    return np.where(supported, nearest, NO_MAJORITY)


def alike(scale: Scale) -> np.ndarray:
    """Labels × labels: whether two count as agreeing, by being equal or, on a long scale, near."""
    gaps = np.subtract.outer(scale.positions, scale.positions).round(9)
    return abs(gaps) <= (NEAR if scale.is_long else 0)


def differ(first: np.ndarray, second: np.ndarray, scale: Scale) -> np.ndarray:
    """Whether both of two labels exist, and are not `alike`. They are positions in the scale."""
    return (first != NO_MAJORITY) & (second != NO_MAJORITY) & ~alike(scale)[first, second]


def label_bands(scale: Scale) -> pd.Series:
    """The name that each label goes by: its own, or on a long scale that of its fifth."""
    labels = pd.Series(scale.labels, scale.labels)
    if not scale.is_long:
        return labels
    bands = labels.groupby(np.minimum((scale.positions.round(9) * BANDS).astype(int), BANDS - 1))
    low, high = bands.transform("first"), bands.transform("last")
    return low.where(low == high, low + " to " + high)


def averages(votes: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Each row's `median`, `mean` and `spread`: how far a vote is from the median on average.

    They are in the labels' own numbers. Words count by their rank, from 0, and also get the
    `median_label`: the middle vote, or the lower of two. Only an ordinal scale has these columns.
    """
    if scale.kind != "ordinal":
        return votes[[]]
    size, median = votes.sum(axis=1), _median(votes.to_numpy(), scale.numbers)
    spread = (votes * abs(scale.numbers - median[:, None])).sum(axis=1) / size
    table = pd.DataFrame({"median": median, "mean": votes @ scale.numbers / size, "spread": spread})
    if not scale.is_numeric:
        table["median_label"] = np.array(scale.labels)[_middle_votes(votes.to_numpy())[0]]
    return table.where(size > 0).round(6)


def mean_spread(dataset: Dataset) -> float:
    """The mean `spread` of the items that have two votes or more. NaN on a short scale."""
    if not dataset.scale.is_long:
        return np.nan
    votes = dataset.votes()
    return float(averages(votes[votes.sum(axis=1) > 1], dataset.scale)["spread"].mean())


def _middle_votes(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels of each row's two middle votes. Of an odd number, both are the one."""
    so_far = votes.cumsum(axis=-1, dtype=np.int32)
    half = so_far[..., -1:] / 2
    return (so_far >= half).argmax(axis=-1), (so_far > half).argmax(axis=-1)


def _median(votes: np.ndarray, values: np.ndarray) -> np.ndarray:
    low, high = _middle_votes(votes)
    return (values[low] + values[high]) / 2


def _gaps_from_median(votes: np.ndarray, scale: Scale) -> np.ndarray:
    """How far each label is above each row's median, as a share of the scale's length."""
    return (scale.positions - _median(votes, scale.positions)[..., None]).round(9)


def _most_frequent(votes: np.ndarray, ties: Ties = "drop") -> np.ndarray:
    most = votes.max(axis=-1, keepdims=True)
    tied = (votes == most).sum(axis=-1) > 1
    winner = np.where(tied, 1 if ties == "positive" else NO_MAJORITY, votes.argmax(axis=-1))
    return np.where(most[..., 0] > 0, winner, NO_MAJORITY)


def majority_labels(dataset: Dataset, ties: Ties = "drop") -> pd.Series:
    """Each item's majority label, NaN where it is tied.

    On an ordinal scale of over 12 points, it is the label nearest the median.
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
    codes = winners(votes.to_numpy(), dataset.scale, dataset.with_ties(ties).ties)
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
    had, has = (was.index.isin(each.annotations["item"].unique()) for each in (before, after))
    gone = had & ~has
    now = majority_labels(after).reindex(was.index).mask(gone)
    codes = pd.Index(before.scale.labels).get_indexer
    flipped = differ(codes(was), codes(now), before.scale)
    change = np.select(
        [gone, was.isna() & now.notna(), was.notna() & now.isna(), flipped],
        ["no labels left", "tie broken", "now tied", "flipped"],
        "",
    )
    return pd.DataFrame({"before": was, "after": now, "change": change})[change != ""]


def firmness(dataset: Dataset) -> pd.DataFrame:
    """For each labelled item, the chance that its majority `holds` when its votes are resampled.

    Its `state` is firm at 90% or more, else fragile; or it is tied, or has a single label. This
    is about strict winners, whatever the tie rule. A median holds if it stays near where it is.
    """
    votes = dataset.votes()
    votes = votes[votes.any(axis=1)]
    counts, scale = votes.to_numpy(), dataset.scale
    holds = _median_holds(counts, scale) if scale.is_long else _winner_holds(counts)
    single, tied = counts.sum(axis=1) == 1, winners(counts, scale) == NO_MAJORITY
    state = np.select([single, tied, holds >= FIRM], [3, 2, 0], 1)
    return pd.DataFrame(
        {
            "holds": np.where(state < 2, holds, np.nan),
            "state": pd.Categorical.from_codes(state, STATES),
        },
        index=votes.index,
    )


def _median_holds(votes: np.ndarray, scale: Scale) -> np.ndarray:
    """The exact chance that a resample's middle vote is near the median; of two, either one."""
    gaps, size = _gaps_from_median(votes, scale), votes.sum(axis=1)
    far = np.stack([(votes * side).sum(axis=1) / size for side in (gaps < -NEAR, gaps > NEAR)])
    # The middle vote is far to one side when more than half of the draws are.
    stays = (bdtr((size - 1) // 2, size, far) + bdtr(size // 2, size, far)) / 2
    return 1 - (1 - stays).sum(axis=0)


def _winner_holds(votes: np.ndarray) -> np.ndarray:
    patterns, which, _ = vote_patterns(-np.sort(-votes, axis=1))
    return np.array([_survival(tuple(pattern[pattern > 0])) for pattern in patterns])[which]


@cache
def _survival(votes: tuple[int, ...]) -> float:
    """How often the first of these counts is still the strict winner."""
    total = sum(votes)
    drawn = np.random.default_rng(0).multinomial(total, np.array(votes) / total, RESAMPLES)
    return float((_most_frequent(drawn) == 0).mean())


def preview_cuts(dataset: Dataset) -> pd.DataFrame:
    """A row for each label from which the scale could count as positive.

    Columns: the `positive_labels` and `positive_majorities` as shares; the items that are then
    `tied`; and the `majorities_changed`, whose new majority is tied or lies on the other side of
    the cut from their present one.
    """
    votes = dataset.votes().to_numpy()
    votes = votes[votes.any(axis=1)]
    before = winners(votes, dataset.scale)
    rows = {}
    for cut, label in enumerate(dataset.scale.labels[1:], start=1):
        sides = np.stack([votes[:, :cut].sum(axis=1), votes[:, cut:].sum(axis=1)], axis=1)
        after = _most_frequent(sides)
        rows[label] = {
            "positive_labels": sides[:, 1].sum() / max(sides.sum(), 1),
            "positive_majorities": (after == 1).sum() / max(len(after), 1),
            "tied": int((after == NO_MAJORITY).sum()),
            "majorities_changed": int(((before != NO_MAJORITY) & (after != (before >= cut))).sum()),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("positive_from")
