"""The ways that annotations are arranged in a table. A new one is a file and an entry here."""

from dataclasses import replace

from dissensus.data.errors import unknown
from dissensus.importing.layouts import (
    aggregated,
    crowdflower,
    label_studio,
    lewidi,
    lists,
    long,
    mturk,
    nested,
    pairs,
    prodigy,
    qualtrics,
    survey,
    toloka,
    wide,
)
from dissensus.importing.layouts.base import Fit, Layout
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.table import Table

# Of two layouts that fit equally, the earlier is taken.
LAYOUTS: dict[str, Layout] = {
    "aggregated": aggregated,
    "long": long,
    "wide": wide,
    "survey": survey,
    "nested": nested,
    "lists": lists,
    "pairs": pairs,
    "lewidi": lewidi,
    "label-studio": label_studio,
    "prodigy": prodigy,
    "mturk": mturk,
    "crowdflower": crowdflower,
    "toloka": toloka,
    "qualtrics": qualtrics,
}


def fits(table: Table, recipe: Recipe) -> dict[str, Fit]:
    """How well each layout fits a table, judging by its first rows."""
    top = replace(table, frame=table.frame.head(5_000))
    return {name: layout.fit(top, recipe) for name, layout in LAYOUTS.items()}


def choose_layout(table: Table, recipe: Recipe) -> str:
    """The recipe's layout, else the best fit. A wide table that reads either way is a question."""
    if recipe.layout is not None:
        if recipe.layout not in LAYOUTS:
            raise unknown("layout", recipe.layout, LAYOUTS)
        return recipe.layout
    fit = fits(table, recipe)
    best = max(fit, key=fit.__getitem__)
    if best == "wide" and fit["wide"] == fit["survey"]:
        raise Question(
            f"Is each row of {table.name} an item, with a column for each annotator (wide), or an "
            "annotator, with a column for each item (survey)?",
            "layout",
            ["wide", "survey"],
        )
    return best
