"""The ways that annotations are arranged in a table, and choosing among them.

A new layout is a `fit_` and a `reshape_` function, and an entry in `LAYOUTS`.
"""

from dataclasses import replace

from dissensus.data import unknown
from dissensus.importing.guesses.layouts import packed, plain, platforms, tools
from dissensus.importing.guesses.layouts.base import Fit, Layout
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Question, Recipe

# Of two layouts that fit equally, the earlier is taken.
LAYOUTS: dict[str, Layout] = {
    "aggregated": Layout(
        "Aggregated: one agreed label for each item, no annotators",
        plain.fit_aggregated,
        plain.reshape_aggregated,
    ),
    "long": Layout("Long: a row for each label", plain.fit_long, plain.reshape_long),
    "wide": Layout(
        "Wide: a row for each item, a column for each annotator", plain.fit_wide, plain.reshape_wide
    ),
    "survey": Layout(
        "Survey: a row for each annotator, a column for each item",
        plain.fit_survey,
        plain.reshape_survey,
    ),
    "nested": Layout(
        "Nested: each item holds its annotations", packed.fit_nested, packed.reshape_nested
    ),
    "lists": Layout(
        "Parallel lists: annotators and their labels in one row",
        packed.fit_lists,
        packed.reshape_lists,
    ),
    "pairs": Layout(
        "Numbered pairs: annotator 1, label 1, annotator 2, label 2…",
        packed.fit_pairs,
        packed.reshape_pairs,
    ),
    "lewidi": Layout("LeWiDi 2023 or 2025", packed.fit_lewidi, packed.reshape_lewidi),
    **tools.LAYOUTS,
    **platforms.LAYOUTS,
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
