"""Tables whose row is an item and holds all its annotators: nested, lists, pairs and LeWiDi."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count, listing
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS, NEARLY_ALL, sample
from dissensus.importing.guesses.keys import find_annotator
from dissensus.importing.guesses.layouts import base, exports
from dissensus.importing.guesses.layouts.base import Fit, LongTable
from dissensus.importing.log import ImportLog
from dissensus.importing.names import COMMON_NAMES, named, named_as
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

SAMPLE_ROWS = 300
SLOT = re.compile(r"(\D*?)[ _.-]?([0-9]+)(\D*)|(.+)[ _.-]([A-Za-z])()")
ORDINAL = re.compile(r"(?i)(first|second|third|fourth|primary|secondary)[ _.-](.+)")
LABEL = re.compile(r"(?i)label|rating|answer|vote|annotation|code\b")
LEWIDI_DERIVED = ("soft_label", "hard_label", "number of annotat", "annotation task")
# The answers in one row, each with its fields.
Answers = list[dict[str, Any]]


def _unnamed_annotator(rows: Iterable[Answers]) -> str | None:
    """The field that says who gave each of a row's answers, judging by its values."""
    rows = list(islice(rows, SAMPLE_ROWS))
    answers = pd.DataFrame(
        [{str(k): as_cell(v) or None for k, v in each.items()} for row in rows for each in row],
        dtype="str",
    )
    item = pd.Series(range(len(rows))).repeat(list(map(len, rows))).reset_index(drop=True)
    return find_annotator(answers, item, list(answers), list(answers))


def fit_nested(table: Table, recipe: Recipe) -> Fit:
    return max(_nested_columns(_ungrouped(table.frame)).values(), default=Fit.NO)


