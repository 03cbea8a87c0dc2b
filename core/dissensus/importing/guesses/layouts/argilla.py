"""Argilla's records, in each of the shapes that versions 1 and 2 export.

| Export                              | A question's answers are in                         |
|-------------------------------------|-----------------------------------------------------|
| 2: `to_json`, `to_disk`             | `responses.Q`: a list of `value` and `user_id`      |
| 2: flattened, or on the Hub         | `Q.responses`, `.users` and `.status`: three lists  |
| 1: `format_as("datasets")`, the Hub | `Q`: a list of `user_id`, `value` and `status`      |
| 1: the same, in early releases      | `Q.user_id`, `Q.value` and `Q.status`: three lists  |
| 1: records as dictionaries          | `responses`: a list of `user_id`, `values`, `status` |
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import pandas as pd

from dissensus.importing.guesses.layouts import base, exports
from dissensus.importing.log import ImportLog
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

# The endings of three parallel lists: values, users and statuses.
PARALLEL = (
    (".responses", ".responses.users", ".responses.status"),
    (".value", ".user_id", ".status"),
)
SUGGESTION = re.compile(r"suggestions(\.[^.]+(\.value)?)?|.+[.-]suggestion")
UNUSED = re.compile(
    r"(suggestions|vectors|responses)(\..+)?|.+[.-]suggestion([.-].+)?|status|(inserted|updated)_at"
)
LEFT_OUT = {"draft": "a draft", "discarded": "discarded"}
# A quoted string, or else a gap between two entries that lacks its comma.
STRING_OR_GAP = re.compile(
    r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(?<=[\w.'"}\]])\s+(?=[\w'"{\[-])"""
)
# The question, and an object of `user_id`, `value` and `status`.
Answer = tuple[str, dict[str, Any]]


def fit_argilla(table: Table, recipe: Recipe) -> base.Fit:
    frame = table.frame
    own = (
        any(name.endswith(".responses.users") for name in frame)
        or {"fields", "responses"} <= base.sections(frame)
        or "external_id" in frame
        or any(name.endswith("-suggestion") for name in frame)
    )
    return base.Fit.SIGNATURE if own and _answer_columns(_spread(frame)) else base.Fit.NO


def reshape_argilla(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """A row for each record, with its fields, its responses and perhaps suggestions."""
    frame = _spread(table.frame)
    columns = _answer_columns(frame)
    answers = [list(_answers(row)) for row in frame[columns].to_dict("records")]
    if not any(answer.get("status") for each in answers for _, answer in each):
        log.warn(
            "This export doesn't say which answers were drafts or were discarded, so all count. "
            "One made with flatten=True does."
        )
    items = frame[[c for c in frame if c not in columns and not UNUSED.fullmatch(c)]]
    short = {name: name.removeprefix("fields.") for name in items}
    items = items.rename(columns={old: new for old, new in short.items() if new not in items})
    item = exports.first_id(items, "id", "external_id", "_server_id")
    long = exports.unpack_responses(table.name, items, list(map(_responses, answers)), log, item)
    suggestions = frame[list(filter(SUGGESTION.fullmatch, frame))]
    log.record(
        "dropped",
        "a suggestion, not a person's label",
        (~suggestions.isin(["", "[]", "{}"])).sum().sum(),
    )
    return long


def _spread(frame: pd.DataFrame) -> pd.DataFrame:
    parallel = [name for name in frame if _has_keys(frame[name], "{", "user_id", "value")]
    return exports.spread(frame, "fields", "responses", "suggestions", "metadata", *parallel)


def _has_keys(cells: pd.Series, start: str, *keys: str) -> bool:
    """Whether some cell starts this way and has all these keys, in JSON's quotes or Python's."""
    cells = cells[cells.str.startswith(start)]
    return all(cells.str.contains(f"""["']{key}["']:""").any() for key in keys)


def _answer_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that hold answers, or say who gave them."""
    columns = []
    for name in frame:
        status = () if name.startswith("responses") else ("status",)
        if _has_keys(frame[name], "[", "user_id", "value", *status):
            columns.append(name)
        for values, users, statuses in PARALLEL:
            question = name.removesuffix(values)
            paired = name.endswith(values) and question + users in frame
            if paired and frame[name].str.startswith("[").any():
                columns += [c for c in (name, question + users, question + statuses) if c in frame]
    return list(dict.fromkeys(columns))


def _answers(row: dict[str, str]) -> Iterator[Answer]:
    lists = {name: _as_list(cell) for name, cell in row.items()}
    for name, entries in lists.items():
        for values, *others in PARALLEL:
            question = name.removesuffix(values)
            if name.endswith(values) and question + others[0] in lists:
                parts = zip_longest(entries, *(lists.get(question + end, []) for end in others))
                for value, user, status in parts:
                    yield question, {"value": value, "user_id": user, "status": status}
        for entry in exports.objects(entries):
            if isinstance(entry.get("values"), dict):
                for question, answer in entry["values"].items():
                    yield question, entry | {"value": exports.inside(answer, "value")}
            elif "user_id" in entry:
                yield name.removeprefix("responses."), entry


def _as_list(cell: str) -> list[Any]:
    """A list in JSON, or as pandas writes a NumPy array to CSV: with no commas between entries."""
    for_python = re.sub(r"array\((\[.*?\]),\s*dtype=\w+\)", r"\1", cell, flags=re.DOTALL)
    for_python = STRING_OR_GAP.sub(lambda found: found[1] or ", ", for_python)
    value = structured(for_python)
    return value if isinstance(value, list) else []


def _responses(answers: list[Answer]) -> list[exports.Response]:
    """A record's answers, gathered by who gave them."""
    responses: dict[tuple[str, str, int], exports.Response] = {}
    times: Counter[tuple[str, str]] = Counter()
    for question, answer in answers:
        user, status = as_cell(answer.get("user_id")), as_cell(answer.get("status"))
        times[user, question] += 1  # several answers may lack a user
        response = responses.setdefault(
            (user, status, times[user, question]),
            exports.Response(user, left_out=LEFT_OUT.get(status, "")),
        )
        response.answers[question] = answer.get("value")
    return list(responses.values())
