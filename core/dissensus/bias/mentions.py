"""Where posts mention a term: whole words in any case, with plurals and phrases."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from dissensus.bias.lexicon import ADJECTIVES
from dissensus.data.words import WORD, folded, words_of

PUNCTUATION = set(".,;:!?")
IRREGULAR = {"person": "people", "child": "children", "wife": "wives"}
TO_PLURAL = [
    *((f"{one}$", many) for one, many in IRREGULAR.items()),
    (r"(?<!ger)(?<!hu)(?<!ro)man$", "men"),
    (r"(?<=[^aeiou])y$", "ies"),
    (r"(?:(?<=[sxz])|(?<=[cs]h))$", "es"),
    (r"$", "s"),
]
TO_SINGULAR = [
    *((f"{many}$", one) for one, many in IRREGULAR.items()),
    (r"men$", "man"),
    (r"(?<=..[^aeiou])ies$", "y"),
    (r"(?<=ss|sh|ch)es$", ""),
    (r"(?<=..[^s])s$", ""),
]


class Mention(NamedTuple):
    """A term in a text, from one character to another."""

    term: str
    start: int
    end: int
    plural: bool


class Matcher:
    """Finds terms. One inside a longer one counts too: "African" in "African American"."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._by_first_word = defaultdict(list)
        for term in dict.fromkeys(terms):
            if single := words_of(singular_of(term)):
                plurals = words_of(plural_of(term)), (*single[:-1], single[-1] + "s")
                singulars = ("".join(single),), single
                is_plural = dict.fromkeys(plurals, True) | dict.fromkeys(singulars, False)
                for words, plural in is_plural.items():
                    self._by_first_word[words[0]].append((words, term, plural))

    def find(self, text: str) -> Iterator[Mention]:
        """Every mention, in order. A phrase doesn't run across punctuation other than a hyphen."""
        found = list(WORD.finditer(text))
        said = tuple(folded(word[0]) for word in found)
        for place, first in enumerate(said):
            for words, term, plural in self._by_first_word.get(first, ()):
                if said[place : place + len(words)] == words:
                    start, end = found[place].start(), found[place + len(words) - 1].end()
                    if (PUNCTUATION - set(term)).isdisjoint(text[start:end]):
                        yield Mention(term, start, end, plural)


def find_mentions(texts: pd.Series, terms: Iterable[str]) -> pd.DataFrame:
    """A row for each `item` and each `term` that its text mentions."""
    matcher = Matcher(terms)
    rows = [(item, m.term) for item, text in texts.dropna().items() for m in matcher.find(text)]
    return pd.DataFrame(list(dict.fromkeys(rows)), columns=["item", "term"], dtype="str")


def is_adjective(term: str) -> bool:
    """Whether a term is an adjective, as far as a list and a few endings can tell."""
    return term.lower() in ADJECTIVES or term.lower().endswith(("ish", "ese", "ed", "less", "ous"))


def singular_of(term: str) -> str:
    """A term's singular, which is the term itself unless it looks plural."""
    return term if is_adjective(term) or term.isupper() else _changed(term, TO_SINGULAR)


def plural_of(term: str) -> str:
    """A term's plural, which is the term itself if it looks plural already."""
    return _changed(term, TO_PLURAL) if singular_of(term) == term else term


def people_called(term: str) -> str:
    """The people that a term names: "nurses", or "gay people"."""
    return f"{term} people" if is_adjective(term) else plural_of(term)


def _changed(term: str, rules: list[tuple[str, str]]) -> str:
    for ending, other in rules:
        if found := re.search(ending, term, re.IGNORECASE):
            return term[: found.start()] + other
    return term
