"""From a draft to a dataset for each task, counting what becomes of every row."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

import pandas as pd

from dissensus.data import PAIR, Dataset, DissensusError, unknown
from dissensus.data.result import Result
from dissensus.data.rounds import RoundOrder, in_order
from dissensus.data.votes import number_votes
from dissensus.data.wording import count, quoted
from dissensus.importing.build import tables
from dissensus.importing.build.columns import column_outcomes
from dissensus.importing.build.tasks import Task, find_tasks
from dissensus.importing.checks.conditions import apply_conditions
from dissensus.importing.checks.doubts import check_doubts
from dissensus.importing.checks.roles import check_roles, warn_of_similar_ids, warn_of_wrong_columns
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.guesses.scales import choose_scale
from dissensus.importing.guesses.traits import divide_extras, looks_private
from dissensus.importing.log import ImportLog
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import known_labels, spelled_as

CONFLICT = "conflicts with the annotator's other label"
CONFLICT_RULE = (
    "the label given most often is kept, and a tie is settled by a repeatable random draw"
)


@dataclass(frozen=True)
class Imported(Result):
    """The result of `import_files`: datasets that have been read but not yet stored.

    Attributes:
        tasks: a dataset for each label column or multi-select option.
        before_binarising: the first task on its full scale.
        recipe: every choice that was made, guesses included, ready to replay.
        rows: for the first task, the `count` for each `outcome` and `reason`.
        missing: for each column, the codes that were read as missing.
        warnings: what could change how the results are read.
        columns: for each `column` of the files, its `outcome` and any `reason`.

    Example:
        >>> demo.annotations.to_csv("labels.csv", index=False)
        >>> import_files("labels.csv").rows[["outcome", "count"]].to_dict("records")
        [{'outcome': 'kept', 'count': 18000}]
    """

    tasks: tuple[Dataset, ...]
    before_binarising: Dataset
    recipe: Recipe
    rows: pd.DataFrame
    missing: dict[str, list[str]]
    warnings: list[str]
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def dataset(self) -> Dataset:
        """The first task."""
        return self.tasks[0]


def build_import(draft: Draft) -> Imported:
    """Build the datasets that a draft describes, or say what is missing from it."""
    log, recipe, rows = deepcopy(draft.log), draft.recipe, draft.frame
    check_roles(draft, log)
    if draft.long.orientation:
        log.warn(f"{draft.long.orientation} Choose another layout if that is the wrong way round.")
    keys, profiles = _keys(draft, log)
    tasks = find_tasks(rows, recipe, log)
    extras = tables.extra_columns(draft)
    conditions = rows.filter([*extras, *(recipe.traits or ())])
    labels = keys.assign(label=tasks[0].labels)
    used, round_column = apply_conditions(labels, conditions, recipe, log)
    used = _with_keys(keys, used, draft, log)
    rows, keys = rows[used], keys[used]
    check_doubts(draft, keys.assign(label=tasks[0].labels), conditions[used], log)

    rounds = _round_order(rows[round_column], recipe, log) if round_column in extras else None
    of_item, of_annotation = divide_extras(rows, keys["item"], recipe, extras)
    items = tables.items_table(rows, keys["item"], recipe, of_item, log)
    tasks = _with_labels(tasks, used, draft.name, log)
    if "annotator" not in keys:
        build = partial(_aggregated_dataset, keys.join(rows.filter([round_column])), items, rounds)
    else:
        annotations = pd.concat([keys, tables.without_reserved_names(rows[of_annotation])], axis=1)
        annotators = tables.traits_table(rows.set_axis(keys["annotator"]), profiles, recipe, log)
        anonymous = not recipe.annotator
        build = partial(_annotated_dataset, annotations, items, annotators, anonymous, rounds)
    # Only the first task's rows are counted, but any task's scale may need a warning.
    task_logs = [log, *(ImportLog() for _ in tasks[1:])]
    whole = [build(task, task_log, log) for task, task_log in zip(tasks, task_logs, strict=True)]

    if "annotator" in keys:
        warn_of_wrong_columns(whole[0], recipe, log)
    _warn_of_later_conflicts(tasks[1:], task_logs[1:], log)
    datasets = tuple(map(_binarised, whole, tasks))
    recipe = _replayable(recipe, whole)
    columns = column_outcomes(draft, of_item, of_annotation)
    return Imported(datasets, whole[0], recipe, log.table(), draft.missing, log.warnings, columns)


def _keys(draft: Draft, log: ImportLog) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's item and annotator, and the profiles under the same annotator ids."""
    recipe, profiles = draft.recipe, draft.profiles
    keys = tables.item_ids(draft.frame, recipe.item or ()).to_frame()
    warn_of_similar_ids(keys["item"], "item", recipe, log)
    if not recipe.annotator and draft.long.anonymous:
        return keys.assign(annotator=number_votes(keys["item"])), profiles
    if not recipe.annotator:
        return keys, profiles
    annotator = draft.frame[recipe.annotator]
    warn_of_similar_ids(annotator, "annotator", recipe, log)
    if recipe.pseudonym_key:
        annotator = tables.pseudonyms(annotator, recipe.pseudonym_key)
        profiles = profiles.set_axis(
            tables.pseudonyms(profiles.index.to_series(), recipe.pseudonym_key)
        )
    elif looks_private(annotator):
        log.warn("The annotators' ids look like e-mail or IP addresses. Consider pseudonyms.")
    return keys.assign(annotator=annotator), profiles


