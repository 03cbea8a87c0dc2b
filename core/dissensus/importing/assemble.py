"""The second half of an import: a draft to datasets, with the account of how."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from dissensus.dataset import KEYS, Dataset
from dissensus.errors import DissensusError
from dissensus.importing import doubts
from dissensus.importing.across_files import check_every_file_has
from dissensus.importing.conditions import apply_conditions
from dissensus.importing.draft import Draft
from dissensus.importing.items import item_ids, items_table, out_of_the_way
from dissensus.importing.labels import known_labels, scale_for
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import SOURCE
from dissensus.importing.privacy import looks_private, names_annotators, pseudonyms
from dissensus.importing.profiles import traits_table
from dissensus.importing.recipe import NO_COLUMN, Question, Recipe
from dissensus.importing.repeats import merge_repeats
from dissensus.importing.shapes import MOST_GUESSED_LABELS, annotator_columns
from dissensus.importing.tasks import Task, find_tasks
from dissensus.wording import count, listing, quoted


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
    others = _other_columns(draft)
    conditions = rows.filter([*others, *(recipe.traits or ())])
    used = apply_conditions(keys.assign(label=tasks[0].labels), conditions, recipe, ledger)
    used = _with_keys(keys, used, draft, ledger)
    rows, keys = rows[used], keys[used]

    if recipe.pseudonym_key and recipe.annotator:
        others = [c for c in others if not names_annotators(rows[c], rows[recipe.annotator])]
    of_item = [c for c in others if rows[c].groupby(keys["item"]).nunique(dropna=False).max() == 1]
    items = items_table(rows, keys["item"], recipe, of_item, ledger)
    tasks = _with_labels(tasks, used, draft.name, ledger)
    # Only the first task's rows are counted, but any task's scale may need a warning.
    ledgers = [ledger, *(Ledger() for _ in tasks[1:])]
    if recipe.annotator == NO_COLUMN:
        whole = [
            _aggregated(task, keys, items, own, ledger)
            for task, own in zip(tasks, ledgers, strict=True)
        ]
    else:
        extras = _annotation_columns(rows, recipe, [c for c in others if c not in of_item])
        annotations = pd.concat([keys, out_of_the_way(rows[extras])], axis=1)
        annotators = traits_table(rows.set_axis(keys["annotator"]), profiles, recipe, ledger)
        whole = [
            _dataset(task, annotations, own, ledger, items=items, annotators=annotators)
            for task, own in zip(tasks, ledgers, strict=True)
        ]
        doubts.warn_of_wrong_columns(whole[0], recipe, ledger)
    doubts.warn_of_later_conflicts(tasks[1:], ledgers[1:], ledger)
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
        ledger.record("dropped", f"no {key}", (used & keys[key].isna()).sum())
        if not keys[key][used].notna().any():
            raise DissensusError(
                f"Column {quoted(draft.recipe.columns_for([key]))} of {draft.name} holds no {key}s."
            )
        if lost := (used & keys[key].isna()).sum():
            ledger.warn(f"Left out {count(lost, 'row')} with no {key}.")
        used = used & keys[key].notna()
    return used


def _other_columns(draft: Draft) -> list[str]:
    """The columns to store beside those that have a role."""
    recipe, frame = draft.recipe, draft.frame
    several_files = frame[SOURCE].nunique() > 1
    unused = draft.unused - {SOURCE} if several_files else draft.unused
    taken = {
        *recipe.columns_for(["annotator", "label", "text", "context", "split"]),
        *(recipe.traits or ()),
    }
    if len(recipe.item or ()) == 1:
        taken.update(recipe.item or ())
    return [name for name in frame if name not in unused | taken and frame[name].notna().any()]


def _annotation_columns(rows: pd.DataFrame, recipe: Recipe, columns: list[str]) -> list[str]:
    """Those to store. One that describes people, and wasn't chosen as a trait, isn't."""
    personal = annotator_columns(rows, recipe.annotator or "", columns)
    # Beside a pseudonym, a timestamp or an assignment's id would lead back to the person.
    most = MOST_GUESSED_LABELS if recipe.pseudonym_key else len(rows)
    return [name for name in columns if name not in personal and rows[name].nunique() <= most]


def _with_labels(tasks: list[Task], used: pd.Series, name: str, ledger: Ledger) -> list[Task]:
    empty = [task.name for task in tasks if task.labels[used].isna().all()]
    if len(empty) == len(tasks):
        raise DissensusError(f"Column {quoted(empty)} of {name} holds no labels.")
    if empty:
        ledger.warn(f"No labels, and so no task, under {quoted(empty)}.")
    return [task for task in tasks if task.name not in empty]


def _voting(task: Task, rows: pd.DataFrame, account: Ledger) -> pd.DataFrame:
    """The rows that count for a task, one a pair."""
    rows = rows.assign(label=task.labels)
    abstained = task.abstained[rows.index].notna()
    account.record("abstained", "counted, but doesn't vote", abstained.sum())
    blank = ~task.answered[rows.index]
    elsewhere = rows["label"].isna() & ~abstained & ~blank
    account.record("other task", "has a label only for another task", elsewhere.sum())
    account.record("dropped", "no label", blank.sum())
    if blank.any():
        account.warn(
            f'Left out {count(blank.sum(), account.unit[:-1])} with no label under "{task.name}".'
        )
    rows = merge_repeats(rows.dropna(subset="label"), account)
    account.record("kept", "counts as a label", len(rows))
    return rows


def _dataset(
    task: Task, rows: pd.DataFrame, account: Ledger, ledger: Ledger, **tables: Any
) -> Dataset:
    voting = _voting(task, rows, account)
    abstentions = rows[KEYS[:2]].assign(label=task.abstained).dropna()
    scale = scale_for(voting["label"].rename(task.name), task.recipe, ledger)
    return Dataset(voting, scale, abstentions=abstentions, task=task.name, **tables)


def _aggregated(
    task: Task, keys: pd.DataFrame, items: pd.DataFrame, account: Ledger, ledger: Ledger
) -> Dataset:
    rows = _voting(task, keys.assign(annotator=""), account)
    scale = scale_for(rows["label"].rename(task.name), task.recipe, ledger)
    items = items.assign(label=rows.set_index("item")["label"])
    return Dataset(rows.head(0), scale, items=items, task=task.name)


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
