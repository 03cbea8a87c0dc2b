"""Toloka's results."""

from dissensus.importing.layouts.base import Fit, Long, column, has_value, starting
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "Toloka"
WORKER = ("ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")


def fit(table: Table, recipe: Recipe) -> Fit:
    own = column(table.frame, *WORKER) and starting(table.frame, "OUTPUT:")
    return Fit.SIGNATURE if own else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    rows = table.frame
    void = has_value(rows, "ASSIGNMENT:status", "rejected", "skipped", "expired")
    rows = ledger.drop(rows, void, "rejected, skipped or expired")
    inputs, answers = starting(rows, "INPUT:"), starting(rows, "OUTPUT:")
    worker = column(rows, *WORKER)
    kept = rows[[*inputs, *answers, *filter(None, [worker])]]
    return Long(kept, {"annotator": worker, "item": inputs}, answers)
