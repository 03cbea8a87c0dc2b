"""The values that stand for "no answer"."""

import re

import pandas as pd

from dissensus.importing.names import SOURCE, named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import is_number, plain

# Never a real value, in any column but a text.
PLATFORM_CODES = {"data_expired", "consent_revoked", "nan", "null", "#n/a", "<na>", "{}", "[]"}
# Missing as a label or a trait, but possible as an id.
BLANKS = {"n/a", "na", "-", "--", ".", "?", "*"}
# Survey tools' codes for a skipped question, where no other number is negative.
SKIPPED = {"-99", "-999", "-9999"}
BOOLEANS = {"true", "false"}
REGION = re.compile(r"region|continent|country|market|server", re.IGNORECASE)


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
    """The frame with NaN for each column's codes, and those codes: the recipe's, else detected."""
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
