"""What a section is made of. Findings stay records until the template prints them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from dissensus.data import DissensusError
from dissensus.data.wording import number
from dissensus.findings.record import Finding, Sentence


@dataclass(frozen=True)
class Text:
    """A heading, or a paragraph of one or more sentences. "withheld" ones recur at the end."""

    kind: ClassVar = "text"
    words: Sentence | Sequence[Sentence | None]
    style: Literal["plain", "heading", "finding", "note", "missing", "withheld"] = "plain"


@dataclass(frozen=True)
class Bullets:
    """Sentences under a title."""

    kind: ClassVar = "bullets"
    title: str
    sentences: Sequence[Sentence]


@dataclass(frozen=True)
class Facts:
    """Named values, such as the settings behind a section."""

    kind: ClassVar = "facts"
    facts: Mapping[str, object]
    title: str = "Settings"


@dataclass(frozen=True)
class Question:
    """A part of the data statement: what the data shows, and a space for what it can't."""

    kind: ClassVar = "question"
    title: str
    known: Sequence[str]
    prompt: str


@dataclass(frozen=True)
class Chart:
    """A figure, and the words that stand under it."""

    kind: ClassVar = "chart"
    figure: go.Figure
    caption: str | Sequence[Sentence]

    @property
    def content(self) -> dict[str, Any]:
        """The figure for plotly.js, without whichever theme this process has."""
        content = json.loads(self.figure.to_json())
        content["layout"].pop("template", None)
        return content


class Column(NamedTuple):
    """A table's heading, and how to write a value under it; None for words."""

    title: str
    write: Callable[[Any], str] | None = None

    @classmethod
    def counts(cls, title: str) -> "Column":
        return cls(title, "{:,.0f}".format)

    @classmethod
    def decimals(cls, title: str, digits: int = 3) -> "Column":
        return cls(title, lambda value: number(value, digits))

    @classmethod
    def shares(cls, title: str) -> "Column":
        return cls(title, "{:z.1%}".format)

    @classmethod
    def p_values(cls, title: str) -> "Column":
        return cls(title, lambda p: "< 0.001" if p < 0.001 else number(p, 3))

    def cell(self, value: Any) -> Sentence:
        """A value as text; a dash if it is undefined."""
        if isinstance(value, str | Finding):
            return value
        return "–" if pd.isna(value) else (self.write or str)(value)


@dataclass(frozen=True)
class Table:
    """Rows of text, each beginning with its name."""

    kind: ClassVar = "table"
    columns: Sequence[Column]
    rows: Sequence[Sequence[Sentence]]

    @classmethod
    def of(cls, frame: pd.DataFrame, index: str, **columns: Column) -> "Table":
        """A frame's index under a heading, and only the columns that are named."""
        rows = [
            [str(name), *map(Column.cell, columns.values(), values)]
            for name, *values in frame[list(columns)].itertuples()
        ]
        return cls([Column(index), *columns.values()], rows)

    @classmethod
    def of_text(cls, frame: pd.DataFrame) -> "Table":
        """A frame that is already in words, under the names of its own index and columns."""
        return cls.of(frame, frame.index.name, **{title: Column(title) for title in frame})


Block = Text | Bullets | Facts | Question | Chart | Table


class Section(NamedTuple):
    """A numbered part of the report."""

    title: str
    blocks: Sequence[Block]


def or_why_not(blocks: Iterator[Block]) -> Iterator[Block]:
    """The blocks. If a `DissensusError` cuts them short, its message is the last one."""
    try:
        yield from blocks
    except DissensusError as error:
        yield Text(str(error), "missing")
