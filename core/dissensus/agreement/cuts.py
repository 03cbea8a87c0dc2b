"""What binarising an ordinal scale at each point would do to the majority labels."""

import numpy as np
import pandas as pd

from dissensus.agreement.majority import NO_MAJORITY, winners
from dissensus.dataset import Dataset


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
