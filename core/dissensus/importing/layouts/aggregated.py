"""A row for each item, with one agreed label and no annotators: for testing models on."""

from dissensus.importing.layouts.base import Fit, Long
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import NO_COLUMN, Recipe
from dissensus.importing.table import Table

TITLE = "Aggregated: one agreed label for each item, no annotators"


def fit(table: Table, recipe: Recipe) -> Fit:
    """Only on request: by its shape it could be a file whose annotator column was lost."""
    return Fit.NAMED if recipe.annotator == NO_COLUMN else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    return Long(table.frame, {"annotator": NO_COLUMN})
