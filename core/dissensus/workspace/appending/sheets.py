"""A plan's assignment sheet, filled in. It has the dataset's own ids, whatever its files had."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from dissensus.agreement.plan import sheet_heading
from dissensus.data import PAIR, Dataset, DissensusError
from dissensus.data.votes import number_votes
from dissensus.data.wording import count, quoted
from dissensus.importing.build.datasets import Imported
from dissensus.importing.build.tables import hashed_id
from dissensus.importing.recipe import NO_COLUMN, Recipe
from dissensus.workspace.appending.ids import with_new_ids

SHEET = Recipe(
    layout="long",
    item="item",
    annotator="annotator",
    text=NO_COLUMN,
    context=NO_COLUMN,
    split=NO_COLUMN,
    traits=(),
    multi_select="",
)


def may_be_sheet(outcome: Imported | DissensusError, tasks: Sequence[Dataset]) -> bool:
    """Whether files may be a sheet, given the outcome of reading them with the dataset's recipe.

    They may if that failed, or took a sheet's column for the labels.
    """
    headings = [sheet_heading(task.task) for task in tasks]
    return not isinstance(outcome, Imported) or any(t.task in headings for t in outcome.tasks)


def sheet_recipe(
    tasks: Sequence[Dataset], usual: Recipe, read: Callable[[Recipe], Imported]
) -> Recipe | None:
    """How to read the files, if they are a sheet for one of these tasks with some label in it."""
    by_heading = {sheet_heading(task.task): task for task in tasks}
    heading = _find_heading(list(by_heading), read)
    if heading is None:
        return None
    task = by_heading[heading]
    recipe = replace(SHEET, label=heading, rename=usual.rename, abstain=usual.abstain)
    if "original_label" in task.annotations:  # people answer on the scale before it was cut
        return replace(recipe, order=usual.order, positive=usual.positive)
    if usual.label_bins:
        return replace(recipe, label_bins=usual.label_bins)
    return replace(recipe, order=() if task.scale.kind == "nominal" else task.scale.labels)


def _find_heading(headings: list[str], read: Callable[[Recipe], Imported]) -> str | None:
    """Which of these headings the files have, beside `item` and `annotator`; None if none.

    It reads them with the first. If they lack that column, the error lists those that they have.
    """
    try:
        read(replace(SHEET, label=headings[0]))
    except DissensusError as error:
        _, columns = error.absent or ("", [])
        if not set(PAIR) <= set(columns):
            return None
        return min(set(headings) & set(columns), default=None)
    return headings[0]


def as_task(sheet: Dataset, tasks: Sequence[Dataset]) -> Dataset | None:
    """What was read, as labels for the task that its heading names; None if it is no sheet."""
    task = next((each for each in tasks if sheet_heading(each.task) == sheet.task), None)
    if task is None:
        return None
    unknown = sheet.items.index.difference(task.items.index)
    # An import shortens long ids, so it has done that to the sheet's again.
    ids = {hashed_id([item]): item for item in task.items.index} if len(unknown) else {}
    if absent := [item for item in unknown if item not in ids]:
        raise DissensusError(
            f"The sheet has {count(len(absent), 'item')} that the dataset lacks "
            f"({quoted(absent, most=3)}). A spreadsheet may have changed their ids."
        )

    def with_ids(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(item=with_new_ids(rows["item"], ids))
        return rows.assign(annotator=number_votes(rows["item"])) if task.anonymous else rows

    return sheet.replace(
        annotations=with_ids(sheet.annotations),
        abstentions=with_ids(sheet.abstentions),
        items=None,
        annotators=None,
        task=task.task,
        anonymous=task.anonymous,
    )
