"""Which labels count as a violation, and how much of the vote they get."""

from collections.abc import Collection

import numpy as np

from dissensus.data import Dataset, DissensusError, Scale, unknown


def flagged_labels(scale: Scale, chosen: Collection[str] | None = None) -> tuple[str, ...]:
    """By default the positive label, or the upper half of an ordinal scale; on a nominal, none."""
    if chosen is None:
        return scale.upper_half
    for label in chosen:
        if label not in scale.labels:
            raise unknown("label", label, scale.labels)
    if set(chosen) == set(scale.labels):
        raise DissensusError("Some label must not count as a violation.")
    return tuple(label for label in scale.labels if label in chosen)


def harm(shares: np.ndarray, scale: Scale, flagged: Collection[str]) -> np.ndarray:
    """The flagged labels' share of each row of votes (… × labels); NaN if none is flagged."""
    with np.errstate(invalid="ignore"):  # an item without votes
        share = shares[..., np.isin(scale.labels, list(flagged))].sum(-1) / shares.sum(-1)
    return share if flagged else np.full_like(share, np.nan)


def ties_are_violations(dataset: Dataset, flagged: Collection[str]) -> bool:
    """Whether the dataset's tie rule gives a tied item a flagged label."""
    return dataset.ties == "positive" and dataset.scale.positive in flagged


def most_flagged(dataset: Dataset, flagged: Collection[str]) -> np.ndarray:
    """Whether each item is a violation by its annotators: 1 or 0, or NaN if they are tied."""
    share = actual_harm(dataset, flagged)
    tie = float(dataset.scale.positive in flagged) if dataset.ties == "positive" else np.nan
    return np.where(share == 0.5, tie, share > 0.5)


def actual_harm(dataset: Dataset, flagged: Collection[str]) -> np.ndarray:
    """The share of each item's annotators who flagged it; 0 or 1 by an aggregated label alone."""
    share = harm(dataset.votes().to_numpy(), dataset.scale, flagged)
    aggregated = dataset.items.reindex(columns=["label"])["label"].isin(flagged)
    return np.where(np.isnan(share), aggregated, share)
