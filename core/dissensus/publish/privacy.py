"""Which groups of annotators a published document may describe."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from itertools import cycle, pairwise

import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data.dataset import Dataset
from dissensus.data.traits import MISSING, with_missing

BLANK = "\ue000"  # a private-use character, which no real name begins with
SMALL_GROUPS = "(small groups)"


def withheld(counts: pd.Series | pd.DataFrame, already: Collection[str] = ()) -> list[str]:
    """The rows of a table of head counts that may have no figures of their own.

    Those are the rows with a count from 1 to 4. A total minus the other rows would give them away,
    so more rows join them until their sum is large enough too: first that of the people with no
    value, which says least, then the smallest.
    """
    table = pd.DataFrame(counts)
    small = table.isin(range(1, MIN_GROUP)).any(axis=1)
    hidden = list(table.index[small | table.index.isin(already)])
    sizes = table.sum(axis=1).drop(hidden)
    for name in sorted(sizes.index[sizes > 0], key=lambda name: (name != MISSING, sizes[name])):
        if not table.loc[hidden].sum().isin(range(1, MIN_GROUP)).any():
            break
        hidden.append(name)
    return hidden


@dataclass(frozen=True)
class PublicTrait:
    """A trait's groups under names that give nobody away.

    Attributes:
        groups: each annotator's group, as in `Dataset.groups` but for the names.
        hidden: the groups that have no figures of their own.
        pool: the name that those go by together.
    """

    groups: pd.Series
    hidden: list[str]
    pool: str

    @classmethod
    def of(cls, dataset: Dataset, trait: str) -> "PublicTrait":
        """The groups that the pages show."""
        return cls.of_groups(dataset.groups(trait), dataset.annotators[trait])

    @classmethod
    def of_groups(cls, groups: pd.Series, values: pd.Series) -> "PublicTrait":
        """A small group's name is blanked out, and a bin of numbers is named by round edges."""
        if pd.api.types.is_numeric_dtype(values):
            groups = groups.cat.rename_categories(_bin_names(values, groups))
        sizes = groups.value_counts(sort=False)
        small = sizes.index[sizes < MIN_GROUP]
        groups = groups.cat.rename_categories({name: f"{BLANK}{n}" for n, name in enumerate(small)})
        sizes = with_missing(groups).value_counts(sort=False)
        hidden = withheld(sizes)
        large = [name for name in hidden if sizes[name] >= MIN_GROUP]
        return cls(groups, hidden, " + ".join([*large, SMALL_GROUPS]))

    @property
    def shown(self) -> list[str]:
        """The groups that have figures of their own, but for the people with no value."""
        present = self.groups.cat.remove_unused_categories().cat.categories
        return [name for name in present if name not in (*self.hidden, MISSING)]

    @property
    def pooled(self) -> pd.Series:
        """Each annotator's group, with the hidden ones as one, which comes last."""
        groups = with_missing(self.groups)
        kept = [name for name in groups.cat.categories if name not in self.hidden]
        names = groups.astype("str").mask(groups.isin(self.hidden), self.pool)
        order = dict.fromkeys([*kept, self.pool] if self.hidden else kept)
        return names.astype(pd.CategoricalDtype(list(order), ordered=True))

    def hidden_among(self, annotators: pd.Index, also: Collection[str] = ()) -> list[str]:
        """The groups to hide from a figure that rests on these annotators only."""
        sizes = with_missing(self.groups)[annotators].value_counts(sort=False)
        return withheld(sizes, [*self.hidden, *also])


def with_public_names(dataset: Dataset) -> tuple[Dataset, dict[str, PublicTrait]]:
    """The dataset with its groups renamed, and each trait's groups.

    Nobody changes group, so every test comes out as it does on the dataset itself.
    """
    traits = {trait: PublicTrait.of(dataset, trait) for trait in dataset.traits}
    names = {name: trait.groups.astype("str") for name, trait in traits.items()}
    derived = {name: list(traits[name].groups.cat.categories) for name in dataset.derived}
    people = pd.DataFrame(names, index=dataset.annotators.index)
    return dataset.replace(annotators=people, derived=derived), traits


def _bin_names(values: pd.Series, bins: pd.Series) -> dict[str, str]:
    """New names for the bins that are named by their lowest and highest value, each somebody's."""
    spans = values.groupby(bins, observed=True).agg(["min", "max"])
    gaps = zip(spans["max"], spans["min"].iloc[1:], strict=False)
    edges = [None, *(_roundest(below, above) for below, above in gaps), None]
    return {
        name: _range(*ends)
        for (name, low, high), ends in zip(spans.itertuples(), pairwise(edges), strict=False)
        if low < high
    }


def _range(start: str | None, end: str | None) -> str:
    if start and end:
        return f"{start} to under {end}"
    return f"{start} and over" if start else f"under {end}" if end else "any value"


def _roundest(below: float, above: float) -> str:
    """The roundest number that is over one value and at most the next."""
    low, high = Decimal(str(below)), Decimal(str(above))
    step = Decimal(10) ** (max(abs(low), abs(high)).adjusted() + 1)
    divisors = cycle([2, 5])  # steps of 100, 50, 10, 5, 1…
    while (edge := (math.floor(low / step) + 1) * step) > high:
        step /= next(divisors)
    return f"{edge.normalize():f}"
