"""The full report of CrowdFlower, later Figure Eight and Appen."""

from dissensus.importing.layouts.base import Fit, Long, column, has_value
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "CrowdFlower full report"


def fit(table: Table, recipe: Recipe) -> Fit:
    own = column(table.frame, "_unit_id") and column(table.frame, "_worker_id")
    return Fit.SIGNATURE if own else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    rows = table.frame
    rows = ledger.drop(rows, has_value(rows, "_tainted", "true", "1"), "rejected as untrusted")
    roles = {"annotator": column(rows, "_worker_id"), "item": column(rows, "_unit_id")}
    own = [name for name in rows if not name.startswith("_") and "_gold" not in name.casefold()]
    return Long(rows[[*filter(None, [*roles.values(), column(rows, "_country")]), *own]], roles)
