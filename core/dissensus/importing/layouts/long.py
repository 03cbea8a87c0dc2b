"""A row for each annotation."""

from dissensus.importing.layouts.base import Fit, Long
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "Long: a row for each label"


def fit(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    annotator = [c for c in frame if c == recipe.annotator] or named_as("annotator", frame)
    label = [c for c in frame if c in (recipe.label or ())] or named_as("label", frame)
    if annotator and (label or frame[annotator[0]].nunique() < 0.9 * len(frame)):
        return Fit.NAMED
    return Fit.POSSIBLE if label else Fit.FALLBACK


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    return Long(table.frame)
