"""Prodigy's JSON Lines export."""

from dissensus.data.errors import DissensusError
from dissensus.importing.layouts.base import Fit, Long, column, has_value, starting
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "Prodigy"


def fit(table: Table, recipe: Recipe) -> Fit:
    own = column(table.frame, "_input_hash", "_task_hash", "_view_id")
    return Fit.SIGNATURE if own and column(table.frame, "answer") else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    rows = ledger.drop(table.frame, has_value(table.frame, "answer", "ignore"), "skipped")
    answer, asked = column(rows, "answer"), column(rows, "label")
    if answer is None:
        raise DissensusError(f'{table.name} has no "answer", as Prodigy\'s examples do.')
    if accept := column(rows, "accept"):  # a choice: `answer` only says whether it stands
        rows = ledger.drop(rows, has_value(rows, "answer", "reject"), "rejected")
        labels = {accept: rows[accept]}
    elif asked:  # a yes-or-no question about each label
        labels = {
            name or answer: rows[answer].where(rows[asked] == name, "")
            for name in sorted(set(rows[asked]))
        }
    else:
        labels = {answer: rows[answer]}
    roles = {
        "annotator": column(rows, "_annotator_id", "_session_id"),
        "item": column(rows, "_input_hash"),
    }
    described = [column(rows, "text"), column(rows, "context"), *starting(rows, "meta.")]
    kept = rows[[name for name in (*roles.values(), *described) if name]]
    return Long(kept.assign(**labels), roles | {"label": list(labels)})
