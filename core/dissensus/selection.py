"""Filters: the part of a dataset that an analysis is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from dissensus.dataset import AGGREGATES, KEYS, Dataset
from dissensus.errors import DissensusError, unknown
from dissensus.traits import natural_order
from dissensus.wording import count, listing

MOST_VALUES = 100


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which annotations to keep.

    Attributes:
        where: for columns of the items or annotations (`split` among them), the values to keep.
        exclude: annotators to leave out.
        most_active: of those who remain, keep only so many, who gave the most labels.
    """

    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    exclude: Sequence[str] = ()
    most_active: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "where", {k: _texts(values) for k, values in self.where.items()})
        object.__setattr__(self, "exclude", _texts(self.exclude))

    def __bool__(self) -> bool:
        return bool(self.where or self.exclude or self.most_active)

    def apply(self, dataset: Dataset) -> Dataset:
        """The annotations that pass, with their items and annotators."""
        for annotator in self.exclude:
            if annotator not in dataset.annotators.index:
                raise unknown("annotator", annotator, dataset.annotators.index)
        wanted = ~dataset.annotations["annotator"].isin(self.exclude)
        for column, values in self.where.items():
            cells = _cells(dataset, column)
            if absent := sorted(set(values) - set(cells.unique())):
                known = sorted(cells.dropna().unique())
                raise unknown("value", absent[0], known, where=f'"{column}"')
            wanted &= cells.isin(values)
        if self.most_active:
            who = dataset.annotations["annotator"]
            workload = who[wanted].value_counts().sort_index()
            wanted &= who.isin(workload.nlargest(self.most_active).index)
        if self and not wanted.any():
            raise DissensusError("The filters leave no labels.")
        return dataset.only_annotations(wanted)

    def within(self, dataset: Dataset) -> "Selection":
        """The selection without the annotators and values that a dataset lacks."""
        where = {
            column: sorted(set(values) & set(_cells(dataset, column).unique()))
            for column, values in self.where.items()
        }
        exclude = list(dataset.annotators.index.intersection(self.exclude))
        return replace(self, where=where, exclude=exclude)

    def describe(self) -> str:
        """The filters in a few words."""
        parts = [
            f"{column} is {listing(values, last='or')}" for column, values in self.where.items()
        ]
        if self.exclude:
            parts.append(f"without {count(len(self.exclude), 'annotator')}")
        if self.most_active:
            parts.append(f"the {self.most_active:,} most active annotators")
        return "; ".join(parts)


def filter_options(dataset: Dataset) -> dict[str, list[str]]:
    """The columns that are worth filtering on, with their values."""
    columns = {**dataset.annotations.drop(columns=KEYS), **dataset.items}
    return {
        name: sorted(cells.dropna().astype("str").unique(), key=natural_order)
        for name, cells in columns.items()
        if name not in ("text", "context", *AGGREGATES) and 1 < cells.nunique() <= MOST_VALUES
    }


def _texts(values: Iterable[object]) -> list[str]:
    """From a list or a pandas index alike. A single text is one value, not its letters."""
    return [values] if isinstance(values, str) else [str(value) for value in values]


def _cells(dataset: Dataset, column: str) -> pd.Series:
    """A column's value for each annotation."""
    if column in dataset.items and column != "label":
        return dataset.annotations["item"].map(dataset.items[column].astype("str"))
    if column not in dataset.annotations:
        raise unknown("column", column, filter_options(dataset), where="the dataset")
    return dataset.annotations[column].astype("str")
