"""Annotators by their pairwise agreement (Lo & Basile 2023)."""

import numpy as np

from dissensus.agreement.pairwise import pairwise_alpha, shared_items
from dissensus.clustering.representations.base import Representation
from dissensus.dataset import Dataset


def represent(dataset: Dataset) -> Representation:
    """Distance is 1 − alpha. As in the paper, its rows serve as the feature vectors."""
    distances = 1 - pairwise_alpha(dataset)
    shared = shared_items(dataset)[np.triu_indices(len(distances), 1)]
    note = (
        f"A typical pair of annotators shares {np.median(shared):g} items; "
        f"{np.mean(shared == 0):.0%} of pairs share none and count as alpha 0."
    )
    return Representation(distances, distances, note)
