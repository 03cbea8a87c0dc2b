"""What every representation of annotators provides."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Representation:
    """Annotators as points, in the order of `Dataset.annotators`.

    Attributes:
        features: what Ward's linkage runs on, a row an annotator.
        distances: between each pair of annotators.
        note: how it came out on this dataset, in a sentence.
    """

    features: np.ndarray
    distances: np.ndarray
    note: str
