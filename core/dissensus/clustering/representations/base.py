"""What every representation of annotators provides."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from dissensus.errors import DissensusError

MOST_TO_PAIR = 2_000  # annotators, for whatever holds a number for every pair of them


@dataclass(frozen=True)
class Representation:
    """Annotators as points, in the order of `Dataset.annotators`.

    Attributes:
        features: what Ward's linkage runs on, a row an annotator.
        note: how it came out on this dataset, in a sentence.
        pairwise: whether the features are themselves the distances to every other annotator.
    """

    features: np.ndarray
    note: str
    pairwise: bool = False

    @property
    def distances(self) -> np.ndarray:
        """Between each pair of annotators."""
        require_pairable(len(self.features), "A table of distances")
        return self.features if self.pairwise else squareform(pdist(self.features))


def require_pairable(annotators: int, work: str, most: int = MOST_TO_PAIR) -> None:
    """Refuse work on too many annotators, before it starts."""
    if annotators > most:
        raise DissensusError(
            f"{work} stops at {most:,} annotators, and there are {annotators:,}. Keep only the "
            f"most active: under Filters, or with --most-active {most}."
        )
