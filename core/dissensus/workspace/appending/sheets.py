"""A plan's assignment sheet, filled in. It has the dataset's own ids, whatever its files had."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from dissensus.agreement.plan import sheet_heading
from dissensus.data import Dataset, DissensusError
from dissensus.data.votes import number_votes
from dissensus.data.wording import count, quoted
from dissensus.importing.build.datasets import Imported
from dissensus.importing.build.tables import hashed_id
from dissensus.importing.recipe import NO_COLUMN, Recipe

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
    """From a reading as the dataset's own files: it failed, or took a sheet's column as labels."""
    headings = [sheet_heading(task.task) for task in tasks]
    return not isinstance(outcome, Imported) or any(t.task in headings for t in outcome.tasks)


def sheet_recipe(
    tasks: Sequence[Dataset], usual: Recipe, read: Callable[[Recipe], Imported]
) -> Recipe | None:
    """How to read the files, if they are a sheet for one of these tasks with some label in it."""
    by_heading = {sheet_heading(task.task): task for task in tasks}
    heading = next(iter(by_heading))
    try:
        read(replace(SHEET, label=heading))
    except DissensusError as error:
        _, headings = error.absent or ("", [])
        if not {"item", "annotator"} <= {*headings} or not by_heading.keys() & headings:
            return None
        heading = min(by_heading.keys() & headings)
    task = by_heading[heading]
    recipe = replace(SHEET, label=heading, rename=usual.rename, abstain=usual.abstain)
    if "original_label" in task.annotations:  # people answer on the scale before it was cut
        return replace(recipe, order=usual.order, positive=usual.positive)
    if usual.label_bins or task.scale.kind == "nominal":
        return replace(recipe, label_bins=usual.label_bins, order=None if usual.label_bins else ())
    return replace(recipe, order=task.scale.labels)


def as_task(sheet: Dataset, tasks: Sequence[Dataset]) -> Dataset | None:
    """What was read, as labels for the task that its heading names; None if it is no sheet."""
    task = next((each for each in tasks if sheet_heading(each.task) == sheet.task), None)
    if task is None:
        return None
    unknown = sheet.items.index.difference(task.items.index)
    # An import shortens long ids, so it has done that to the sheet's again.
    ids = {hashed_id([item]): item for item in task.items.index} if len(unknown) else {}
    if strangers := [item for item in unknown if item not in ids]:
        raise DissensusError(
            f"The sheet has {count(len(strangers), 'item')} that the dataset lacks "
            f"({quoted(strangers, most=3)}). A spreadsheet may have changed their ids."
        )

    def with_ids(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(item=rows["item"].map(ids).astype("str").fillna(rows["item"]))
        return rows.assign(annotator=number_votes(rows["item"])) if task.anonymous else rows

    return sheet.replace(
        annotations=with_ids(sheet.annotations),
        abstentions=with_ids(sheet.abstentions),
        items=None,
        annotators=None,
        task=task.task,
        anonymous=task.anonymous,
    )