def _with_keys(keys: pd.DataFrame, used: pd.Series, draft: Draft, log: ImportLog) -> pd.Series:
    """Those of the used rows that name both an item and an annotator."""
    for key in keys:
        lost = used & keys[key].isna()
        used = used & ~lost
        if not used.any():
            columns = quoted(draft.recipe.columns_for([key]))
            raise DissensusError(f"Column {columns} of {draft.name} holds no {key}s.")
        if lost.any():
            log.record("dropped", f"no {key}", lost.sum())
            log.warn(f"Left out {count(lost.sum(), 'row')} with no {key}.")
    return used


def _with_labels(tasks: list[Task], used: pd.Series, name: str, log: ImportLog) -> list[Task]:
    empty = [task.name for task in tasks if task.labels[used].isna().all()]
    if len(empty) == len(tasks):
        raise DissensusError(f"Column {quoted(empty)} of {name} holds no labels.")
    if empty:
        log.warn(f"No labels, and so no task, under {quoted(empty)}.")
    return [task for task in tasks if task.name not in empty]


def _binarised(dataset: Dataset, task: Task) -> Dataset:
    positive = task.recipe.positive
    return dataset.binarised(known_labels(positive, dataset.scale.labels)) if positive else dataset


def _replayable(recipe: Recipe, datasets: Sequence[Dataset]) -> Recipe:
    """The recipe with the scale's order fixed, so that a later export gets the same scale."""
    scale = datasets[0].scale
    shared = all(dataset.scale == scale for dataset in datasets)
    ordered = scale.kind != "nominal" and len(scale.labels) <= MOST_GUESSED_LABELS
    if shared and ordered and not (recipe.order or recipe.label_bins):
        return replace(recipe, order=scale.labels)
    return recipe


def _annotated_dataset(
    rows: pd.DataFrame,
    items: pd.DataFrame,
    annotators: pd.DataFrame,
    anonymous: bool,
    rounds: RoundOrder | None,
    task: Task,
    task_log: ImportLog,
    log: ImportLog,
) -> Dataset:
    """The dataset of rows that each name an item and an annotator."""
    counted, superseded = _counted_rows(task, rows, rounds, task_log)
    labels = pd.concat([counted["label"], superseded["label"]])
    return Dataset(
        counted,
        choose_scale(labels.rename(task.name), task.recipe, log),
        items=items,
        annotators=annotators,
        abstentions=rows[PAIR].assign(label=task.abstained).dropna(),
        task=task.name,
        anonymous=anonymous,
        rounds=rounds,
        superseded=superseded,
    )


def _aggregated_dataset(
    rows: pd.DataFrame,
    items: pd.DataFrame,
    rounds: RoundOrder | None,
    task: Task,
    task_log: ImportLog,
    log: ImportLog,
) -> Dataset:
    """The dataset of rows without annotators. Each label is stored with its item."""
    counted, _ = _counted_rows(task, rows.assign(annotator=""), rounds, task_log)
    scale = choose_scale(counted["label"].rename(task.name), task.recipe, log)
    items = items.assign(label=counted.set_index("item")["label"])
    return Dataset(counted.head(0), scale, items=items, task=task.name)


