"""Qualtrics: a row for each respondent, under two or three rows of headings.

A column is usually an item. Where several questions are asked about the same items, it is one
question about one item, and the headings' wording tells which.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import pandas as pd

from dissensus.data.wording import LONGEST_QUOTE, count, quoted, shorten
from dissensus.importing.guesses.layouts import base, headings
from dissensus.importing.guesses.layouts.plain import item_columns, survey_orientation
from dissensus.importing.log import ImportLog
from dissensus.importing.names import find_columns, named
from dissensus.importing.readers.table import Table, distinct_names
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

RESPONDENT = ("prolific pid", "prolific id", "participant id", "worker id", "response id")
OWN_COLUMNS = (
    "start date", "end date", "status", "ip address", "progress", "duration in seconds", "finished",
    "recorded date", "recipient last name", "recipient first name", "recipient email",
    "external reference", "location latitude", "location longitude", "distribution channel",
    "user language", "response set", "external data reference", "location accuracy",
)  # fmt: skip
NOT_RESPONSES = (
    "survey preview", "survey test", "spam", "survey preview spam", "imported spam",
    "offline survey preview", "1", "2", "8", "9", "12", "17",
)  # fmt: skip
# Timings, display orders, browsers, scores and fraud checks, by a column's name or import id.
RECORDED = re.compile(
    r".*_(?i:first.click|last.click|page.submit|click.count)|.+_DO(_.+)?|DO-(Q|BL|BR)-.+"
    r"|.*QID[0-9]+_(BROWSER|VERSION|OS|RESOLUTION)|SC_\w{11,}"
    r"|Q_(Recaptcha|RelevantID|BallotBox|TotalDuration|Duplicate|DataPolicy|Straightlining).*"
)
RECORDED_WORDING = re.compile(
    r"(?i).*\btiming ?- ?(first click|last click|page submit|click count)|browser meta info ?-.+"
)
UNTICKED = ("", "0", "-99")
LOOPED = re.compile(r"([0-9]+)_(.+)")
# Where a heading may divide into a question and an item, whichever comes first.
DIVISIONS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.+?) - (.+)",
        r"(.+) - (.+)",
        r"(.+?\?)\s+(.+)",
        r"(.+[.!?\"”\n])\s*([^.!?\"”\n]+\?)",
        r"(.+?)\s*\n\s*(.+)",
    )
]
# For each column, its question and its item's text.
Grid = dict[str, tuple[str, str]]


def fit_qualtrics(table: Table, recipe: Recipe) -> base.Fit:
    return base.Fit.SIGNATURE if _heading_rows(table) else base.Fit.NO


def reshape_qualtrics(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """A row for each respondent and item, with a column for each question about the items."""
    rows, wording, ids = _split_headings(table, log)
    rows = log.drop(
        rows, base.has_value(rows, "Status", *NOT_RESPONSES), "a preview, a test or spam"
    )
    people = named(rows, RESPONDENT)
    annotator = next((name for name in people if (rows[name] != "").all()), None)
    unused = [*named(rows, OWN_COLUMNS), *(name for name in people if name != annotator)]
    rows = rows.drop(
        columns=[*unused, *_recorded(rows, wording, ids, recipe, log)], errors="ignore"
    )
    # Embedded data, such as a condition, has no question's id and is never an item.
    asked = [name for name in rows if "QID" in as_cell(ids[name].get("ImportId"))]
    questions = replace(table, frame=rows[asked] if asked and not recipe.columns else rows)
    recipe = replace(recipe, annotator=annotator)
    if grid := _find_grid(questions, wording, recipe):
        rows = _with_unticked(rows, {name: ids[name] for name in grid})
        columns, (column_map, texts) = list(grid), _map_grid(grid)
        _warn_of_grid(column_map, texts, log)
        headings.warn_of_left_out(rows, columns, log)
    else:
        columns = item_columns(questions, recipe, log)
        column_map, texts = base.one_task(columns), _item_texts(wording, columns, log)
    answers = base.melt(replace(table, frame=rows), column_map, "item", log)
    tasks = list(dict.fromkeys(task for own in column_map.values() for task in own))
    roles = {"item": "item", "annotator": annotator}
    if wording:
        about = [
            c for c in rows if c in answers and c not in (annotator, *tasks, *(recipe.traits or ()))
        ]
        answers = _in_words(answers, {name: wording[name] for name in about})
        answers, roles["text"] = answers.assign(text=answers["item"].map(texts)), "text"
    orientation = "" if grid else survey_orientation(len(rows), columns)
    return base.LongTable(answers, roles, tasks, orientation, columns)


def _heading_rows(table: Table) -> int:
    """How many of the first rows are headings too: the questions' wording, and their ids."""
    top = table.frame.head(2)
    has_ids = top.apply(lambda cells: cells.str.contains("importid", case=False)).any(axis=1)
    if has_ids.any():
        return int(has_ids.to_numpy().argmax()) + 1
    return 1 if named(top, ["response id", "V1"]) and named(top.iloc[0], ["response id"]) else 0


