"""From the label columns to tasks: for each, a clean label for every row."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing import one_hot
from dissensus.importing.labels import found_labels, spelled_as
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import MOST_TASKS
from dissensus.importing.multi_select import find_separator, split_choices
from dissensus.importing.names import bare
from dissensus.importing.orders import propose_order
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import all_numbers, each_distinct, to_number, unify_spellings
from dissensus.traits import binned
from dissensus.wording import count, quoted

# A yes-or-no question that nobody answered one way still has both labels.
PAIRS = (("0", "1"), ("no", "yes"), ("False", "True"))


@dataclass(frozen=True)
class Task:
    """One question's labels, NaN where a row has none, and the choices that apply to it.

    Attributes:
        answered: the rows that answer any of the file's questions, this or another.
    """

    name: str
    labels: pd.Series
    abstained: pd.Series
    answered: pd.Series
    recipe: Recipe


def label_columns(frame: pd.DataFrame, recipe: Recipe, ledger: Ledger) -> dict[str, pd.Series]:
    """Each task's labels as the file has them, with spellings merged.

    Flags of which each row ticks exactly one are one task. A multi-select is a task an option.
    """
    columns = frame[list(recipe.label or ())]
    if len(columns.columns) > 1 and all(one_hot.is_flag(cells) for _, cells in columns.items()):
        ticked = one_hot.ticks(columns)
        if (ticked.sum(axis=1) == 1).all():
            ledger.warn(f"Each row ticks exactly one of {quoted(columns)}, so they are one task.")
            columns = one_hot.folded(ticked, list(columns)).to_frame("label")
    tasks: dict[str, pd.Series] = {}
    for column, cells in columns.items():
        name = bare(column) if bare(column) not in {*tasks, *columns} else column
        separator = find_separator(cells) if recipe.multi_select is None else recipe.multi_select
        if separator and cells.str.contains(separator, regex=False).any():
            options = split_choices(cells, separator, recipe)
            ledger.warn(
                f'"{column}" holds several choices in a cell, so each of its '
                f"{count(len(options), 'option')} is a yes-or-no task."
            )
            prefix = f"{name}: " if len(columns.columns) > 1 else ""
            tasks |= {prefix + option: answers for option, answers in options.items()}
            continue
        tasks[name], merged = unify_spellings(cells)
        for label, spellings in merged.items():
            ledger.warn(f'Merged {quoted(spellings)} into the label "{label}".')
    if len(tasks) > MOST_TASKS:
        raise DissensusError(f"That makes {len(tasks):,} tasks, and the limit is {MOST_TASKS}.")
    return {name: labels.astype("str").rename(name) for name, labels in tasks.items()}


def find_tasks(frame: pd.DataFrame, recipe: Recipe, ledger: Ledger) -> list[Task]:
    """The tasks, with labels renamed, abstentions set aside and scores binned."""
    columns = label_columns(frame, recipe, ledger)
    everywhere = list(
        dict.fromkeys(label for cells in columns.values() for label in found_labels(cells))
    )
    names = dict(zip(spelled_as(recipe.rename, everywhere), recipe.rename.values(), strict=True))
    if not all(name.strip() for name in names.values()):
        raise DissensusError(
            "A label can't be renamed to nothing. Mark it as an abstention instead."
        )
    abstain = spelled_as(recipe.abstain, [*everywhere, *names.values()])
    # Not an error: next week's export may just not have a label that this week's had.
    options = [old for old, new in names.items() if any(name.endswith(new) for name in columns)]
    if absent := [
        x for x in (*names, *abstain) if x not in (*everywhere, *names.values(), *options)
    ]:
        ledger.warn(f"No label here is {quoted(absent, last='or')}, to rename or set aside.")
    answered = pd.DataFrame(columns, index=frame.index).notna().any(axis=1)
    tasks = []
    for name, cells in columns.items():
        labels = cells.replace(names)
        abstained = labels.isin(abstain) | cells.isin(abstain)
        task = Task(name, labels.mask(abstained), labels.where(abstained), answered, recipe)
        tasks.append(_binned(task) if recipe.label_bins else task)
    return tasks if len(tasks) == 1 else _with_choices_that_fit(tasks, ledger)


def _binned(task: Task) -> Task:
    if not all_numbers(task.labels.dropna().unique()):
        raise DissensusError(f'"{task.name}" holds more than numbers, so it can\'t be binned.')
    bins = binned(each_distinct(task.labels, to_number).astype(float), task.recipe.label_bins)
    recipe = replace(task.recipe, order=list(bins.cat.categories))
    return replace(task, labels=bins.astype("str"), recipe=recipe)


def _with_choices_that_fit(tasks: list[Task], ledger: Ledger) -> list[Task]:
    """One order and one set of positives serve all tasks; each takes what fits its labels."""
    fitted = []
    without: dict[str, list[str]] = {"order": [], "positive": []}
    for task in tasks:
        recipe, found = task.recipe, found_labels(task.labels)
        changes: dict[str, Any] = {
            "ordinal": recipe.ordinal and len(found) > 2 and bool(propose_order(found))
        }
        if recipe.order and not set(found) <= set(spelled_as(recipe.order, found)):
            changes["order"] = None
        if recipe.positive:
            scale = spelled_as(changes.get("order", recipe.order) or found, found)
            changes["positive"] = [
                p for p in spelled_as(recipe.positive, scale) if p in scale
            ] or None
        for field in without:
            if changes.get(field, True) is None:
                without[field].append(task.name)
        if len(found) == 1 and not changes.get("order", recipe.order):
            changes["order"] = next((p for p in PAIRS if found[0] in spelled_as(p, found)), None)
        fitted.append(replace(task, recipe=replace(recipe, **changes)))
    for field, names in without.items():
        if len(names) == len(tasks):
            return tasks  # it fits none: let the first task say why
        if names:
            what = "order doesn't" if field == "order" else "positive labels don't"
            ledger.warn(
                f"The {what} fit the labels of {quoted(names)}, which keep their own scale."
            )
    return fitted
