"""Folding families of 0/1 columns back into the one column that they came from."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

ON, OFF = {"1", "1.0", "1,0", "true", "yes"}, {"0", "0.0", "0,0", "false", "no"}
SEVERAL = " + "
MOSTLY = 0.8
SEAM = re.compile(r"(?<=\w)[._: =-](?=.)")


def is_flag(column: pd.Series) -> bool:
    """Whether a column holds only ones and zeros, however they are spelled."""
    values = column.dropna().unique()
    return 0 < len(values) <= 6 and {value.casefold() for value in values} <= ON | OFF


def ticks(frame: pd.DataFrame) -> pd.DataFrame:
    """Which cells of some flag columns are on."""
    return frame.apply(lambda column: column.str.lower().isin(ON))


def folded(ticked: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """The name of each row's ticked column; several are joined, and none is missing."""
    patterns, rows = np.unique(ticked.to_numpy(), axis=0, return_inverse=True)
    chosen = [SEVERAL.join(np.array(names)[pattern]) or None for pattern in patterns]
    return pd.Series(np.array(chosen, dtype=object)[rows], index=ticked.index, dtype="str")


def fold_families(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The frame with a column for each one-hot family, and each family's members.

    A family is the flag columns that share a prefix, such as `race_`, and of which most rows
    tick exactly one. The shortest prefix that works is taken.
    """
    flags = [column for column in frame if SEAM.search(column) and is_flag(frame[column])]
    prefixes = {column[: seam.end()] for column in flags for seam in SEAM.finditer(column)}
    families: dict[str, list[str]] = {}
    for prefix in sorted(prefixes, key=lambda prefix: (len(prefix), prefix)):
        members = [column for column in flags if column.startswith(prefix)]
        if len(members) < 2:
            continue
        ticked = ticks(frame[members])
        if (ticked.sum(axis=1)[frame[members].notna().any(axis=1)] == 1).mean() >= MOSTLY:
            prefix = max((p for p in prefixes if all(c.startswith(p) for c in members)), key=len)
            name = prefix[:-1] if prefix[:-1] not in frame else f"{prefix[:-1]} (one-hot)"
            options = [column.removeprefix(prefix).strip() for column in members]
            frame = frame.assign(**{name: folded(ticked, options)})
            families[name] = members
            flags = [column for column in flags if column not in members]
    return frame, families
