"""What several files show together: whether they share ids, and whether each is one annotator."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dissensus.data.wording import count
from dissensus.importing.guesses import contents
from dissensus.importing.log import ImportLog
from dissensus.importing.names import FILE_SPLIT, ROW, SOURCE, bare
from dissensus.importing.recipe import NO_COLUMN, Recipe

FIRST_IDS = ("0", "1", "admin")


def correct_across_files(
    frame: pd.DataFrame, guessed: Recipe, given: Recipe, log: ImportLog
) -> Recipe:
    """The guessed recipe, with a better item, annotator or split where none was given."""
    if frame[SOURCE].nunique() == 1:
        return guessed
    if given.item is None:
        guessed = replace(guessed, item=_item_across_files(frame, guessed, log))
    if given.annotator is None and _one_file_each(frame, guessed):
        log.warn("The files label the same items, so each is taken to be one annotator.")
        guessed = replace(guessed, annotator=SOURCE)
    if given.split is None and FILE_SPLIT in frame:
        own = frame[guessed.split].str.lower().str[:3] if guessed.split else None
        if own is not None and (differ := (own != frame[FILE_SPLIT].str[:3]).sum()):
            log.warn(
                f'"{guessed.split}" contradicts the file names for {count(differ, "label")}. '
                "The split follows the file names; name the split column to use it instead."
            )
        guessed = replace(guessed, split=FILE_SPLIT)
    return guessed


def _item_across_files(frame: pd.DataFrame, recipe: Recipe, log: ImportLog) -> Sequence[str] | None:
    if recipe.layout != "survey" and recipe.item == (ROW,):
        return (SOURCE, ROW)
    if not recipe.item or recipe.text in recipe.item:
        return recipe.item
    content = (
        tuple(recipe.columns_for(["context", "text"])) if recipe.text else _data_key(frame, recipe)
    )
    if not content:
        return recipe.item
    keys = {
        "id": contents.key_of(frame, recipe.item),
        "text": contents.key_of(frame, content),
        "file": frame[SOURCE],
    }
    keys = pd.DataFrame(keys)[frame[content[-1]].notna()].drop_duplicates()
    by_id, by_text = keys.groupby("id").nunique(), keys.groupby("text").nunique()
    if ((by_text["file"] > 1) & (by_text["id"] > 1)).mean() > 0.3:
        by = "text" if recipe.text else f'"{content[0]}"'
        log.warn(f"The files give the same texts different ids, so items are matched by {by}.")
        return content
    if ((by_id["file"] > 1) & (by_id["text"] > 1)).sum() > 0.5 * max((by_id["file"] > 1).sum(), 1):
        log.warn("The files use the same ids for different texts, so an item is its file and id.")
        return (SOURCE, *recipe.item)
    return recipe.item


def _data_key(frame: pd.DataFrame, recipe: Recipe) -> tuple[str, ...]:
    """A column of the data given to an annotation tool that tells a file's items apart."""
    ids = [SOURCE, *(recipe.item or ())]
    for name in frame:
        if bare(name) != name and name not in recipe.columns_for():
            keys = (ids, [SOURCE, name], [*ids, name])
            if len({contents.key_of(frame, key).nunique() for key in keys}) == 1:
                return (name,)
    return ()


def _one_file_each(frame: pd.DataFrame, recipe: Recipe) -> bool:
    """Whether the files label the same items, and nothing else tells their annotators apart."""
    if not recipe.item or recipe.annotator == NO_COLUMN:
        return False
    shared = frame[SOURCE].groupby(contents.key_of(frame, recipe.item)).nunique() > 1
    if not recipe.annotator:
        return bool(shared.any())
    # A tool that each person installed for themselves gives all of them its first id.
    people = frame[recipe.annotator]
    first = people.isin(FIRST_IDS) | people.isna()
    return first.groupby(frame[SOURCE]).mean().min() >= 0.8 and shared.mean() >= 1 / 3
