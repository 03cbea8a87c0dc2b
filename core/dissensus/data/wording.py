"""Small pieces of English shared by findings, warnings and errors."""

import math
import re
from collections.abc import Iterable

LONGEST_QUOTE = 60
OPTIONS = re.compile(r" \(--[a-z][^()]*\)")


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 item`, `1,500 items`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(values: Iterable[object], *, most: int = 6, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 4 more`."""
    names = [str(value) for value in values]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted(values: Iterable[object], *, most: int = 6, last: str = "and") -> str:
    """A listing of users' own values, each in quotes."""
    return listing((f'"{shorten(str(value))}"' for value in values), most=most, last=last)


def shorten(text: str, length: int = LONGEST_QUOTE) -> str:
    """The text on one line, cut to a length."""
    line = " ".join(text.split()) if "\n" in text else text
    return line if len(line) <= length else line[: length - 1] + "…"


def without_options(message: str) -> str:
    """A message for a page: without the options that it names in brackets, as `(--text)`."""
    return OPTIONS.sub("", message)


def number(value: float, digits: int = 2) -> str:
    """A statistic, or the word for its absence."""
    return "undefined" if math.isnan(value) else f"{value:z.{digits}f}"


def p_value(p: float) -> str:
    """`p = 0.24`, `p = 0.004`, `p < 0.001`."""
    return "p < 0.001" if p < 0.001 else f"p = {number(p, 3 if p < 0.1 else 2)}"


def duration(seconds: float) -> str:
    """`40 seconds`, `12 minutes`, `2.5 hours`, `3 days`."""
    if seconds < 88:
        return count(5 * max(round(seconds / 5), 1), "second")
    if seconds < 90 * 60:
        return count(round(seconds / 60), "minute")
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.1f} hours"
    return count(round(seconds / 86_400), "day")
