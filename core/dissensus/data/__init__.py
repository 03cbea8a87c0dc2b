"""The data contract that every other package shares: datasets, scales, traits and the view."""

from dissensus.data.dataset import KEYS, PAIR, Dataset, Ties
from dissensus.data.errors import DissensusError, unknown
from dissensus.data.scale import Scale
from dissensus.data.view import DEMO, Selection, View

__all__ = [
    "DEMO",
    "KEYS",
    "PAIR",
    "Dataset",
    "DissensusError",
    "Scale",
    "Selection",
    "Ties",
    "View",
    "unknown",
]
