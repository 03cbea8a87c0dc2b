"""`Finding`: what an analysis found, as a record. Its sentence is only a view of that record."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from string import Formatter
from typing import Any, Literal

from dissensus.data.wording import count, listing, number, p_value, quoted

Verdict = Literal["found", "not found", "untested", "described"]
RANGE_IN_BRACKETS = re.compile(r" \((?:likely )?(\{low:[^}]*\}) to (\{high:[^}]*\})\)")


@dataclass(frozen=True)
class Finding:
    """One thing that an analysis found. Pages, the command and the report all print its `str`.

    Attributes:
        kind: what it is about, such as "representation gap".
        wording: a format string over the fields below and the figures. It never holds a result or
            a user's text itself, so the record is all that `publish/` needs to look at.
        verdict: whether a test found the effect, didn't or couldn't be made; or there is no test.
        trait, groups: the groups of annotators whose names or figures it gives, and their trait.
        annotator: the one annotator whom it names, if any.
        figures: its numbers, and any labels, terms or runs that they are about.
        interval: of its main figure, at 95%. The wording calls its ends `low` and `high`.
            A range in brackets is left out of the sentence if both ends would read the same.
        rests_on: the annotators behind its figures; None for all who are in view.
        items: the items behind it.
        task: the task that it is about, where a dataset has several. The sentence opens with it.

    Example:
        >>> wording = "{groups[0]:quoted} is overruled on {times:count item}."
        >>> str(Finding("overruled group", wording, groups=["young"], figures={"times": 1200}))
        '"young" is overruled on 1,200 items.'
    """

    kind: str
    wording: str
    _: KW_ONLY
    verdict: Verdict = "described"
    trait: str | None = None
    groups: Sequence[str] = ()
    annotator: str | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    interval: tuple[float, float] | None = None
    rests_on: Sequence[str] | None = None
    items: Sequence[str] = ()
    task: str | None = None

    def on_task(self, task: str | None) -> "Finding":
        """The same finding, naming this task; or naming none."""
        return replace(self, task=task)

    def __str__(self) -> str:
        low, high = self.interval or (None, None)
        fields = {"trait": self.trait, "groups": self.groups, "annotator": self.annotator}
        write = partial(_Wording().format, **fields, low=low, high=high, **self.figures)

        def unless_a_point(found: re.Match[str]) -> str:
            return "" if write(found[1]) == write(found[2]) else found[0]

        sentence = write(RANGE_IN_BRACKETS.sub(unless_a_point, self.wording))
        return sentence if self.task is None else f"Task {quoted([self.task])}: {sentence}"


Sentence = Finding | str


def paragraph(*sentences: Sentence | None) -> str:
    """Findings and notes one after another, without those that are absent."""
    return " ".join(str(sentence) for sentence in sentences if sentence)


class _Wording(Formatter):
    """Python's formats, and `quoted`, `either`, `listed`, `count NOUN`, `number DIGITS` and `p`.

    The first three take one value or several, and then optionally the most to show.
    """

    def format_field(self, value: Any, format_spec: str) -> str:
        name, _, argument = format_spec.partition(" ")
        if name in ("quoted", "either", "listed"):
            values = [value] if isinstance(value, str) else value
            write = listing if name == "listed" else quoted
            return write(values, most=int(argument or 6), last="or" if name == "either" else "and")
        if name == "count":
            return count(int(value), argument)
        if name == "number":
            return number(value, int(argument or 2))
        return p_value(value) if name == "p" else format(value, format_spec)
