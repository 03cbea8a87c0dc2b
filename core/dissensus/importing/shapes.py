"""What a column's values say about its role, whatever it is called."""

from collections.abc import Iterable, Sequence

import pandas as pd

from dissensus.importing.names import named_as

NEARLY_ALL = 0.9
MOST_GUESSED_LABELS = 12
SAMPLE = 2_000
PROSE = r"[^\s0-9]{2} +[^\s0-9]|[぀-鿿]{4}"
TIMESTAMP = r"\d:\d\d:"


def key_of(frame: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """A number for each distinct combination of these columns."""
    return frame.groupby(list(columns), dropna=False, sort=False).ngroup()


def constancy(values: pd.Series, key: pd.Series) -> float:
    """The share of keys that have a single value, among those with several; NaN if none has."""
    by_key = values.groupby(key, sort=False)
    return float((by_key.nunique()[by_key.count() > 1] == 1).mean())


def follows(values: pd.Series, key: pd.Series) -> bool:
    """Whether values are constant for nearly every key, and not just because most are the same."""
    observed = constancy(values, key)
    if not 0.75 <= observed < 1:
        return observed == 1
    by_chance = constancy(values.sample(frac=1, random_state=0).set_axis(values.index), key)
    return observed - by_chance >= 0.75 * (1 - by_chance) > 0


def annotator_columns(frame: pd.DataFrame, annotator: str, columns: Iterable[str]) -> list[str]:
    """The columns that describe the annotator. One named like a trait may be less consistent."""
    people = frame[annotator]
    return [
        name
        for name in columns
        if follows(frame[name], people)
        or (named_as("trait", [name]) and not constancy(frame[name], people) < 0.5)
    ]


def has_repeats(column: pd.Series) -> bool:
    """Whether some value occurs twice."""
    return bool(column.dropna().duplicated().any())


def sample(column: pd.Series) -> pd.Series:
    """Enough of a column's filled cells to judge it by."""
    cells = column.iloc[:: len(column) // (10 * SAMPLE) + 1].dropna()
    cells = cells[cells != ""]
    return cells.iloc[:: len(cells) // SAMPLE + 1]


def wordy(frame: pd.DataFrame, columns: Iterable[str], share: float = 0.4) -> list[str]:
    """The columns in which a share of the cells read like posts, the most varied first."""

    def reads_like_posts(cells: pd.Series) -> bool:
        prose = cells.str.contains(PROSE) & ~cells.str.contains(TIMESTAMP)
        varied = cells.nunique() > MOST_GUESSED_LABELS and cells.str.len().mean() > 30 * share
        return len(cells) > 0 and prose.mean() > share and (varied or cells.str.len().mean() > 40)

    found = [column for column in columns if reads_like_posts(sample(frame[column]))]
    return sorted(found, key=lambda column: -frame[column].nunique())
