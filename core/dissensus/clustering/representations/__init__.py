"""Ways to place annotators in a space. A new one is a file here and an entry in `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dissensus.agreement.matrix import LabelMatrix
from dissensus.clustering.representations import alpha, kpca, lean
from dissensus.clustering.representations.base import MOST_TO_PAIR, Representation


@dataclass(frozen=True)
class Method:
    """A representation, and how to introduce it."""

    title: str
    summary: str
    represent: Callable[[LabelMatrix, np.random.Generator], Representation]
    from_paper: bool = True
    most_annotators: int = MOST_TO_PAIR


METHODS = {
    "lean": Method(
        "Lean",
        "Annotators are close when they depart from their co-annotators in the same way, "
        "so who was given which items cancels out.",
        lean.represent,
        from_paper=False,
        most_annotators=10_000,
    ),
    "alpha": Method(
        "Alpha",
        "Annotators are close when they agree on the items that both labelled.",
        alpha.represent,
    ),
    "kpca": Method(
        "KPCA",
        "Annotators are close when they gave the same labels to the same items, "
        "so being given the same items also draws them together.",
        kpca.represent,
    ),
}
