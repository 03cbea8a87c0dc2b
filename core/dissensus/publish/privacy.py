"""What a published document may say about annotators. `Privacy.allows` is the one rule."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import cycle, pairwise

import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, View
from dissensus.data.traits import MISSING, with_missing
from dissensus.findings.record import Finding
from dissensus.findings.withheld import verdict_only

BLANK = "\ue000"  # a private-use character, which no real name begins with
SMALL_GROUPS = "(small groups)"
LONGEST_CATEGORY = 40  # characters; a longer value may be somebody's words
OCCASIONAL = 0.1  # of the median annotator's labels; someone with fewer hardly moves a figure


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
        everyone: each annotator's group, as in `Dataset.groups` but for the names.
        groups: the same for the annotators in view.
        hidden: the groups in view that have no figures of their own.
        pool: the name that those go by together.
        occasional: the annotators with too few labels to hide anybody else's.
    """

    everyone: pd.Series
    groups: pd.Series
    hidden: list[str]
    pool: str
    occasional: Collection[str] = ()

    @classmethod
    def of(
        cls, groups: pd.Series, values: pd.Series | None = None, in_view: pd.Index | None = None
    ) -> "PublicTrait":
        """Blank out the names of groups that are small in view, and name bins by round edges.

        Args:
            groups, values: everybody's group, and the trait's values that those were made from.
            in_view: by default everybody. The bins don't depend on it.
        """
        in_view = groups.index if in_view is None else in_view
        if values is not None and pd.api.types.is_numeric_dtype(values):
            groups = groups.cat.rename_categories(_bin_names(values, groups))
        sizes = groups.loc[in_view].value_counts(sort=False)
        small = sizes.index[sizes < MIN_GROUP]
        groups = groups.cat.rename_categories({name: f"{BLANK}{n}" for n, name in enumerate(small)})
        sizes = with_missing(groups.loc[in_view]).value_counts(sort=False)
        hidden = withheld(sizes)
        large = [name for name in hidden if sizes[name] >= MIN_GROUP]
        return cls(groups, groups.loc[in_view], hidden, " + ".join([*large, SMALL_GROUPS]))

    @property
    def shown(self) -> list[str]:
        """The groups that have figures of their own, but for the people with no value."""
        present = self.groups.cat.remove_unused_categories().cat.categories
        return [name for name in present if name not in (*self.hidden, MISSING)]

    @property
    def pooled(self) -> pd.Series:
        """Each annotator's group, with the hidden ones as one, which comes last."""
        groups = with_missing(self.groups).cat.remove_unused_categories()
        kept = [name for name in groups.cat.categories if name not in self.hidden]
        names = groups.astype("str").mask(groups.isin(self.hidden), self.pool)
        order = dict.fromkeys([*kept, self.pool] if self.hidden else kept)
        return names.astype(pd.CategoricalDtype(list(order), ordered=True))

    def shown_among(self, annotators: Collection[str] | None) -> list[str]:
        """The groups that may have a figure which rests on these annotators only."""
        behind = self.groups.index if annotators is None else list(annotators)
        groups = with_missing(self.everyone.reindex(behind))
        regular = groups[~groups.index.isin(self.occasional)]
        counts = {"all": groups.value_counts(sort=False), "regular": regular.value_counts()}
        hidden = withheld(pd.DataFrame(counts, counts["all"].index), self.hidden)
        return [name for name in self.shown if name not in hidden]


@dataclass(frozen=True)
class Privacy:
    """Decides on a finding's record, never on its words, whether it may be published.

    Attributes:
        traits: every trait and clustering whose groups may be spoken of, by name.
    """

    traits: Mapping[str, PublicTrait]

    def allows(self, finding: Finding) -> bool:
        """Whether it names no annotator, rests on five or more, and gives only shown groups.

        A group that isn't known here, or whose trait isn't, counts as hidden.
        """
        few = finding.rests_on is not None and 0 < len(finding.rests_on) < MIN_GROUP
        if few or finding.annotator is not None:
            return False
        trait = None if finding.trait is None else self.traits.get(finding.trait)
        return set(finding.groups) <= set(trait.shown_among(finding.rests_on) if trait else ())

    def published(self, finding: Finding) -> Finding:
        """The finding if it is allowed, else only its verdict."""
        return finding if self.allows(finding) else verdict_only(finding).on_task(finding.task)


def with_public_names(stored: Dataset, view: View) -> tuple[Dataset, dict[str, PublicTrait]]:
    """The whole dataset with its groups renamed for a document on this view, and those groups.

    Nobody changes group, so every test on any part of it comes out as on the dataset itself.
    """
    people, part = stored.annotators, view.apply(stored)
    labels = part.annotations["annotator"].value_counts()
    occasional = list(labels.index[labels < OCCASIONAL * labels.median()])
    traits = {}
    for name in people:
        trait = PublicTrait.of(stored.groups(name), people[name], part.annotators.index)
        traits[name] = replace(trait, occasional=occasional)
    names = {name: trait.everyone.astype("str") for name, trait in traits.items()}
    derived = {name: list(traits[name].everyone.cat.categories) for name in stored.derived}
    return stored.replace(annotators=pd.DataFrame(names, people.index), derived=derived), traits


def public_view(view: View, dataset: Dataset) -> View:
    """A view to describe, not to apply: without the filters' values that may be ids or posts."""
    public = {*dataset.items, dataset.condition, "label"} - {"text", "context"}
    where = {
        column: values if column in public else ["one of some withheld values"]
        for column, values in view.selection.where.items()
    }
    return replace(view, selection=replace(view.selection, where=where))


def public_categories(dataset: Dataset) -> list[str]:
    """The items' columns whose values may be named: short ones, and no annotator's id or post."""
    columns = dataset.items.select_dtypes("str")
    posts = columns.filter(["text", "context"])
    private = {*dataset.annotators.index, *posts.stack().dropna()}
    return [
        name
        for name, values in columns.drop(columns=posts.columns).items()
        if values.str.len().max() <= LONGEST_CATEGORY and private.isdisjoint(values.dropna())
    ]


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
    if start:
        return f"{start} and over"
    return f"under {end}" if end else "any value"


def _roundest(below: float, above: float) -> str:
    """The roundest number that is over one value and at most the next."""
    low, high = Decimal(str(below)), Decimal(str(above))
    step = Decimal(10) ** (max(abs(low), abs(high)).adjusted() + 1)
    divisors = cycle([2, 5])  # steps of 100, 50, 10, 5, 1…
    while (edge := (math.floor(low / step) + 1) * step) > high:
        step /= next(divisors)
    return f"{edge.normalize():f}"