def reshape_nested(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, whose cell maps annotators to labels or lists annotation objects."""
    table = replace(table, frame=_ungrouped(table.frame))
    if not (found := _nested_columns(table.frame)):
        raise DissensusError(f"No column of {table.name} holds each annotator's label.")
    column = max(found, key=found.__getitem__)
    rest = table.frame.drop(columns=[column, *named_as("annotator", table.frame)])
    answers = [_answers(structured(cell)) for cell in table.frame[column]]
    fields = list(dict.fromkeys(field for each in answers for answer in each for field in answer))
    roles = {"annotator": _unnamed_annotator(answers)} if found[column] == Fit.SHAPED else {}
    return _unpacked(table.name, rest, answers, log, [column], roles, fields)


def _ungrouped(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each item, where each row was a group that lists its items and their labels."""
    for name in frame:
        first = _answers(structured(frame[name].iloc[0]))[:1] if len(frame) else []
        inner = [
            a for item in first for v in item.values() if isinstance(v, list) for a in _answers(v)
        ]
        if any(named_as("annotator", answer) for answer in inner):
            items = (_answers(structured(cell)) for cell in frame[name])
            return base.unpack(name, frame.drop(columns=name), items, ImportLog())
    return frame


def _unpacked(
    name: str,
    rest: pd.DataFrame,
    answers: Iterable[Answers],
    log: ImportLog,
    held_in: Iterable[str],
    roles: dict[str, Any],
    fields: list[str] | None = None,
) -> LongTable:
    if not any(rest[column].is_unique for column in rest):
        rest, item = base.with_item(rest)
        roles = roles | item
    return LongTable(base.unpack(name, rest, answers, log, held_in), roles, fields)


def _nested_columns(frame: pd.DataFrame) -> dict[str, Fit]:
    """The columns whose cells could hold annotations, and how surely."""
    found = {}
    for name in frame:
        values = [v for v in map(structured, sample(frame[name]).head(SAMPLE_ROWS)) if v]
        rows = list(map(_answers, values))
        if not any(rows):
            continue
        keyed = any(isinstance(value, dict) and not _is_parallel(value) for value in values)
        if keyed and not named_as("label", [name]):
            labels = [as_cell(answer.get("label")) for row in rows for answer in row]
            if len(set(labels)) <= MOST_GUESSED_LABELS:
                found[name] = Fit.POSSIBLE
        elif any(named_as("annotator", answer) for row in rows[:20] for answer in row):
            found[name] = Fit.PACKED
        elif _unnamed_annotator(rows):
            found[name] = Fit.SHAPED
    return found


def _answers(value: Any) -> Answers:
    if not isinstance(value, dict):
        return exports.objects(value)
    if _is_parallel(value):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return [
        {"annotator": annotator} | (answer if isinstance(answer, dict) else {"label": answer})
        for annotator, answer in value.items()
    ]


def _is_parallel(value: dict[str, Any]) -> bool:
    """Whether an object holds a list of annotators, and other lists as long."""
    sizes = {len(each) if isinstance(each, list) else None for each in value.values()}
    return len(sizes) == 1 and None not in sizes and bool(named_as("annotator", value))


def fit_lists(table: Table, recipe: Recipe) -> Fit:
    if not (columns := _list_columns(table.frame.head(SAMPLE_ROWS), recipe)):
        return Fit.NO
    return Fit.PACKED if recipe.annotator or named_as("annotator", columns[:1]) else Fit.SHAPED


def reshape_lists(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, with a list of annotators and parallel lists of their labels."""
    columns = _list_columns(table.frame.iloc[:: len(table.frame) // 5_000 + 1], recipe)
    if not columns:
        raise DissensusError(
            f"{table.name} has no list of annotators with a list of labels as long."
        )
    annotator, *others = columns
    separator = base.usual_separator(table.frame[annotator])
    lists = {name: base.split_cells(table.frame[name], separator) for name in columns}
    cells = pd.DataFrame(lists)
    sizes = cells.map(len)
    uneven = (sizes.ne(sizes[annotator], axis=0) & (sizes > 0)).any(axis=1)
    if uneven.any():
        log.warn(
            f"In {count(uneven.sum(), 'row')} of {table.name} (data row "
            f"{listing(uneven.to_numpy().nonzero()[0] + 1)}) the lists differ in length, so "
            "nobody can tell whose label is whose. They are left out."
        )
    rest = log.drop(table.frame.drop(columns=list(lists)), uneven, "lists of different lengths")
    answers = (
        [
            {name: each[place] for name, each in row.items() if each}
            for place in range(len(row[annotator]))
        ]
        for row in cells[~uneven].to_dict("records")
    )
    return _unpacked(table.name, rest, answers, log, columns, {"annotator": annotator}, others)


def _list_columns(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The column that lists annotators, and then those parallel to it."""
    chosen = named(frame, [recipe.annotator]) if recipe.annotator else []
    by_name = chosen or named_as("annotator", frame)
    # A post could split into as many parts by chance, so texts are never split.
    texts = {*named_as("text", frame), *named_as("context", frame)}
    marked = [c for c in frame if c not in texts and frame[c].str.contains(r"[,;|\[]").any()]
    for annotator in by_name or marked:
        separator = base.usual_separator(frame[annotator])
        people = base.split_cells(frame[annotator], separator)
        several = people.map(len) > 1
        lists = {c: base.split_cells(frame[c], separator) for c in marked if c != annotator}
        parallel = {
            name: cells
            for name, cells in lists.items()
            if (cells.map(len) == people.map(len))[several & (frame[name] != "")].mean()
            >= (0.5 if named_as("label", [name]) else NEARLY_ALL)
        }
        lists = {annotator: people} | parallel
        rows = (
            [dict(zip(lists, answer, strict=True)) for answer in zip(*row, strict=False)]
            for row in zip(*lists.values(), strict=True)
        )
        if parallel and (by_name or _unnamed_annotator(rows) == annotator):
            return list(lists)
    return []


def fit_pairs(table: Table, recipe: Recipe) -> Fit:
    slots, annotator = _slots(table.frame.head(SAMPLE_ROWS), recipe)
    if not slots:
        return Fit.NO
    return Fit.PACKED if named_as("annotator", [annotator]) else Fit.SHAPED


def reshape_pairs(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, with numbered pairs of columns: `annotator_1`, `label_1`, and so on."""
    slots, annotator = _slots(table.frame.head(SAMPLE_ROWS), recipe)
    if not slots:
        raise DissensusError(
            f"{table.name} has no numbered pairs of annotator and label columns. If it has, name "
            'the annotator by its heading without the number: "coder" for "coder_1".'
        )
    columns = [name for slot in slots for name in slot.values()]
    rest, answers = table.frame.drop(columns=columns), _in_slots(table.frame, slots)
    return _unpacked(table.name, rest, answers, log, columns, {"annotator": annotator})


def _in_slots(frame: pd.DataFrame, slots: list[dict[str, str]]) -> Iterator[Answers]:
    for row in frame.to_dict("records"):
        answers = [{field: row[name] for field, name in slot.items()} for slot in slots]
        yield [answer for answer in answers if "".join(answer.values()).strip()]


def _slots(frame: pd.DataFrame, recipe: Recipe) -> tuple[list[dict[str, str]], str]:
    """For each number, its columns by their names without it; and the annotator's among those."""
    numbered: dict[str, dict[str, str]] = {}
    for name in frame:
        if parts := ORDINAL.fullmatch(name):
            numbered.setdefault(parts[1].casefold(), {})[parts[2]] = name
        elif parts := SLOT.fullmatch(name):
            before, number, after = (part for part in parts.groups() if part is not None)
            numbered.setdefault(number, {})[f"{before}{after}".strip(" _.-")] = name
    slots = [slot for slot in numbered.values() if len(slot) > 1]
    if len(slots) < 2:
        return _slots_by_role(frame), "annotator"
    fields = dict.fromkeys(field for slot in slots for field in slot)
    # `rater_1` beside `time_1` holds a label. Beside `label_1`, it holds a name.
    by_name = named_as("annotator", fields) if any(map(LABEL.search, fields)) else []
    chosen = named(fields, [recipe.annotator]) if recipe.annotator else []
    annotator = next(iter(chosen or by_name), None) or _unnamed_annotator(_in_slots(frame, slots))
    slots = [slot for slot in slots if annotator in slot]
    return (slots, annotator) if annotator and len(slots) > 1 else ([], "")


def _slots_by_role(frame: pd.DataFrame) -> list[dict[str, str]]:
    """Slots such as `annotator` and `label`, `reviewer` and `reviewer_label`, in an item's row."""
    people, labels = named_as("annotator", frame), named_as("label", frame)
    keys = [*named_as("item", frame), *named_as("text", frame)]
    if len(people) < 2 or not any(frame[name].is_unique for name in keys):
        return []
    slots = []
    for person in people:
        own = named(frame, [f"{person} {word}" for word in COMMON_NAMES["label"]])
        if label := own or (labels if person == people[0] else []):
            slots.append({"annotator": person, "label": label[0]})
    return slots if len(slots) > 1 else []


def fit_lewidi(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    own = base.first_column(frame, "annotations") and base.first_column(frame, "annotators")
    return Fit.SIGNATURE if own and base.with_prefix(frame, "soft_label") else Fit.NO


def reshape_lewidi(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """The Learning With Disagreements shared tasks: parallel lists in 2023, nested in 2025."""
    derived = [name for prefix in LEWIDI_DERIVED for name in base.with_prefix(table.frame, prefix)]
    frame = table.frame.drop(columns=derived)
    short = {name: name.rpartition(".")[2] for name in base.with_prefix(frame, "other_info.")}
    frame = frame.rename(columns={old: new for old, new in short.items() if new not in frame})
    table = replace(table, frame=frame)
    reshape = reshape_nested if fit_nested(table, recipe) == Fit.PACKED else reshape_lists
    long = reshape(table, recipe, log)
    # The main task first, then the others that the same people labelled.
    main = named_as("label", long.answers or ())
    others = [name for name in long.answers or () if name not in main and "annotator" not in name]
    return replace(long, roles=long.roles | {"label": [*main[:1], *others]})
