"""Ways to place annotators in a space. A new one is a file here and an entry in `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass

from dissensus.clustering.representations import alpha, kpca
from dissensus.clustering.representations.base import Representation
from dissensus.dataset import Dataset


@dataclass(frozen=True)
class Method:
    """A representation, and how to introduce it."""

    title: str
    summary: str
    represent: Callable[[Dataset], Representation]


METHODS = {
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
