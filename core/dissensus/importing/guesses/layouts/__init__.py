"""The ways that annotations are arranged in a table.

A new layout is a `fit_` and a `reshape_` function, and an entry in `LAYOUTS`.
"""

from dataclasses import replace

from dissensus.importing.guesses.layouts import anonymous, packed, plain, platforms, tools
from dissensus.importing.guesses.layouts.base import Fit, Layout
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe

# Of two layouts that fit equally and read the same, the earlier is taken.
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
    "counts": Layout(
        "Counts: a column for each label holds its number of votes",
        anonymous.fit_counts,
        anonymous.reshape_counts,
    ),
    "votes": Layout(
        "Anonymous votes: listed in a cell, or one in each row",
        anonymous.fit_votes,
        anonymous.reshape_votes,
    ),
    "lewidi": Layout("LeWiDi 2023 or 2025", packed.fit_lewidi, packed.reshape_lewidi),
    **tools.LAYOUTS,
    **platforms.LAYOUTS,
}


def fits(table: Table, recipe: Recipe) -> dict[str, Fit]:
    """How well each layout fits a table, judging by its first rows."""
    return {name: fit_of(name, table, recipe) for name in LAYOUTS}


def fit_of(layout: str, table: Table, recipe: Recipe) -> Fit:
    """How well one layout fits a table."""
    return LAYOUTS[layout].fit(replace(table, frame=table.frame.head(5_000)), recipe)
