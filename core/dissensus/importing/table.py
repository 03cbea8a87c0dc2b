"""A file as a grid of text, before any column has a meaning."""

import ast
import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import pandas as pd

from dissensus.data.errors import DissensusError


@dataclass(frozen=True)
class Table:
    """What a reader found in one file.

    Attributes:
        frame: every cell as text, "" where empty; column names are distinct.
        how: the format in a few words, such as "UTF-8 text, separated by commas".
        skipped: rows of the file that aren't in the frame, counted by reason.
        damage: a sentence for each kind of row that held data but couldn't be read.
        serial: tells this table from every other, for caches.
    """

    name: str
    frame: pd.DataFrame
    how: str
    skipped: dict[str, int] = field(default_factory=dict)
    damage: tuple[str, ...] = ()
    serial: int = field(default_factory=count().__next__, init=False, repr=False)

    @property
    def in_code_page(self) -> bool:
        """Whether it is text in an old encoding, which can only be guessed."""
        return " text, " in self.how and not self.how.startswith("UTF")

    def intact(self) -> pd.DataFrame:
        """The frame, where no row may be left out: one that couldn't be read is an error."""
        if self.damage:
            raise DissensusError(self.damage[0])
        return self.frame


def distinct_names(header: Iterable[str]) -> list[str]:
    """Column names made usable: `ID`, `ID (2)`, and `column 3` for a blank."""
    seen: Counter[str] = Counter()
    names = []
    for place, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {place}"
        seen[name] += 1
        while seen[name] > 1:
            name = f"{name} ({seen[name]})"
            seen[name] += 1
        names.append(name)
    return names


def as_cell(value: Any) -> str:
    """A value from JSON as a table's text. Lists and objects stay JSON."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Half an emoji, as left by a cut-off tweet, can't be stored.
    return text.replace("\r\n", "\n").encode(errors="replace").decode()


def structured(cell: str) -> Any:
    """The list or object written in a cell as JSON or Python, else None."""
    cell = cell.strip()
    if not cell.startswith(("[", "{", "(")):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = parse(cell)
            if isinstance(value, list | tuple | dict):
                return json.loads(json.dumps(value))
    return None
