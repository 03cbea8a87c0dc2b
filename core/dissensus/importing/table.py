"""A file as a grid of text, before any column has a meaning."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Table:
    """What a reader found in one file.

    Attributes:
        frame: every cell as text, "" where empty; column names are distinct.
        how: the format in a few words, such as "UTF-8 text, separated by commas".
        skipped: rows of the file that aren't in the frame, counted by reason.
        damage: a sentence for each kind of row that held data but couldn't be read.
    """

    name: str
    frame: pd.DataFrame
    how: str
    skipped: dict[str, int] = field(default_factory=dict)
    damage: tuple[str, ...] = ()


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
