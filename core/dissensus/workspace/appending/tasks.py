"""A dataset's tasks with a later import's labels added."""

import re
from collections.abc import Sequence

import pandas as pd

from dissensus.data import KEYS, PAIR, Dataset, DissensusError
from dissensus.data.dataset import AGGREGATES, ITEM_ROLES
from dissensus.data.tasks import annotators_of, items_of
from dissensus.data.wording import count, quoted
from dissensus.importing.build.tables import pseudonyms
from dissensus.importing.names import ROW, SOURCE
from dissensus.importing.recipe import Recipe
from dissensus.workspace.appending.ids import (
    fresh_ids,
    match_items,
    repeats_labels,
    with_new_ids,
)
from dissensus.workspace.appending.rounds import latest_rounds, round_column, with_rounds_on_labels
from dissensus.workspace.appending.values import merged_traits, on_scale
from dissensus.workspace.appending.votes import (
    Pairs,
    SameVotesUnclear,
    includes_old_votes,
    join_votes,
)

PSEUDONYM = re.compile(r"p-[0-9a-f]{10}")
KIND = "\0kind"  # a name that no column of a file has
# What follows if a file lacks a column that the dataset's items have.
IF_ABSENT = {
    "text": "so no model can learn from them",
    "context": "which a model that is trained here would otherwise read",
    "split": "so they count as training items",
}


def append_tasks(
    old: Sequence[Dataset],
    new: Sequence[Dataset],
    recipe: Recipe,
    notes: list[str],
    *,
    same_items: bool | None = None,
    all_votes: bool | None = None,
) -> list[Dataset]:
    """The old tasks with the new labels, and then any new tasks.

    Args:
        new: under the names that `match_tasks` gives them.
        recipe: how the new ones were read, with the dataset's own choices.
        notes: gets a sentence for whatever the user may not expect.
        same_items: whether an id that both have is one item; by default the texts decide.
        all_votes: whether anonymous votes include the dataset's; by default their counts decide.
    """
    _check_annotators(old[0], new[0])
    scaled = {task.task: task for task in old}
    new = [on_scale(scaled[t.task], t, recipe, notes) if t.task in scaled else t for t in new]
    new = _with_ids_of(old, new, recipe, notes, same_items, all_votes)
    column = round_column(old[0], new[0])
    old, new = (with_rounds_on_labels(tasks, column) for tasks in (old, new))
    before = {task.task: task for task in old}
    if old[0].anonymous and all_votes is None:
        all_votes = includes_old_votes(_pairs(old, new))
        if all_votes is None:
            raise SameVotesUnclear
    items = _merged_items(items_of(old), items_of(new), notes)
    known, theirs = annotators_of(old), annotators_of(new)
    traits = None if old[0].anonymous else merged_traits(known, theirs, recipe, notes)
    if len(theirs) and not theirs.index.isin(known.index).any():
        notes.append(
            f"None of the file's annotators ({quoted(theirs.index, most=3)}) is in the dataset "
            f"({quoted(known.index, most=3)}), so all are added as other people."
        )
    if columns := sorted(_extra_columns(new) - _extra_columns(old) - {SOURCE, *AGGREGATES}):
        notes.append(
            f"New columns are kept, but not as labels or traits: {quoted(columns)}. If one is a "
            "new annotator's, name it among the columns that hold labels (--columns)."
        )
    after = {task.task: task for task in new}
    return [
        _merged(before.get(name), after.get(name), items, traits, notes, bool(all_votes))
        for name in before | after
    ]


def _check_annotators(old: Dataset, new: Dataset) -> None:
    def kind(task: Dataset) -> str:
        if "label" in task.items:
            return "one agreed label for each item"
        return "anonymous votes" if task.anonymous else "labels from known annotators"

    def has_pseudonyms(task: Dataset) -> bool:
        return any(map(PSEUDONYM.fullmatch, task.annotators.index))

    if kind(old) != kind(new):
        raise DissensusError(
            f"The dataset holds {kind(old)}, and the file {kind(new)}. They can't be mixed, so "
            "save the file under another name."
        )
    if has_pseudonyms(old) and len(new.annotators) and not has_pseudonyms(new):
        raise DissensusError(
            "The dataset's annotators have pseudonyms. Give the mapping that was saved when it was "
            "imported: only that holds their key. With new pseudonyms, everyone is a new person."
        )


def _pairs(old: Sequence[Dataset], new: Sequence[Dataset]) -> Pairs:
    return [(was, now) for was in old for now in new if was.task == now.task]


