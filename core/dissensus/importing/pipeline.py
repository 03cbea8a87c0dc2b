"""A whole import in one call."""

import re
from dataclasses import fields, replace
from functools import partial
from typing import Any
from warnings import warn

import pandas as pd

from dissensus.data import Dataset
from dissensus.data.errors import require_known
from dissensus.data.wording import OPTIONS
from dissensus.importing.build.datasets import Imported, build_import
from dissensus.importing.checks.attempts import choose_draft
from dissensus.importing.frames import category_orders
from dissensus.importing.readers import read_side_file, read_tables
from dissensus.importing.recipe import Recipe, overlaid
from dissensus.importing.source import File, preset_for


def import_files(
    *files: File,
    recipe: Recipe | None = None,
    annotators: File | None = None,
    items: File | None = None,
) -> Imported:
    """Read annotation files as one dataset, with a task for each label column. Nothing is stored.

    Args:
        files: paths, DataFrames or `hf://datasets/…` addresses, in any supported layout.
        recipe: the layout, columns and scale; whatever it leaves open is guessed.
        annotators: a file with a row of traits for each annotator.
        items: a file with a row for each item, holding its text.

    Returns:
        The datasets, the recipe with its guesses filled in, and any warnings.

    Raises:
        Question: the files are ambiguous. Set the recipe's field that it names.

    Example:
        >>> demo.annotations.to_csv("labels.csv", index=False)
        >>> imported = import_files("labels.csv")
        >>> imported.recipe.layout, imported.dataset.scale.labels
        ('long', ('fine', 'offensive'))
    """
    recipe = overlaid(preset_for(*files), recipe or Recipe())
    sides = (
        [] if file is None else read_side_file(file, recipe.encoding)
        for file in (annotators, items)
    )
    return build_import(choose_draft(read_tables(files, recipe), recipe, *sides))


def from_frame(
    frame: pd.DataFrame,
    *,
    annotators: File | None = None,
    items: File | None = None,
    **options: Any,
) -> Dataset:
    """Read a DataFrame as a file would be read. Whatever the options leave open is guessed.

    What the import has to say comes as warnings. A label column that is an ordered categorical
    gives the scale its order. With several label columns this gives the first task, and
    `import_files(frame).tasks` gives them all.

    Args:
        frame: the labels in any layout, such as crowd-kit's `task`, `worker` and `label`.
        annotators, items: as for `import_files`.
        options: any fields of a `Recipe`, such as `label="stars"` or `ordinal=True`.

    Example:
        >>> votes = {"task": [1, 1, 2, 2], "worker": list("abab"), "label": [0, 1, 1, 1]}
        >>> from_frame(pd.DataFrame(votes)).describe()
        '4 labels from 2 annotators on 2 items'
    """
    known = [each.name for each in fields(Recipe)]
    require_known("option", options, known)
    recipe, read = Recipe(**options), partial(import_files, annotators=annotators, items=items)
    ordered = {} if recipe.order else category_orders(frame)
    imported = read(frame, recipe=replace(recipe, ordinal=False) if ordered else recipe)
    if order := ordered.get(imported.dataset.task):
        imported = read(frame, recipe=replace(recipe, order=order))
    elif ordered and recipe.ordinal:
        imported = read(frame, recipe=recipe)
    for message in imported.warnings:
        warn(OPTIONS.sub(_as_arguments, message), stacklevel=2)
    return imported.dataset


def _as_arguments(flags: re.Match[str]) -> str:
    """`(--label-bins)` as `(label_bins=…)`."""
    names = (name.replace("-", "_") for name in re.findall(r"--([a-z-]+)", flags[0]))
    arguments = ["ordinal=True" if name == "ordinal" else f"{name}=…" for name in names]
    return f" ({', '.join(arguments)})"
