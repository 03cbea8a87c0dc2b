"""Checks that the item, annotator and label columns are chosen, and are plausible."""

from collections.abc import Sequence

import pandas as pd

from dissensus.data import KEYS, Dataset, DissensusError
from dissensus.data.wording import count, listing, quoted
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.log import ImportLog
from dissensus.importing.names import SOURCE
from dissensus.importing.recipe import Question, Recipe


def check_roles(draft: Draft, log: ImportLog) -> None:
    """Ask for the annotator, item or label column if it couldn't be guessed."""
    recipe = draft.recipe
    for role in ("annotator", "item", "label"):
        if getattr(recipe, role) in (None, ()):
            options = [name for name in draft.frame if name != SOURCE]
            message = f"Which column of {draft.name} holds the {role}?"
            message += f" Its columns are: {listing(options, most=30)}."
            if role == "annotator" and recipe.layout == "long":
                message += " If each annotator has a column, choose the wide layout instead."
            if draft.alternatives:
                layouts = [each.choices["layout"] for each in draft.alternatives]
                message += f" If none does, choose the layout {quoted(layouts, last='or')}."
            raise Question(message, role, options, draft.alternatives)
        if columns := recipe.columns_for([role]):
            _check_every_file_has(draft, role, columns, log)
    columns = recipe.columns_for(KEYS)
    if len(set(columns)) < len(columns):
        raise DissensusError("The item, the annotator and the label need a column each.")


def _check_every_file_has(draft: Draft, role: str, columns: Sequence[str], log: ImportLog) -> None:
    """Refuse a file that would silently contribute nothing."""
    has = draft.frame[list(columns)].notna().any(axis=1).groupby(draft.frame[SOURCE]).any()
    if has.all() or not has.any():
        return
    if role == "label" and all({*columns} <= {*draft.long.by_file[n]} for n in has.index[~has]):
        log.warn(f"The file {quoted(has.index[~has])} holds no labels.")
    else:
        raise DissensusError(
            f"The file {quoted(has.index[~has])} has no {role} under {quoted(columns, last='or')}, "
            "as the others do. Give its columns the same names."
        )


def warn_of_similar_ids(ids: pd.Series, role: str, recipe: Recipe, log: ImportLog) -> None:
    """Warn of ids such as `Jo` and `jo`. They aren't merged, since `aB` and `Ab` can be two."""
    distinct = ids.dropna().drop_duplicates()
    plain = distinct.str.normalize("NFKC").str.lower().str.replace(r"\.0?$", "", regex=True)
    similar = distinct[plain.duplicated(keep=False)]
    if len(similar):
        first = sorted(similar, key=lambda name: (name.lower(), name))[:2]
        example = "" if recipe.pseudonym_key else f", such as {quoted(first)},"
        log.warn(
            f"{count(len(similar), f'{role} id')}{example} differ only in case or spelling. "
            "They are kept apart; if they are the same, spell them alike in the file."
        )


def warn_of_wrong_columns(dataset: Dataset, recipe: Recipe, log: ImportLog) -> None:
    """Warn of a single item or annotator, or no overlap: signs of a wrongly chosen column."""
    for key, table in (("item", dataset.items), ("annotator", dataset.annotators)):
        if len(table) == 1 and recipe.columns_for([key]):
            log.warn(
                f"Column {quoted(recipe.columns_for([key]))} holds one value, so it is probably "
                f"the wrong column for the {key}."
            )
    if not dataset.has_overlap:
        log.warn("No item has more than one label, and agreement needs overlap.")