def _with_ids_of(
    old: Sequence[Dataset],
    new: Sequence[Dataset],
    recipe: Recipe,
    notes: list[str],
    same_items: bool | None,
    all_votes: bool | None,
) -> list[Dataset]:
    """The new tasks, with ids that mean in the dataset what they meant in the file."""
    pairs = _pairs(old, new)
    row_numbers = ROW in (recipe.item or ())
    if old[0].anonymous:
        included = includes_old_votes(pairs)
        repeats = bool(included or (included is None and all_votes))
        if included is not False or all_votes:  # the file may hold the same rows again
            row_numbers = False
    else:
        repeats = bool(pairs) and repeats_labels(*map(_answers, pairs[0]))
    items = match_items(
        items_of(old),
        items_of(new),
        notes,
        same_items=same_items,
        row_numbers=row_numbers,
        repeats=repeats,
    )
    known, theirs = annotators_of(old).index, annotators_of(new).index
    people = {}
    if recipe.annotator == ROW and not repeats and len(shared := theirs.intersection(known)):
        people = dict(zip(shared, fresh_ids(shared, known.union(theirs)), strict=True))
        notes.append("The annotators' ids are only row numbers, so they are added as other people.")
    if recipe.pseudonym_key:  # a sheet from the dataset holds its pseudonyms, now hashed again
        twice = pseudonyms(known.to_series(), recipe.pseudonym_key)
        people |= {again: name for name, again in twice[twice.isin(theirs)].items()}
    renamed = items[items != items.index].to_dict()

    def with_ids(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(
            item=with_new_ids(table["item"], renamed),
            annotator=with_new_ids(table["annotator"], people),
        )

    return [
        task.replace(
            annotations=with_ids(task.annotations),
            abstentions=with_ids(task.abstentions),
            superseded=None if task.superseded is None else with_ids(task.superseded),
            items=task.items.rename(index=renamed),
            annotators=task.annotators.rename(index=people),
        )
        if renamed or people
        else task
        for task in new
    ]


def _merged_items(old: pd.DataFrame, new: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """An item that is in both keeps what the dataset says of it, and has its gaps filled."""
    if added := len(new.index.difference(old.index)):
        for role, consequence in IF_ABSENT.items():
            if role in old and role not in new:
                notes.append(
                    f"The file has no {role} for its {count(added, 'new item')}, {consequence}."
                )
    return _stacked(old, new).groupby(level=0).first()


def _extra_columns(tasks: Sequence[Dataset]) -> set[str]:
    return {*tasks[0].items, *tasks[0].annotations} - {*KEYS, *ITEM_ROLES}


def _merged(
    old: Dataset | None,
    new: Dataset | None,
    items: pd.DataFrame,
    traits: pd.DataFrame | None,
    notes: list[str],
    all_votes: bool,
) -> Dataset:
    """One task, from both sides or from the one that has it."""
    if not (old and new):
        [only] = filter(None, [old, new])
        return only.replace(items=items.join(only.items.filter(AGGREGATES)), annotators=traits)
    was, now = _answers(old), _answers(new)
    if old.anonymous:
        was, now = join_votes(was, now, old.task, notes, all_votes=all_votes)
    else:
        _note_repeats(was, now, old.task, notes)
    answers = _stacked(was, now)
    # Of a repeat the first row stays, so that a file which brings nothing new changes nothing.
    answers = answers.drop_duplicates([*KEYS, KIND]).drop_duplicates(PAIR, keep="last")
    of_kind = {kind: answers[answers[KIND] == kind] for kind in ("vote", "abstention", "agreed")}
    columns = list(dict.fromkeys([*old.annotations, *new.annotations]))
    agreed = of_kind["agreed"].set_index("item")[list(old.items.filter(AGGREGATES))]
    rated = [task.ratings for task in (old, new) if task.ratings is not None]
    ratings = None
    if rated:
        ratings = pd.concat(rated).drop_duplicates(["annotator", "group"], keep="last")
    return old.replace(
        **latest_rounds(old, new, of_kind["vote"][columns]),
        abstentions=of_kind["abstention"],
        items=items.join(agreed),
        annotators=traits,
        scale=new.scale,
        ratings=ratings,
    )


def _answers(task: Dataset) -> pd.DataFrame:
    """Every answer, with its kind: a vote, an abstention, or an item's agreed label."""
    agreed = task.items.filter(AGGREGATES).dropna(how="all").reset_index().assign(annotator="")
    kinds = {"vote": task.annotations, "abstention": task.abstentions, "agreed": agreed}
    tables = [table.assign(**{KIND: kind}) for kind, table in kinds.items()]
    return _stacked(*tables).reset_index(drop=True)


def _stacked(*tables: pd.DataFrame) -> pd.DataFrame:
    """Tables under one another. A column that has numbers in one and text in another is text."""
    table = pd.concat(tables)
    return table.astype({name: "str" for name, kind in table.dtypes.items() if kind == "object"})


def _note_repeats(old: pd.DataFrame, new: pd.DataFrame, task: str, notes: list[str]) -> None:
    both = old[KEYS].merge(new[KEYS], on=PAIR)
    changed = both[both["label_x"] != both["label_y"]]
    if same := len(both) - len(changed):
        notes.append(f'Under "{task}", the file repeats {count(same, "label")}; each counts once.')
    if len(changed):
        item, annotator, was, now = changed.iloc[0][[*PAIR, "label_x", "label_y"]]
        who = f' by "{annotator}"' if annotator else ""
        notes.append(
            f'Under "{task}", the file replaces {count(len(changed), "label")}, such as "{was}" '
            f'with "{now}"{who} on item "{item}".'
        )