def _counted_rows(
    task: Task, rows: pd.DataFrame, rounds: RoundOrder | None, task_log: ImportLog
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that label a task, one for each item and annotator; and those of earlier rounds.

    Every row's outcome is counted in `task_log`.
    """
    rows = rows.assign(label=task.labels)
    abstained = task.abstained[rows.index].notna()
    blank = ~task.answered[rows.index]
    elsewhere = rows["label"].isna() & ~abstained & ~blank
    task_log.record("abstained", "counted, but doesn't vote", abstained.sum())
    task_log.record("other task", "has a label only for another task", elsewhere.sum())
    task_log.record("dropped", "no label", blank.sum())
    if blank.any():
        left_out = count(blank.sum(), task_log.unit.removesuffix("s"))
        task_log.warn(f'Left out {left_out} with no label under "{task.name}".')
    rows = rows.dropna(subset="label")
    if rounds and rounds.column in rows:
        answers = _merge_repeats(rows, [*PAIR, rounds.column], task_log)
        rows, superseded = rounds.split_latest(answers)
        task_log.record("merged", "given again in a later round", len(answers) - len(rows))
    else:
        rows, superseded = _merge_repeats(rows, PAIR, task_log), rows.head(0)
    task_log.record("kept", "counts as a label", len(rows))
    return rows, superseded


def _round_order(cells: pd.Series, recipe: Recipe, log: ImportLog) -> RoundOrder:
    values = cells.dropna().unique()
    given = [name for name in spelled_as(recipe.round_order, values) if name in values]
    if recipe.round_order and not given:
        raise unknown("round", recipe.round_order[0], values, where=f'"{cells.name}"')
    names = in_order(values, list(dict.fromkeys(given)))
    if len(given) < len(values):
        log.warn(
            f'Where an annotator labelled an item again, the last "{cells.name}" counts. They are '
            f"taken to run {quoted(names)}; give their order if that is wrong (--round-order)."
        )
    return RoundOrder(str(cells.name), names)


def _merge_repeats(annotations: pd.DataFrame, unit: list[str], log: ImportLog) -> pd.DataFrame:
    """One row for each item and annotator, or each of their rounds, with their commonest label.

    Equally frequent labels are settled by a hash of the row, which favours no label and doesn't
    depend on the order of the file.
    """
    repeated = annotations.duplicated(unit, keep=False)
    if not repeated.any():
        return annotations
    rows = annotations[repeated]
    keys = rows[[*unit, "label"]]
    ranking = pd.DataFrame(
        {
            "times": keys.groupby(list(keys), dropna=False).transform("size"),
            "tie_break": pd.util.hash_pandas_object(keys, index=False),
            "rest": pd.util.hash_pandas_object(rows, index=False),
        }
    )
    kept = rows.loc[ranking.sort_values(list(ranking), ascending=False).index].drop_duplicates(unit)
    same = int(ranking["times"][kept.index].sum()) - len(kept)
    log.record("merged", "repeats the same label", same)
    log.record("dropped", CONFLICT, len(rows) - len(kept) - same)
    message = (
        f"{count(len(rows) - len(kept), 'duplicate row')}: an annotator labelled the same item "
        "again, and counts once."
    )
    if conflicts := int((rows.groupby(unit, dropna=False)["label"].nunique() > 1).sum()):
        pairs = count(len(kept), "pair")
        message += f" The repeats conflict for {conflicts:,} of {pairs}; {CONFLICT_RULE}."
    log.warn(message)
    return pd.concat([annotations[~repeated], kept])


def _warn_of_later_conflicts(tasks: list[Task], task_logs: list[ImportLog], log: ImportLog) -> None:
    """Only the first task's log is shown, so name the other tasks whose repeats conflict."""
    names = [
        task.name
        for task, task_log in zip(tasks, task_logs, strict=True)
        if any(reason == CONFLICT for _, reason, *_ in task_log.entries)
    ]
    if names:
        log.warn(f"An annotator's repeats conflict under {quoted(names)}; {CONFLICT_RULE}.")
