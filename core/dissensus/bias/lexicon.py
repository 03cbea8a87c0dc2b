"""The terms to look for and the words that define warmth and competence: built in or read."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain

import numpy as np
import pandas as pd

from dissensus.data import DissensusError, unknown
from dissensus.data.dataset import DIMENSIONS
from dissensus.data.wording import quoted
from dissensus.data.words import words_of
from dissensus.importing.names import named
from dissensus.importing.readers.text import decode
from dissensus.importing.side_tables import read_table
from dissensus.importing.source import File, load
from dissensus.importing.values import is_number, to_number

MOST_TERMS, MOST_WORDS = 2_000, 5_000
HEADINGS = [(word,) for word in ("term", "terms", "word", "words", "group", "token", "identity")]
ALSO_TERMS = ("group", "identity")
# Published dictionaries often split each dimension into two facets.
FACETS = dict.fromkeys(["warmth", "sociability", "morality"], "warmth") | dict.fromkeys(
    ["competence", "ability", "agency", "assertiveness"], "competence"
)
SIGNS = {
    "high": 1, "positive": 1, "+": 1, "low": -1, "negative": -1, "-": -1, "neutral": 0, "na": 0,
}  # fmt: skip


@dataclass(frozen=True)
class Poles:
    """The words at each end of a dimension. The low end may be empty."""

    high: tuple[str, ...]
    low: tuple[str, ...]


Dictionaries = dict[str, Poles]

PROVENANCE = "The built-in terms and dictionaries are model-written, and in English."
_BUILT_IN = tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text(encoding="utf-8"))
TERMS: tuple[str, ...] = tuple(_BUILT_IN["terms"])
ADJECTIVES = frozenset(_BUILT_IN["adjectives"])
DICTIONARIES = {
    d: Poles(tuple(_BUILT_IN[d]["high"]), tuple(_BUILT_IN[d]["low"])) for d in DIMENSIONS
}


def read_terms(file: File) -> tuple[str, ...]:
    """Terms from a text file, one a line or between commas; or from a table's `term` column."""
    source = load(file)
    plain = source.name.lower().endswith((".txt", ".csv", ".tsv"))
    lines = decode(source)[0].splitlines() if plain else []
    rows = [
        line.replace("\t", ",").replace(";", ",").split(",")
        for line in lines
        if line.strip() and not line.strip().startswith("#")
    ]
    headed = len(rows) > 1 and any(map(_is_heading, rows[0]))
    if not plain or (headed and len(rows[0]) > 1):
        table = read_table(source)
        column = max(table, key=lambda name: words_of(name)[-1:] in HEADINGS)
        terms = table[column].dropna().tolist()
    else:
        terms = list(chain.from_iterable(rows[1:] if headed else rows))
    distinct = {
        words_of(term): " ".join(term.strip(' "').split())
        for term in reversed(terms)
        if not is_number(term.strip())
    }
    distinct.pop((), None)
    if not 0 < len(distinct) <= MOST_TERMS:
        raise DissensusError(
            f"{source.name} holds {len(distinct):,} terms, and 1 to {MOST_TERMS:,} are needed."
        )
    return tuple(reversed(distinct.values()))


def _is_heading(cell: str) -> bool:
    """`term` or `identity_term`; but "ethnic group" may well be a term itself."""
    words = words_of(cell)
    return words[-1:] in HEADINGS and (" " not in cell.strip() or words[-1] not in ALSO_TERMS)


def read_dictionaries(file: File) -> Dictionaries:
    """A table of `word`, `dimension` and optionally `direction`; or of a signed number for each."""
    source = load(file)
    table = read_table(source)
    word = named(table, ("word", "words", "term", "token"))
    dimension = named(table, ("dimension", "dictionary", "category"))
    if word and dimension:
        direction = [table[column] for column in named(table, ("direction", "dir", "pole", "sign"))]
        facets = table[dimension[0]].str.casefold().map(FACETS)
        signs = direction[0].map(_sign) if direction else pd.Series(1, table.index)
        columns = {name: signs.where(facets == name) for name in DIMENSIONS}
    elif word and all(named(table, [name]) for name in DIMENSIONS):
        columns = {name: table[named(table, [name])[0]].map(_sign) for name in DIMENSIONS}
    else:
        raise DissensusError(
            f"{source.name} needs the columns word, dimension and direction; or word, warmth and "
            f"competence. It has {quoted(table.columns)}."
        )
    if all((sign > 0).all() for sign in columns.values()):
        raise DissensusError(
            f"In {source.name}, every word is high on both dimensions. Centre the ratings, so that "
            "low ones are negative."
        )
    words, found = table[word[0]], {}
    for name, sign in columns.items():
        high, low = (tuple(words[side].dropna().unique()) for side in (sign > 0, sign < 0))
        found[name] = Poles(high, low)
        if not high or sign.abs().sum() > MOST_WORDS:
            raise DissensusError(f"{source.name} needs 1 to {MOST_WORDS:,} words for high {name}.")
    return found


def _sign(cell: object) -> int:
    text = "0" if pd.isna(cell) else str(cell).casefold()
    if is_number(text):
        return int(np.sign(to_number(text)))
    if text not in SIGNS:
        raise unknown("direction", text, SIGNS, where="a dictionary")
    return SIGNS[text]
