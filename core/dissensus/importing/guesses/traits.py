"""Guessing which columns describe annotators, and which would identify them."""

import re
from collections.abc import Sequence

import pandas as pd

from dissensus.importing.guesses import contents
from dissensus.importing.names import COMMON_NAMES, words
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import each_distinct, is_number

TRAIT_WORD = re.compile(rf"\b({'|'.join(COMMON_NAMES['trait'])}|old)\b")
EMAIL = r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}"
IPV4 = r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}"
IPV6 = r"(?:[0-9A-Fa-f]{0,4}:){3,7}[0-9A-Fa-f]{0,4}|[0-9A-Fa-f:]*::[0-9A-Fa-f:]+"
FOLLOWS_ITEMS = "its groups have no item in common, so it may describe batches of items"
ADDRESS_HEADING = re.compile(r"(^| )(e ?mail( address)?|ip( ?address)?)$")


def why_not_traits(
    frame: pd.DataFrame, profiles: pd.DataFrame, recipe: Recipe, options: Sequence[str]
) -> dict[str, str]:
    """For each of the options that doesn't divide annotators into groups, the reason."""
    annotator = recipe.annotator or ""
    item = contents.key_of(frame, recipe.item) if recipe.item else None
    in_rows = [name for name in options if name not in profiles]
    personal = contents.annotator_columns(frame, annotator, in_rows)
    reasons = {}
    for name in options:
        listed = name in profiles
        if not listed and name not in personal:
            reasons[name] = "it differs between an annotator's rows"
            continue
        cells = profiles[name] if listed else frame[name]
        people = profiles.index.to_series() if listed else frame[annotator]
        values = cells if listed else cells.groupby(people).first()
        if values.nunique() < 2:
            reasons[name] = "it is the same for everybody"
        elif not _forms_groups(values):
            reasons[name] = "nearly every annotator has a value of their own"
        elif not listed and item is not None and contents.constancy(cells, item) == 1:
            reasons[name] = FOLLOWS_ITEMS
        elif recipe.pseudonym_key and _identifies(cells, people):
            reasons[name] = "it would identify people despite their pseudonyms"
    return reasons


def is_amount(values: pd.Series) -> bool:
    """Whether a trait holds numbers, or many different numbers and the odd "60+"."""
    filled = values.dropna()
    numbers = filled[each_distinct(filled, is_number).astype(bool)]
    mostly = numbers.nunique() >= 8 and len(numbers) >= 0.8 * len(filled)
    return mostly or 0 < len(numbers) == len(filled)


def _forms_groups(values: pd.Series) -> bool:
    """Whether values, one an annotator, sort people into groups rather than name them."""
    distinct, people = values.dropna().unique(), values.count()
    if len(distinct) == people and {"id", "name", "file"} & set(words(str(values.name)).split()):
        return False
    named_each = len(distinct) == people > 5 or len(distinct) > max(12, 0.8 * people)
    return is_amount(values) or not named_each


def _identifies(values: pd.Series, people: pd.Series) -> bool:
    """Whether a column would identify annotators. Usual traits, such as age, are exempt."""
    name = words(str(values.name))
    if TRAIT_WORD.search(name) or (people.nunique() < 3 and "name" not in name):
        return False
    return _reveals_annotators(values.reset_index(drop=True), people.reset_index(drop=True))


def looks_private(column: pd.Series) -> bool:
    """Whether a column seems to hold e-mail or IP addresses."""
    cells = contents.sample(column)
    if cells.empty:
        return False
    addresses = cells.str.fullmatch(f"(?:{EMAIL}|{IPV4}|{IPV6})").mean() >= 0.3
    return bool(addresses or ADDRESS_HEADING.search(words(str(column.name))))


def private_columns(frame: pd.DataFrame) -> set[str]:
    """The columns that seem to hold such addresses."""
    return {name for name, cells in frame.items() if looks_private(cells)}


def _reveals_annotators(column: pd.Series, annotators: pd.Series) -> bool:
    """Whether a column would lead back to people: it holds their ids, or a value for each one."""
    values, ids = column.dropna().drop_duplicates(), annotators.drop_duplicates()
    if values.str.lower().isin(ids.str.lower()).mean() >= 0.5:
        return True
    pairs = pd.DataFrame({"value": column, "annotator": annotators}).dropna().drop_duplicates()
    return len(pairs) == len(values) == pairs["annotator"].nunique()


def divide_extras(
    rows: pd.DataFrame, item: pd.Series, recipe: Recipe, extras: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The extra columns to store with items, and with annotations. Personal ones are dropped."""
    if recipe.pseudonym_key and recipe.annotator:
        extras = [c for c in extras if not _reveals_annotators(rows[c], rows[recipe.annotator])]
    of_item = [c for c in extras if rows[c].groupby(item).nunique(dropna=False).max() == 1]
    if not recipe.annotator:
        return of_item, []
    rest = [c for c in extras if c not in of_item]
    personal = contents.annotator_columns(rows, recipe.annotator, rest)
    # Beside a pseudonym, a timestamp or an assignment's id would lead back to the person.
    most = contents.MOST_GUESSED_LABELS if recipe.pseudonym_key else len(rows)
    return of_item, [c for c in rest if c not in personal and rows[c].nunique() <= most]
