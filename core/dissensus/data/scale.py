"""The label scale of a task: which labels exist, and how far apart they are."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.data.wording import listing, quoted

Kind = Literal["binary", "nominal", "ordinal"]
MOST_ORDINAL_POINTS = 12


@dataclass(frozen=True)
class Scale:
    """The labels that annotators could choose, unused ones included.

    Attributes:
        kind: "binary", "nominal" (unordered) or "ordinal".
        labels: a binary scale lists its negative label first; an ordinal one runs from low to high.

    Example:
        >>> Scale("binary", ("fine", "hate")).positive
        'hate'
    """

    kind: Kind
    labels: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(self.labels))
        if self.kind not in get_args(Kind):
            raise DissensusError(f'A scale is binary, nominal or ordinal, not "{self.kind}".')
        if repeated := [label for label, times in Counter(self.labels).items() if times > 1]:
            raise DissensusError(f"The scale lists {quoted(repeated)} more than once.")
        if self.kind == "binary" and len(self.labels) != 2:
            raise DissensusError(f"A binary scale has two labels, not {len(self.labels)}.")

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def positive(self) -> str | None:
        """The label being looked for, on a binary scale."""
        return self.labels[1] if self.kind == "binary" else None

    @property
    def is_long(self) -> bool:
        """Whether it is a score, such as a slider's, on which people seldom pick the same point."""
        return self.kind == "ordinal" and len(self) > MOST_ORDINAL_POINTS

    @property
    def is_numeric(self) -> bool:
        """Whether the labels are their own `numbers`, rather than words that count by rank."""
        return np.allclose(self.numbers, pd.to_numeric(self.labels, errors="coerce"))

    @property
    def upper_half(self) -> tuple[str, ...]:
        """The labels that count as positive unless the user says otherwise; none when nominal."""
        if self.is_long:  # its labels may be only the points that somebody chose
            return tuple(np.array(self.labels)[self.positions.round(9) > 0.5].tolist())
        return () if self.kind == "nominal" else self.labels[(len(self) + 1) // 2 :]

    @property
    def values(self) -> np.ndarray:
        """The `numbers`, turned round if they count down, so that they rise along the scale."""
        numbers = self.numbers
        return numbers if numbers[0] <= numbers[-1] else -numbers

    @property
    def numbers(self) -> np.ndarray:
        """For each label, its own number if the labels are numbers in order, else its rank."""
        ranks = np.arange(len(self), dtype=float)
        if self.kind != "ordinal":
            return ranks
        try:
            numbers = np.array(self.labels, dtype=float)
        except ValueError:
            return ranks
        if not np.isfinite(numbers).all():
            return ranks
        steps = np.diff(numbers)
        return numbers if (steps > 0).all() or (steps < 0).all() else ranks

    @property
    def positions(self) -> np.ndarray:
        """The labels' values, stretched to run from 0 to 1."""
        values = self.values
        return (values - values[0]) / (np.ptp(values) or 1)

    def distances(self) -> np.ndarray:
        """How much two labels disagree, from 0 to 1: the squared gap when ordinal, else 0 or 1."""
        if self.kind == "ordinal":
            return np.subtract.outer(self.positions, self.positions) ** 2
        return 1 - np.eye(len(self))

    def variance(self, shares: np.ndarray) -> np.ndarray:
        """The variance of votes split in these shares (… × labels).

        It is n₁n₀/n² on a binary scale (Davani 2022, eq. 4.1), and on any scale half the expected
        distance between two votes.
        """
        return ((shares @ self.distances()) * shares).sum(axis=-1) / 2

    @property
    def most_variance(self) -> float:
        """That of the most even split: between both ends, or over all the labels when nominal."""
        return (1 - 1 / len(self)) / 2 if self.kind == "nominal" else 0.25

    def describe(self) -> str:
        """The scale in a few words."""
        if self.kind == "binary":
            return f'binary: "{self.labels[1]}" (positive) or "{self.labels[0]}"'
        if self.is_long:
            return f"ordinal, {len(self)} labels from {self.labels[0]} to {self.labels[-1]}"
        if self.kind == "ordinal":
            return f"ordinal, low to high: {listing(self.labels, most=12)}"
        return f"nominal: {listing(self.labels, most=12)}"
