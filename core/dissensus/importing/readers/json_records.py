"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import json5
import numpy as np
import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.limits import DEEPEST_JSON, check_cells, check_rows
from dissensus.importing.names import named_as
from dissensus.importing.readers.table import Table, distinct_names, table_from_rows
from dissensus.importing.values import as_cell

LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
SPACE = re.compile(r"\s*")
MOST_FIELDS_TO_SPREAD = 40
LONGEST_HAND_EDITED = 500_000  # json5 reads trailing commas and comments, but slowly
KEY = "key"


def read_json(name: str, text: str, header: bool | None = None) -> Table:
    """A row for each record: the entries of a list, the values of an object, or the lines.

    Nested objects become dotted columns. Lists, and objects keyed by annotator, stay JSON text.
    """
    _check_depth(name, text)
    documents, repeated_keys = _parse(name, text)
    records = _records(documents[0]) if len(documents) == 1 else documents
    how = "JSON" if len(documents) == 1 else "JSON Lines"
    check_rows(len(records), name)
    if records and all(isinstance(record, list) for record in records):
        rows = ([as_cell(cell) for cell in row] for row in records)
        return table_from_rows(name, rows, how, header)
    if not any(records) or not all(isinstance(record, dict) for record in records):
        raise DissensusError(f"{name} should hold a JSON object for each row, and doesn't.")
    check_cells(len(records) * len({key for record in records for key in record}), name)
    names, columns = zip(*_spread(records), strict=True)
    frame = pd.DataFrame(dict(zip(distinct_names(map(as_cell, names)), columns, strict=True)))
    damage = f"{name} repeats the key {quoted(repeated_keys)} in an object; only the last is read."
    return Table(name, frame.astype("str"), how, damage=(damage,) if repeated_keys else ())


def _check_depth(name: str, text: str) -> None:
    outside = re.sub(r"[^\[\]{}]+", "", STRING.sub("", text))
    opens = np.isin(np.frombuffer(outside.encode(), np.uint8), list(b"[{"))
    if np.where(opens, 1, -1).cumsum(dtype=np.int32).max(initial=0) > DEEPEST_JSON:
        raise DissensusError(f"{name} nests deeper than the limit, {DEEPEST_JSON} levels.")


def _parse(name: str, text: str) -> tuple[list[Any], list[str]]:
    repeated: Counter[str] = Counter()

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            repeated.update(Counter(key for key, _ in pairs) - Counter(list(fields)))
        return fields

    hooks: dict[str, Any] = {  # numbers stay as they were written
        "object_pairs_hook": as_object,
        "parse_float": str,
        "parse_int": lambda digits, base=10: digits,
        "parse_constant": lambda _: None,
        "strict": False,
    }
    decoder = json.JSONDecoder(**hooks)
    documents, place = [], 0
    try:
        while (gap := SPACE.match(text, place)) and gap.end() < len(text):
            document, place = decoder.raw_decode(text, gap.end())
            documents.append(document)
    except json.JSONDecodeError as error:
        if len(text) <= LONGEST_HAND_EDITED:
            with suppress(ValueError, RecursionError):
                repeated.clear()
                return [json5.loads(text, **hooks)], list(repeated)
        raise DissensusError(
            f"{name} is not valid JSON at line {error.lineno:,}, column {error.colno:,}: "
            f"{error.msg}."
        ) from error
    return documents, list(repeated)


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    values = list(document.values())
    if values and all(isinstance(value, dict) for value in values):
        numbered = {"0", "1"} <= set(values[0]) and not set(document) & {"0", "1"}
        if numbered and all(value.keys() == values[0].keys() for value in values):  # from pandas
            return [{name: document[name].get(row) for name in document} for row in values[0]]
        return [{KEY: key} | record for key, record in document.items()]
    if {"columns", "data"} <= set(document) and isinstance(document["data"], list):
        return [document["columns"], *document["data"]]
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    tables = [value for value in lists if value and isinstance(value[0], dict)]
    return tables[0] if len(tables) == 1 and "text" not in document else [document]


def _spread(records: list[dict[str, Any]], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for key in dict.fromkeys(key for record in records for key in record):
        values = [record.get(key) for record in records]
        objects = [value if isinstance(value, dict) else {} for value in values]
        fields = {field for nested in objects for field in nested}
        only_objects = all(value is None or isinstance(value, dict) for value in values)
        few_fields = 0 < len(fields) <= MOST_FIELDS_TO_SPREAD
        if only_objects and few_fields and not named_as("label", [key]):
            yield from _spread(objects, f"{prefix}{key}.")
        else:
            yield prefix + key, [as_cell(value) for value in values]