def _split_headings(
    table: Table, log: ImportLog
) -> tuple[pd.DataFrame, dict[str, str], dict[str, dict[str, Any]]]:
    """The responses, each column's wording if the file has it, and each column's ids."""
    frame, number = table.frame, _heading_rows(table)
    log.record("dropped", "heading row", number)
    worded = number > 0 and "importid" not in "".join(frame.iloc[0]).lower()
    if worded and frame.columns[0] == "V1":  # the oldest exports number their own columns
        own = [name for name in frame if re.fullmatch("V[0-9]+", name)]
        frame = _in_words(frame, frame.iloc[0][own].to_dict())
        frame = frame.drop(columns=named(frame, ["name", "email address"]))
    ids = {name: structured(cell) for name, cell in frame.iloc[max(number - 1, 0)].items()}
    ids = {name: own if isinstance(own, dict) else {} for name, own in ids.items()}
    return frame.iloc[number:], frame.iloc[0].to_dict() if worded else {}, ids


def _recorded(
    rows: pd.DataFrame,
    wording: dict[str, str],
    ids: dict[str, dict[str, Any]],
    recipe: Recipe,
    log: ImportLog,
) -> list[str]:
    """The columns that Qualtrics filled in itself, except those that the recipe asks for."""
    wanted = [*(recipe.columns or ()), *(recipe.traits or ()), *recipe.keep, *recipe.missing]
    wanted += [re.sub(r" \([0-9]+\)$", "", name) for name in wanted]  # a repeated wording
    recorded = [
        name
        for name in rows
        if (
            RECORDED.fullmatch(as_cell(ids[name].get("ImportId")) or name)
            or RECORDED_WORDING.fullmatch(wording.get(name, ""))
        )
        and not named([name, wording.get(name, name)], wanted)
    ]
    if recorded:
        log.warn(
            f"Left out {count(len(recorded), 'column')} that Qualtrics filled in itself, such as "
            f"timings or the order of display: {quoted(recorded, most=4)}."
        )
    return recorded


def _find_grid(table: Table, wording: dict[str, str], recipe: Recipe) -> Grid:
    """The columns that ask several questions about the same items, if they are most of them."""
    if not wording or recipe.label == ("label",):  # a mapping that reads each column as an item
        return {}
    frame = table.frame
    if recipe.columns:
        columns = items = list(find_columns(frame.columns, recipe.columns, table.name))
    else:
        columns = list(frame)
        items = item_columns(table, recipe, ImportLog())
    texts = {name: wording[name].replace(" - Selected Choice", "").strip() for name in columns}
    grids = [
        _looped(texts),
        *(_divided(texts, division, recipe) for division in DIVISIONS),
        _repeated(texts),
    ]
    grid = max(grids, key=len)
    return grid if 2 * len(grid.keys() & set(items)) >= len(items) else {}


def _looped(texts: dict[str, str]) -> Grid:
    """Loop & Merge: `3_Q5` is question `Q5` about the third item."""
    parts = {name: (found[2], found[1]) for name in texts if (found := LOOPED.fullmatch(name))}
    if not (parts := _crossed(parts)):
        return {}
    words: dict[str, dict[str, str]] = {}
    for name, (code, loop) in parts.items():
        words.setdefault(code, {})[loop] = texts[name]
    questions = {
        code: " ".join(_shared_ends(own.values())).strip(" -") for code, own in words.items()
    }
    titles = dict(
        zip(questions, distinct_names(q or code for code, q in questions.items()), strict=True)
    )
    items = {loop: "" for _, loop in parts.values()}
    for own in reversed(words.values()):
        items |= dict(zip(own, _differences(list(own.values())), strict=True))
    return {name: (titles[code], items[loop]) for name, (code, loop) in parts.items()}


def _divided(texts: dict[str, str], division: re.Pattern[str], recipe: Recipe) -> Grid:
    """Headings of two parts. The items are the part with more to read, unless the recipe says."""
    parts = {
        name: (m[1].strip(), m[2].strip())
        for name in texts
        if (m := division.fullmatch(texts[name]))
    }
    both = [_crossed(parts), _crossed({name: (b, a) for name, (a, b) in parts.items()})]

    def likelihood(grid: Grid) -> tuple[bool, int]:
        questions, items = (
            [*dict.fromkeys(pair[side] for pair in grid.values())] for side in (0, 1)
        )
        chosen = bool(named([*_task_names(questions), *questions], recipe.label or ()))
        return chosen, len("".join(_differences(items))) - len("".join(_differences(questions)))

    return max(both, key=likelihood)


