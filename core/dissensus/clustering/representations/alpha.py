"""Annotators by their pairwise agreement (Lo & Basile 2023)."""

import numpy as np

from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.pairwise import pairwise_alpha
from dissensus.clustering.representations.base import Representation


def represent(labels: LabelMatrix, rng: np.random.Generator) -> Representation:
    """Distance is 1 − alpha. As in the paper, its rows serve as the feature vectors."""
    distances = 1 - pairwise_alpha(labels)
    np.fill_diagonal(distances, 0)
    return Representation(distances, "Pairs that share no items count as alpha 0.", pairwise=True)
