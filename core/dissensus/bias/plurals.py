"""English singulars and plurals of terms. Only the last word of a phrase changes."""

import re

from dissensus.bias.lexicon import ADJECTIVES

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


def is_adjective(term: str) -> bool:
    """As far as a list and a few endings can tell."""
    return term.lower() in ADJECTIVES or term.lower().endswith(("ish", "ese", "ed", "less", "ous"))


def singular_of(term: str) -> str:
    """The term itself, unless it looks plural."""
    return term if is_adjective(term) or term.isupper() else _changed(term, TO_SINGULAR)


def plural_of(term: str) -> str:
    """The term itself, if it looks plural already."""
    return _changed(term, TO_PLURAL) if singular_of(term) == term else term


def people_called(term: str) -> str:
    """`nurses`, `gay people`."""
    return f"{term} people" if is_adjective(term) else plural_of(term)


def _changed(term: str, rules: list[tuple[str, str]]) -> str:
    for ending, other in rules:
        if found := re.search(ending, term, re.IGNORECASE):
            return term[: found.start()] + other
    return term
