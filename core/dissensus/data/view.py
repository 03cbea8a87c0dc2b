"""The view: which dataset, which part of it, and under which tie rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import pandas as pd

from dissensus.data.dataset import AGGREGATES, KEYS, Dataset, Ties
from dissensus.data.errors import DissensusError, require_known, unknown
from dissensus.data.rounds import in_order
from dissensus.data.traits import natural_order
from dissensus.data.wording import count, listing

DEMO = "demo"
MOST_VALUES = 100
WHERE = "where."  # in an address, before the name of a column


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which annotations to keep.

    Attributes:
        where: for columns of the items or annotations (`split` among them), the values to keep.
            Keeping an earlier round brings back the labels that a later one superseded.
        exclude: annotators to leave out.
        most_active: of those who remain, keep only so many, who gave the most labels.

    Example:
        >>> part = Selection(exclude=["sim-01", "sim-02"]).apply(demo)
        >>> len(demo.annotators) - len(part.annotators)
        2
    """

    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    exclude: Sequence[str] = ()
    most_active: int | None = None

    def __post_init__(self) -> None:
        # Sorted, so that the same choices are equal in whichever order they were made.
        object.__setattr__(self, "where", {k: _texts(values) for k, values in self.where.items()})
        object.__setattr__(self, "exclude", _texts(self.exclude))

    def __bool__(self) -> bool:
        return bool(self.where or self.exclude or self.most_active)

    def apply(self, dataset: Dataset) -> Dataset:
        """The annotations that pass, with their items and annotators.

        An item that loses all its annotations goes, even if it has an aggregated label. One that
        never had any stays if its own columns pass.
        """
        if not self:
            return dataset
        if self.exclude or self.most_active or "annotator" in self.where:
            dataset.require_annotators()
        require_known("annotator", self.exclude, dataset.annotators.index)
        for column, values in self.where.items():
            require_known("value", values, values_of(dataset, column), where=f'"{column}"')
        if dataset.condition and dataset.condition in self.where:
            dataset = dataset.in_rounds(self.where[dataset.condition])
        rows, items = dataset.annotations, dataset.items
        wanted = ~rows["annotator"].isin(self.exclude)
        aggregated_only = ~items.index.isin(rows["item"].unique())
        for column, values in self.where.items():
            passes = _cells(dataset, column).isin(values).to_numpy()
            if _is_of_items(dataset, column):
                wanted &= passes[dataset.codes.item]
                aggregated_only &= passes
            else:
                wanted &= passes
                aggregated_only[:] = False
        if self.most_active:
            workload = rows["annotator"][wanted].value_counts().sort_index()
            wanted &= rows["annotator"].isin(workload.nlargest(self.most_active).index)
        if not wanted.any() and not aggregated_only.any():
            raise DissensusError("The filters leave no labels.")
        kept = items[aggregated_only | items.index.isin(rows["item"][wanted])]
        abstentions = dataset.abstentions[~dataset.abstentions["annotator"].isin(self.exclude)]
        if self.where:
            abstentions = abstentions[abstentions["item"].isin(kept.index)]
        return dataset.part(annotations=rows[wanted], items=kept, abstentions=abstentions)

    def within(self, dataset: Dataset) -> "Selection":
        """The selection without the annotators and values that a dataset lacks."""
        where = {
            column: sorted(set(values) & set(values_of(dataset, column)))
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


@dataclass(frozen=True)
class View:
    """What is being looked at. Pages, exports, the report and training all take this one value.

    Attributes:
        dataset: the name of a stored dataset.
        version, task: by default its newest version, and its first task.
        selection: the filters and exclusions.
        ties: "drop" gives a tied item no majority; "positive" gives it the positive label.
        run: the run that pages and the report speak of; by default the newest `pooled` one.

    Example:
        >>> view = View("demo", selection=Selection(exclude="sim-01"), ties="positive")
        >>> majority_labels(workspace.open(view)).notna().all().item()
        True
    """

    dataset: str = DEMO
    _: KW_ONLY
    version: int | None = None
    task: str | None = None
    selection: Selection = field(default_factory=Selection)
    ties: Ties = "drop"
    run: str | None = None

    @classmethod
    def of(cls, data: "View | str") -> "View":
        """A view as it is, or the whole of the dataset with this name."""
        if not isinstance(data, View | str):
            raise DissensusError(f"Give a dataset or its name, not a {type(data).__name__}.")
        return cls(data) if isinstance(data, str) else data

    def apply(self, stored: Dataset) -> Dataset:
        """The part of the stored dataset that is in view, which carries the tie rule."""
        return self.selection.apply(stored).with_ties(self.ties)

    def split_for(self, dataset: Dataset) -> tuple["View", "View"]:
        """The part of the view that can be in force on a task, and the part that can't.

        It sets a whole filter aside if the task has none of its values, so the caller must say
        what was set aside.
        """
        chosen, anonymous = self.selection, dataset.anonymous or dataset.confidential
        columns = {*dataset.items, *dataset.annotations}
        if anonymous:
            columns.remove("annotator")
        found = Selection(
            where={name: values for name, values in chosen.where.items() if name in columns},
            exclude=() if anonymous else chosen.exclude,
        ).within(dataset)
        kept = Selection(
            where={name: values for name, values in found.where.items() if values},
            exclude=found.exclude,
            most_active=None if anonymous else chosen.most_active,
        )
        aside = Selection(
            where={
                name: absent
                for name, values in chosen.where.items()
                if (absent := sorted(set(values) - set(kept.where.get(name, ()))))
            },
            exclude=sorted(set(chosen.exclude) - set(kept.exclude)),
            most_active=chosen.most_active if anonymous else None,
        )
        binary = dataset.scale.kind == "binary"
        return (
            replace(self, selection=kept, ties=self.ties if binary else "drop"),
            replace(self, selection=aside, ties="drop" if binary else self.ties),
        )

    def filters_like(self, other: "View") -> bool:
        """Whether both have the same filters and tie rule."""
        return (self.selection, self.ties) == (other.selection, other.ties)

    def with_everyone(self) -> "View":
        """The same view before any annotator was excluded."""
        return replace(self, selection=replace(self.selection, exclude=()))

    def describe(self) -> str:
        """The filters and the tie rule in a few words; empty if they change nothing."""
        ties = "ties count as positive" if self.ties == "positive" else ""
        return "; ".join(filter(None, [self.selection.describe(), ties]))

    def to_query(self) -> dict[str, list[str]]:
        """The view as the parameters of an address."""
        single = {
            "dataset": self.dataset,
            "version": self.version,
            "task": self.task,
            "most-active": self.selection.most_active,
            "ties": None if self.ties == "drop" else self.ties,
            "run": self.run,
        }
        query = {name: [str(value)] for name, value in single.items() if value}
        query |= {WHERE + column: list(values) for column, values in self.selection.where.items()}
        if self.selection.exclude:
            query["exclude"] = list(self.selection.exclude)
        return query

    @classmethod
    def from_query(cls, query: Mapping[str, Sequence[str]]) -> "View":
        """The inverse of `to_query`. Other parameters are ignored."""
        single = {name: values[-1] for name, values in query.items() if values}
        numbers = {name: int(v) for name, v in single.items() if v.isdecimal() and len(v) < 10}
        where = {k.removeprefix(WHERE): v for k, v in query.items() if k.startswith(WHERE)}
        selection = Selection(
            where=where, exclude=query.get("exclude", ()), most_active=numbers.get("most-active")
        )
        return cls(
            single.get("dataset") or DEMO,
            version=numbers.get("version"),
            task=single.get("task"),
            selection=selection,
            ties="positive" if single.get("ties") == "positive" else "drop",
            run=single.get("run"),
        )


def filter_options(dataset: Dataset) -> dict[str, list[str]]:
    """The columns that are worth filtering on, with their values."""
    columns = {**dataset.annotations.drop(columns=KEYS), **dataset.items}
    options = {
        name: sorted(values_of(dataset, name), key=natural_order)
        for name, cells in columns.items()
        if name not in ("text", "context", *AGGREGATES) and cells.nunique() <= MOST_VALUES
    }
    return {name: values for name, values in options.items() if len(values) > 1}


def values_of(dataset: Dataset, column: str) -> list[str]:
    """A column's values, with any round whose labels have all been superseded."""
    values = set(_cells(dataset, column).dropna().unique())
    if dataset.superseded is not None and column == dataset.condition:
        values |= set(dataset.superseded[column].unique())
    return sorted(values)


def values_in_order(dataset: Dataset, column: str) -> list[str]:
    """A column's values as rounds, from the earliest."""
    values = values_of(dataset, column)
    known = dataset.rounds.names if dataset.rounds and column == dataset.condition else ()
    return [name for name in in_order(values, known) if name in values]


def cells_by_label(dataset: Dataset, column: str) -> pd.Series:
    """A column of the annotations or of their items, as text, with a value for each annotation."""
    cells = _cells(dataset, column)
    if _is_of_items(dataset, column):
        return cells.iloc[dataset.codes.item].reset_index(drop=True)
    return cells


def _texts(values: Iterable[object]) -> list[str]:
    """From a list or a pandas index alike. A single text is one value, not its letters."""
    return [values] if isinstance(values, str) else sorted({str(value) for value in values})


def _is_of_items(dataset: Dataset, column: str) -> bool:
    return column in dataset.items and column != "label"


def _cells(dataset: Dataset, column: str) -> pd.Series:
    """A column's value for each item or, if it isn't one of theirs, for each annotation."""
    table = dataset.items if _is_of_items(dataset, column) else dataset.annotations
    if column not in table:
        raise unknown("column", column, filter_options(dataset), where="the dataset")
    return table[column].astype("str")
