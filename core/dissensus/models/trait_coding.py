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
        gaps: the traits that have one more column, for being missing.
    """

    groups: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, list[float]] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, annotators: pd.DataFrame, *, mark_gaps: bool = False) -> "TraitCoding":
        """The coding for the annotators that a model trains on."""
        numeric = annotators.select_dtypes("number")
        categorical = annotators.drop(columns=list(numeric))
        sizes = {name: values.value_counts() for name, values in categorical.items()}
        groups = {name: sorted(size.index[size >= FEWEST_IN_GROUP]) for name, size in sizes.items()}
        groups = {name: names for name, names in groups.items() if names}
        numbers = {name: [v.mean(), v.std()] for name, v in numeric.items() if v.std() > 0}
        missing = annotators[[*groups, *numbers]].isna().sum()
        return cls(groups, numbers, list(missing.index[missing > 0]) if mark_gaps else [])

    @property
    def names(self) -> list[str]:
        """The traits that have any column."""
        return [*self.groups, *self.numbers]

    @property
    def trait_of_column(self) -> tuple[int, ...]:
        """For each column, its trait's position in `names`."""
        of_groups = [name for name, groups in self.groups.items() for _ in groups]
        return tuple(map(self.names.index, [*of_groups, *self.numbers, *self.gaps]))

    def encode(self, annotators: pd.DataFrame) -> np.ndarray:
        """Annotators × columns."""
        table = annotators.reindex(columns=self.names)
        columns = [table[name] == group for name, groups in self.groups.items() for group in groups]
        for name, (mean, sd) in self.numbers.items():
            standard = (pd.to_numeric(table[name], errors="coerce") - mean) / sd
            columns.append(standard.fillna(0).clip(-4, 4))
        columns += [table[name].isna() for name in self.gaps]
        return np.array(columns, dtype=np.float32).reshape(len(columns), len(table)).T
