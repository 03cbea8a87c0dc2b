"""What a column's values say about it, whatever it is called, and which mean "no answer"."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from dissensus.importing.names import SOURCE, named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import is_number, plain

NEARLY_ALL = 0.9
MOST_GUESSED_LABELS = 12
SAMPLE = 2_000
PROSE = r"[^\s0-9]{2} +[^\s0-9]|[぀-鿿]{4}"
TIMESTAMP = r"\d:\d\d:"
# Never a real value, in any column but a text.
PLATFORM_CODES = {"data_expired", "consent_revoked", "nan", "null", "#n/a", "<na>", "{}", "[]"}
# Missing as a label or a trait, but possible as an id.
BLANKS = {"n/a", "na", "-", "--", ".", "?", "*"}
# Survey tools' codes for a skipped question, where no other number is negative.
SKIPPED = {"-99", "-999", "-9999"}
BOOLEANS = {"true", "false"}
REGION = re.compile(r"region|continent|country|market|server", re.IGNORECASE)


def key_of(frame: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """A number for each distinct combination of these columns."""
    return frame.groupby(list(columns), dropna=False, sort=False).ngroup()


def constancy(values: pd.Series, key: pd.Series) -> float:
    """Among keys with several rows, the share whose rows have one value; NaN without any."""
    by_key = values.groupby(key, sort=False)
    return float((by_key.nunique()[by_key.count() > 1] == 1).mean())


def _constant_within(values: pd.Series, key: pd.Series) -> bool:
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
        if _constant_within(frame[name], people)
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


def prose_columns(frame: pd.DataFrame, columns: Iterable[str], share: float = 0.4) -> list[str]:
    """The columns in which a share of the cells read like posts, the most varied first."""

    def reads_like_posts(cells: pd.Series) -> bool:
        prose = cells.str.contains(PROSE) & ~cells.str.contains(TIMESTAMP)
        varied = cells.nunique() > MOST_GUESSED_LABELS and cells.str.len().mean() > 30 * share
        return len(cells) > 0 and prose.mean() > share and (varied or cells.str.len().mean() > 40)

    found = [column for column in columns if reads_like_posts(sample(frame[column]))]
    return sorted(found, key=lambda column: -frame[column].nunique())


def missing_codes(column: pd.Series, *, is_id: bool = False) -> list[str]:
    """The values in a column that stand for "no answer".

    `None` is one only among numbers, since elsewhere it names a class. `NA` is not one where it
    could be North America or Namibia: in a column about places, or among other short codes.
    """
    distinct = pd.Series(column.dropna().unique(), dtype="str")
    lower = distinct.str.lower()
    missing = set(distinct[lower.isin(PLATFORM_CODES if is_id else PLATFORM_CODES | BLANKS)])
    nones = set(distinct[lower == "none"])
    negative = set() if is_id else set(distinct[distinct.str.match("-[0-9]")])
    if SKIPPED.issuperset(map(plain, negative)):
        missing |= negative
    if not missing and not nones:
        return []
    rest = set(distinct) - missing - nones
    if is_id or not rest:
        return sorted(missing)
    if all(is_number(value) or value.casefold() in BOOLEANS for value in rest):
        missing |= nones
    elif REGION.search(str(column.name)) or all(re.fullmatch("[A-Z]{2,5}", v) for v in rest):
        missing.discard("NA")
    return sorted(missing)


def without_codes(frame: pd.DataFrame, recipe: Recipe) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The frame with missing-value codes as NaN, and the codes: the recipe's, else detected."""
    ids = {*recipe.columns_for(["item", "annotator"]), *named_as("annotator", frame), SOURCE}
    texts = recipe.columns_for(["text", "context"])
    chosen = {name.casefold(): list(codes) for name, codes in recipe.missing.items()}
    frame, missing = frame.copy(), {}
    for name, cells in frame.items():
        if name.casefold() in chosen:
            missing[name] = chosen[name.casefold()]
        elif name not in texts and (codes := missing_codes(cells, is_id=name in ids)):
            missing[name] = codes
        if name in missing:
            frame[name] = cells.mask(cells.isin(missing[name]))
    return frame, missing
