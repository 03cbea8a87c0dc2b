"""The second half of an import: a draft to datasets, with the account of how."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from dissensus.data.dataset import KEYS, Dataset
from dissensus.data.errors import DissensusError
from dissensus.data.wording import count, listing, quoted
from dissensus.importing import doubts
from dissensus.importing.across_files import check_every_file_has
from dissensus.importing.conditions import apply_conditions
from dissensus.importing.draft import Draft
from dissensus.importing.extras import divide_extras, extra_columns, out_of_the_way
from dissensus.importing.items import item_ids, items_table
from dissensus.importing.labels import known_labels
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import SOURCE
from dissensus.importing.privacy import looks_private, pseudonyms
from dissensus.importing.profiles import traits_table
from dissensus.importing.recipe import NO_COLUMN, Question, Recipe
from dissensus.importing.shapes import MOST_GUESSED_LABELS
from dissensus.importing.tasks import Task, find_tasks
from dissensus.importing.votes import aggregated_dataset, annotated_dataset


@dataclass(frozen=True)
class Imported:
    """Tasks that have been read but not yet stored.

    Attributes:
        tasks: a dataset for each label column or multi-select option.
        before_binarising: the first task on its full scale.
        recipe: every choice that was made, guesses included, ready to replay.
        rows: for the first task, the `count` for each `outcome` and `reason`.
        missing: for each column, the codes that were read as missing.
        warnings: what could change how the results are read.
    """

    tasks: tuple[Dataset, ...]
    before_binarising: Dataset
    recipe: Recipe
    rows: pd.DataFrame
    missing: dict[str, list[str]]
    warnings: list[str]

    @property
    def dataset(self) -> Dataset:
        """The first task."""
        return self.tasks[0]


def assemble(draft: Draft) -> Imported:
    """Build the datasets that a draft describes, or say what is missing from it."""
    _check_roles(draft)
    ledger, recipe, rows = deepcopy(draft.ledger), draft.recipe, draft.frame
    if draft.long.reading:
        ledger.warn(f"{draft.long.reading} Choose another layout if that is the wrong way round.")
    keys, profiles = _keys(draft, ledger)
    tasks = find_tasks(rows, recipe, ledger)
    extras = extra_columns(draft)
    conditions = rows.filter([*extras, *(recipe.traits or ())])
    used = apply_conditions(keys.assign(label=tasks[0].labels), conditions, recipe, ledger)
    used = _with_keys(keys, used, draft, ledger)
    rows, keys = rows[used], keys[used]

    of_item, of_annotation = divide_extras(rows, keys["item"], recipe, extras)
    items = items_table(rows, keys["item"], recipe, of_item, ledger)
    tasks = _with_labels(tasks, used, draft.name, ledger)
    if recipe.annotator == NO_COLUMN:
        build = partial(aggregated_dataset, keys, items)
    else:
        annotations = pd.concat([keys, out_of_the_way(rows[of_annotation])], axis=1)
        annotators = traits_table(rows.set_axis(keys["annotator"]), profiles, recipe, ledger)
        build = partial(annotated_dataset, annotations, items, annotators)
    # Only the first task's rows are counted, but any task's scale may need a warning.
    accounts = [ledger, *(Ledger() for _ in tasks[1:])]
    whole = [build(task, account, ledger) for task, account in zip(tasks, accounts, strict=True)]

    if recipe.annotator != NO_COLUMN:
        doubts.warn_of_wrong_columns(whole[0], recipe, ledger)
    doubts.warn_of_later_conflicts(tasks[1:], accounts[1:], ledger)
    datasets = tuple(map(_binarised, whole, tasks))
    recipe = _replayable(recipe, whole)
    return Imported(datasets, whole[0], recipe, ledger.table(), draft.missing, ledger.warnings)


def _check_roles(draft: Draft) -> None:
    recipe = draft.recipe
    for role in ("annotator", "item", "label"):
        if getattr(recipe, role) in (None, ()):
            options = [name for name in draft.frame if name != SOURCE]
            message = f"Which column of {draft.name} holds the {role}?"
            message += f" Its columns are: {listing(options, most=30)}."
            if role == "annotator" and recipe.layout == "long":
                message += " If each annotator has a column, choose the wide layout instead."
            raise Question(message, role, options)
        if columns := recipe.columns_for([role]):
            check_every_file_has(draft.frame, role, columns)
    columns = recipe.columns_for(KEYS)
    if len(set(columns)) < len(columns):
        raise DissensusError("The item, the annotator and the label need a column each.")


def _keys(draft: Draft, ledger: Ledger) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's item and annotator, and the profiles under the same annotator ids."""
    recipe, profiles = draft.recipe, draft.profiles
    keys = item_ids(draft.frame, recipe.item or ()).to_frame()
    doubts.warn_of_twins(keys["item"], "item", recipe, ledger)
    if not recipe.annotator:
        return keys, profiles
    annotator = draft.frame[recipe.annotator]
    doubts.warn_of_twins(annotator, "annotator", recipe, ledger)
    if recipe.pseudonym_key:
        annotator = pseudonyms(annotator, recipe.pseudonym_key)
        profiles = profiles.set_axis(pseudonyms(profiles.index.to_series(), recipe.pseudonym_key))
    elif looks_private(annotator):
        ledger.warn("The annotators' ids look like e-mail or IP addresses. Consider pseudonyms.")
    return keys.assign(annotator=annotator), profiles


def _with_keys(keys: pd.DataFrame, used: pd.Series, draft: Draft, ledger: Ledger) -> pd.Series:
    """Those of the used rows that name both an item and an annotator."""
    for key in keys:
        lost = used & keys[key].isna()
        used = used & ~lost
        if not used.any():
            columns = quoted(draft.recipe.columns_for([key]))
            raise DissensusError(f"Column {columns} of {draft.name} holds no {key}s.")
        if lost.any():
            ledger.record("dropped", f"no {key}", lost.sum())
            ledger.warn(f"Left out {count(lost.sum(), 'row')} with no {key}.")
    return used


def _with_labels(tasks: list[Task], used: pd.Series, name: str, ledger: Ledger) -> list[Task]:
    empty = [task.name for task in tasks if task.labels[used].isna().all()]
    if len(empty) == len(tasks):
        raise DissensusError(f"Column {quoted(empty)} of {name} holds no labels.")
    if empty:
        ledger.warn(f"No labels, and so no task, under {quoted(empty)}.")
    return [task for task in tasks if task.name not in empty]


def _binarised(dataset: Dataset, task: Task) -> Dataset:
    positive = task.recipe.positive
    return dataset.binarised(known_labels(positive, dataset.scale.labels)) if positive else dataset


def _replayable(recipe: Recipe, datasets: Sequence[Dataset]) -> Recipe:
    """Pin the scale: next week the rarer label may be the other, or a scale point go unused."""
    scale = datasets[0].scale
    shared = all(dataset.scale == scale for dataset in datasets)
    ordered = scale.kind != "nominal" and len(scale.labels) <= MOST_GUESSED_LABELS
    if shared and ordered and not (recipe.order or recipe.label_bins):
        return replace(recipe, order=scale.labels)
    return recipe
