"""The columns that have no role: which are stored, and whether with items or annotations."""

from collections.abc import Sequence

import pandas as pd

from dissensus.importing.draft import Draft
from dissensus.importing.names import SOURCE
from dissensus.importing.privacy import names_annotators
from dissensus.importing.recipe import ROLES, Recipe
from dissensus.importing.shapes import MOST_GUESSED_LABELS, annotator_columns


def extra_columns(draft: Draft) -> list[str]:
    """The filled columns that aren't traits and have no role, or are only part of an item's id."""
    recipe, frame = draft.recipe, draft.frame
    roles = ROLES if len(recipe.item or ()) == 1 else [role for role in ROLES if role != "item"]
    taken = {*recipe.columns_for(roles), *(recipe.traits or ())}
    unused = draft.unused - {SOURCE} if frame[SOURCE].nunique() > 1 else draft.unused
    return [name for name in frame if name not in unused | taken and frame[name].notna().any()]


def divide_extras(
    rows: pd.DataFrame, item: pd.Series, recipe: Recipe, extras: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Those to store with the items, and with the annotations. None that describes people is."""
    if recipe.pseudonym_key and recipe.annotator:
        extras = [c for c in extras if not names_annotators(rows[c], rows[recipe.annotator])]
    of_item = [c for c in extras if rows[c].groupby(item).nunique(dropna=False).max() == 1]
    if not recipe.annotator:
        return of_item, []
    rest = [c for c in extras if c not in of_item]
    personal = annotator_columns(rows, recipe.annotator, rest)
    # Beside a pseudonym, a timestamp or an assignment's id would lead back to the person.
    most = MOST_GUESSED_LABELS if recipe.pseudonym_key else len(rows)
    return of_item, [c for c in rest if c not in personal and rows[c].nunique() <= most]


def out_of_the_way(frame: pd.DataFrame) -> pd.DataFrame:
    """Extra columns, renamed where their name means something in a dataset."""
    return frame.rename(columns={role: f"{role} (file)" for role in (*ROLES, "original_label")})