def _repeated(texts: dict[str, str]) -> Grid:
    """The same questions asked again and again, about items that the export doesn't show."""
    times = Counter(filter(None, texts.values()))
    again = {text: number for text, number in times.items() if number > 1}
    if len(again) < 2 or len(set(again.values())) > 1:
        return {}
    if len(again) > min(again.values()) and not all(text.endswith("?") for text in again):
        return {}  # more likely the same items, shown in two blocks
    return {name: (text, "") for name, text in texts.items() if text in again}


def _crossed(parts: Grid) -> Grid:
    """The columns of those questions that share at least two items with another question."""
    pairs = set(parts.values())
    asked = Counter(item for _, item in pairs)
    shared = Counter(question for question, item in pairs if asked[item] > 1)
    questions = {question for question, items in shared.items() if items > 1}
    return {
        name: pair for name, pair in parts.items() if pair[0] in questions and len(questions) > 1
    }


def _map_grid(grid: Grid) -> tuple[base.ColumnMap, dict[str, str]]:
    """Each item's columns and its text. An item is named after the first of its columns."""
    questions = list(dict.fromkeys(question for question, _ in grid.values()))
    tasks = dict(zip(questions, _task_names(questions), strict=True))
    times: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, int], str] = {}
    column_map: dict[str, dict[str, str]] = {}
    for name, (question, text) in grid.items():
        times[question, text] += 1
        item = first.setdefault((text, times[question, text]), name)
        column_map.setdefault(item, {})[tasks[question]] = name
    return column_map, {item: text for (text, _), item in first.items()}


def _task_names(questions: Sequence[str]) -> list[str]:
    """The questions' wording, or what differs in it where it is long."""
    if any(len(question) > LONGEST_QUOTE for question in questions):
        questions = [
            part or whole for part, whole in zip(_differences(questions), questions, strict=True)
        ]
    return distinct_names(["item", "text", *map(shorten, questions)])[2:]


def _shared_ends(texts: Iterable[str]) -> tuple[str, str]:
    """The whole words that all these texts start with, and those that they all end with."""
    words = [text.split() for text in texts]
    start = _shared_start(words)
    end = _shared_start([own[len(start) :][::-1] for own in words])
    return " ".join(start), " ".join(end[::-1])


def _shared_start(lists: list[list[str]]) -> list[str]:
    alike = takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))
    return [words[0] for words in alike]


def _differences(texts: Sequence[str]) -> list[str]:
    """Each text without the words that all of them start or end with."""
    start, end = _shared_ends(texts)
    return [" ".join(text.split()).removeprefix(start).removesuffix(end).strip() for text in texts]


def _with_unticked(rows: pd.DataFrame, ids: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Tick boxes, exported as a column each, as yes or no for those who ticked any of them."""
    boxes: dict[str, list[str]] = {}
    for name, own in ids.items():
        if "choiceId" in own and rows[name][~rows[name].isin(UNTICKED)].nunique() <= 1:
            boxes.setdefault(as_cell(own.get("ImportId")), []).append(name)
    for names in boxes.values():
        answers = rows[names].map(lambda cell: "no" if cell in UNTICKED else "yes")
        rows = rows.assign(**answers.where((rows[names] != "").any(axis=1), "", axis=0))
    return rows


def _warn_of_grid(column_map: base.ColumnMap, texts: dict[str, str], log: ImportLog) -> None:
    tasks = dict.fromkeys(task for own in column_map.values() for task in own)
    items = [text or item for item, text in texts.items()]
    log.warn(
        f"The survey is read as the questions {quoted(tasks, most=4)}, asked about the items "
        f"{quoted(items, most=2)}. If it is the other way round, name those items as the label "
        'columns. If each column is an item of its own, name "label".'
    )


def _item_texts(wording: dict[str, str], columns: Sequence[str], log: ImportLog) -> dict[str, str]:
    """A matrix question repeats its stem before each row: "How rude is this? - the post"."""
    parts = {name: wording.get(name, "").partition(" - ") for name in columns}
    stems = Counter(stem for stem, _, _ in parts.values())
    if len(stems) == 1 and all(row for _, _, row in parts.values()):
        return {name: row for name, (_, _, row) in parts.items()}
    if len(repeated := [stem for stem, times in stems.items() if times > 1]) > 1:
        log.warn(
            f"The columns under {quoted(repeated, most=3)} are read as items of one task. If these "
            "ask different things, name the columns of one question at a time."
        )
    return {name: wording.get(name, "") for name in columns}


def _in_words(answers: pd.DataFrame, wording: dict[str, str]) -> pd.DataFrame:
    """Rename columns from codes such as "Q7" to their wording."""
    worded = {name: text for name, text in wording.items() if text and text != name}
    taken = [*answers, "text"]
    titles = distinct_names([*taken, *worded.values()])[len(taken) :]
    return answers.rename(columns=dict(zip(worded, titles, strict=True)))
