"""Keeping what identifies people out of a dataset."""

import hmac
import re
import secrets

import pandas as pd

from dissensus.importing.names import words
from dissensus.importing.shapes import sample
from dissensus.importing.values import each_distinct

EMAIL = r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}"
IPV4 = r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}"
IPV6 = r"(?:[0-9A-Fa-f]{0,4}:){3,7}[0-9A-Fa-f]{0,4}|[0-9A-Fa-f:]*::[0-9A-Fa-f:]+"
NAMED_SO = re.compile(r"(^| )(e ?mail( address)?|ip( ?address)?)$")


def looks_private(column: pd.Series) -> bool:
    """Whether a column seems to hold e-mail or IP addresses."""
    cells = sample(column)
    if cells.empty:
        return False
    addresses = cells.str.fullmatch(f"(?:{EMAIL}|{IPV4}|{IPV6})").mean() >= 0.3
    return bool(addresses or NAMED_SO.search(words(str(column.name))))


def private_columns(frame: pd.DataFrame) -> set[str]:
    """The columns that seem to hold such addresses."""
    return {name for name, cells in frame.items() if looks_private(cells)}


def names_annotators(column: pd.Series, annotators: pd.Series) -> bool:
    """Whether a column would lead back to people: it holds their ids, or a value for each one."""
    values, ids = column.dropna().drop_duplicates(), annotators.drop_duplicates()
    if values.str.lower().isin(ids.str.lower()).mean() >= 0.5:
        return True
    pairs = pd.DataFrame({"value": column, "annotator": annotators}).dropna().drop_duplicates()
    return len(pairs) == len(values) == pairs["annotator"].nunique()


def new_key() -> str:
    """A secret for pseudonyms. Without it, nobody can tell which id became which."""
    return secrets.token_hex(16)


def pseudonyms(ids: pd.Series, key: str) -> pd.Series:
    """A pseudonym for each id, the same in every import that uses this key."""

    def pseudonym(name: str) -> str:
        return "p-" + hmac.digest(key.encode(), name.encode(), "sha256").hex()[:10]

    return each_distinct(ids, pseudonym).astype("str")
