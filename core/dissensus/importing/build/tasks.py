"""From the label columns to tasks: labels renamed, abstentions set aside and scores binned."""

from dataclasses import dataclass, replace

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.traits import binned
from dissensus.data.wording import quoted
from dissensus.importing.guesses.answers import label_columns
from dissensus.importing.guesses.scales import all_labels, found_labels, propose_order
from dissensus.importing.log import ImportLog
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import all_numbers, each_distinct, spelled_as, to_number

YES_OR_NO = (("0", "1"), ("no", "yes"), ("False", "True"))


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


def find_tasks(frame: pd.DataFrame, recipe: Recipe, log: ImportLog) -> list[Task]:
    """The tasks, with labels renamed, abstentions set aside and scores binned."""
    columns = label_columns(frame, recipe, log)
    everywhere = all_labels(columns.values())
    names = dict(zip(spelled_as(recipe.rename, everywhere), recipe.rename.values(), strict=True))
    if not all(name.strip() for name in names.values()):
        raise DissensusError("A label can't be renamed to nothing. Mark it as an abstention.")
    abstain = spelled_as(recipe.abstain, [*everywhere, *names.values()])
    # Not an error: next week's export may just not have a label that this week's had.
    options = [old for old, new in names.items() if any(name.endswith(new) for name in columns)]
    present = {*everywhere, *names.values(), *options}
    if absent := [label for label in (*names, *abstain) if label not in present]:
        log.warn(f"No label here is {quoted(absent, last='or')}, to rename or set aside.")
    answered = pd.DataFrame(columns, index=frame.index).notna().any(axis=1)
    tasks = []
    for name, cells in columns.items():
        labels = cells.replace(names)
        abstained = labels.isin(abstain) | cells.isin(abstain)
        task = Task(name, labels.mask(abstained), labels.where(abstained), answered, recipe)
        tasks.append(_binned(task) if recipe.label_bins else task)
    return tasks if len(tasks) == 1 else _with_choices_that_fit(tasks, log)


def _binned(task: Task) -> Task:
    if not all_numbers(task.labels.dropna().unique()):
        raise DissensusError(f'"{task.name}" holds more than numbers, so it can\'t be binned.')
    bins = binned(each_distinct(task.labels, to_number).astype(float), task.recipe.label_bins)
    recipe = replace(task.recipe, order=list(bins.cat.categories))
    return replace(task, labels=bins.astype("str"), recipe=recipe)


def _with_choices_that_fit(tasks: list[Task], log: ImportLog) -> list[Task]:
    """Apply the recipe's order and positive labels to those tasks whose labels they fit."""
    fitted = list(map(_fitted, tasks))
    for field, what in (("order", "order doesn't"), ("positive", "positive labels don't")):
        if not getattr(tasks[0].recipe, field):
            continue
        unfit = [task.name for task in fitted if not getattr(task.recipe, field)]
        if len(unfit) == len(tasks):
            return tasks  # unchanged, so that building the first raises the error
        if unfit:
            log.warn(f"The {what} fit the labels of {quoted(unfit)}, which keep their own scale.")
    return [_with_both_answers(task) for task in fitted]


def _fitted(task: Task) -> Task:
    recipe, found = task.recipe, found_labels(task.labels)
    order = recipe.order if set(found) <= set(spelled_as(recipe.order or (), found)) else None
    scale = spelled_as(order or found, found)
    positive = [label for label in spelled_as(recipe.positive or (), scale) if label in scale]
    ordinal = recipe.ordinal and len(found) > 2 and bool(propose_order(found))
    recipe = replace(recipe, order=order, positive=positive or None, ordinal=ordinal)
    return replace(task, recipe=recipe)


def _with_both_answers(task: Task) -> Task:
    """Give a yes-or-no task both labels, even if everybody gave the same answer."""
    found = found_labels(task.labels)
    if len(found) != 1 or task.recipe.order:
        return task
    order = next((pair for pair in YES_OR_NO if found[0] in spelled_as(pair, found)), None)
    return replace(task, recipe=replace(task.recipe, order=order))
