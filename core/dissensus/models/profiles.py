"""Annotators' traits as numbers that a model can read."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

FEWEST_IN_GROUP = 3


@dataclass(frozen=True)
class TraitCoding:
    """A column for each group and each numeric trait. Whatever is missing or unknown is 0.

    Attributes:
        groups: for each categorical trait, the groups that have a column.
        numbers: for each numeric trait, the mean and SD that standardise it.
    """

    groups: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, list[float]] = field(default_factory=dict)

    @classmethod
    def of(cls, annotators: pd.DataFrame) -> "TraitCoding":
        """The coding for the annotators that a model trains on."""
        numeric = annotators.select_dtypes("number")
        sizes = {
            name: values.value_counts()
            for name, values in annotators.drop(columns=list(numeric)).items()
        }
        return cls(
            {name: sorted(size.index[size >= FEWEST_IN_GROUP]) for name, size in sizes.items()},
            {
                name: [values.mean(), values.std()]
                for name, values in numeric.items()
                if values.std() > 0
            },
        )

    @property
    def width(self) -> int:
        """How many columns there are."""
        return sum(map(len, self.groups.values())) + len(self.numbers)

    def encode(self, annotators: pd.DataFrame) -> np.ndarray:
        """Annotators × columns."""
        table = annotators.reindex(columns=[*self.groups, *self.numbers])
        columns = [table[name] == group for name, groups in self.groups.items() for group in groups]
        for name, (mean, sd) in self.numbers.items():
            columns.append(
                ((pd.to_numeric(table[name], errors="coerce") - mean) / sd).fillna(0).clip(-4, 4)
            )
        return np.array(columns, dtype=np.float32).reshape(self.width, len(table)).T
