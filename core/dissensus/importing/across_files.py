"""Guesses that hold within each file, corrected for what several files show together."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import FILE_SPLIT, ROW, SOURCE
from dissensus.importing.recipe import NO_COLUMN, Recipe
from dissensus.importing.shapes import key_of


def correct_across_files(
    frame: pd.DataFrame, guessed: Recipe, given: Recipe, ledger: Ledger
) -> Recipe:
    """The guessed recipe, with a better item, annotator or split where none was given."""
    if frame[SOURCE].nunique() == 1:
        return guessed
    if given.item is None:
        guessed = replace(guessed, item=_item_across_files(frame, guessed, ledger))
    if given.annotator is None and _one_file_each(frame, guessed):
        ledger.warn("The files label the same items, so each is taken to be one annotator.")
        guessed = replace(guessed, annotator=SOURCE)
    if given.split is None and FILE_SPLIT in frame:
        own = frame[guessed.split].str.lower().str[:3] if guessed.split else None
        if own is not None and (differ := (own != frame[FILE_SPLIT].str[:3]).sum()):
            ledger.warn(
                f'"{guessed.split}" contradicts the file names for {count(differ, "label")}. '
                "The split follows the file names; name the split column to use it instead."
            )
        guessed = replace(guessed, split=FILE_SPLIT)
    return guessed


def check_every_file_has(frame: pd.DataFrame, role: str, columns: Sequence[str]) -> None:
    """Refuse a file that would silently contribute nothing."""
    has = frame[list(columns)].notna().any(axis=1).groupby(frame[SOURCE]).any()
    if has.any() and not has.all():
        raise DissensusError(
            f"The file {quoted(has.index[~has])} has no {role} under {quoted(columns, last='or')}, "
            "as the others do. Give its columns the same names."
        )


def _item_across_files(frame: pd.DataFrame, recipe: Recipe, ledger: Ledger) -> Sequence[str] | None:
    if recipe.layout == "wide" and recipe.item == (ROW,):
        return (SOURCE, ROW)
    if not recipe.item or not recipe.text or recipe.text in recipe.item:
        return recipe.item
    content = (*filter(None, [recipe.context]), recipe.text)
    keys = {"id": key_of(frame, recipe.item), "text": key_of(frame, content), "file": frame[SOURCE]}
    keys = pd.DataFrame(keys)[frame[recipe.text].notna()].drop_duplicates()
    by_id, by_text = keys.groupby("id").nunique(), keys.groupby("text").nunique()
    if ((by_text["file"] > 1) & (by_text["id"] > 1)).mean() > 0.3:
        ledger.warn("The files give the same texts different ids, so items are matched by text.")
        return content
    if ((by_id["file"] > 1) & (by_id["text"] > 1)).sum() > 0.5 * max((by_id["file"] > 1).sum(), 1):
        ledger.warn(
            "The files use the same ids for different texts, so an item is its file and id."
        )
        return (SOURCE, *recipe.item)
    return recipe.item


def _one_file_each(frame: pd.DataFrame, recipe: Recipe) -> bool:
    """Whether the files label the same items, and nothing else tells their annotators apart."""
    if not recipe.item or recipe.annotator == NO_COLUMN:
        return False
    if recipe.annotator and frame[recipe.annotator].nunique() > 1:
        return False
    return bool((frame[SOURCE].groupby(key_of(frame, recipe.item)).nunique() > 1).any())
