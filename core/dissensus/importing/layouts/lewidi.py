"""The Learning With Disagreements shared tasks: parallel lists in 2023, nested in 2025."""

from dataclasses import replace

from dissensus.importing.layouts import lists, nested
from dissensus.importing.layouts.base import Fit, Long, column, starting
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "LeWiDi 2023 or 2025"
DERIVED = ("soft_label", "hard_label", "number of annotat", "annotation task")


def fit(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    own = column(frame, "annotations") and column(frame, "annotators")
    return Fit.SIGNATURE if own and starting(frame, "soft_label") else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    derived = [name for prefix in DERIVED for name in starting(table.frame, prefix)]
    frame = table.frame.drop(columns=derived)
    short = {name: name.rpartition(".")[2] for name in starting(frame, "other_info.")}
    frame = frame.rename(columns={old: new for old, new in short.items() if new not in frame})
    table = replace(table, frame=frame)
    long = (nested if nested.fit(table, recipe) else lists).reshape(table, recipe, ledger)
    # The main task first, then the others that the same people labelled.
    main = named_as("label", long.answers or ())
    others = [name for name in long.answers or () if name not in main and "annotator" not in name]
    return replace(long, roles=long.roles | {"label": [*main[:1], *others]})
