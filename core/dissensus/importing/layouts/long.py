"""A row for each annotation."""

import pandas as pd

from dissensus.importing.layouts.base import Fit, Long
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import is_vague, named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "Long: a row for each label"


def fit(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    annotator = [c for c in frame if c == recipe.annotator] or named_as("annotator", frame)
    label = [c for c in frame if c in (recipe.label or ())] or named_as("label", frame)
    if annotator and (label or _recurs(frame, annotator[0])):
        return Fit.NAMED
    return Fit.POSSIBLE if label else Fit.FALLBACK


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    return Long(table.frame)


def _recurs(frame: pd.DataFrame, annotator: str) -> bool:
    """Whether people label several rows. A `user` beside posts that never repeat wrote them."""
    items = [*named_as("text", frame), *named_as("item", frame)]
    if is_vague(annotator) and items and all(frame[name].is_unique for name in items):
        return False
    return frame[annotator].nunique() < 0.9 * len(frame)
