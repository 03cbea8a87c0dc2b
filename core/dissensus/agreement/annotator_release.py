"""Every annotator's labels, made fit to publish (Davani 2022, chapter 2)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from dissensus.agreement.items import texts_of
from dissensus.agreement.significance import MIN_GROUP
from dissensus.dataset import Dataset
from dissensus.errors import unknown
from dissensus.wording import count, quoted

OTHER = "(other)"


@dataclass(frozen=True)
class AnnotatorRelease:
    """A row for each label, under pseudonyms that no other release shares.

    Attributes:
        unique: how many annotators have a combination of traits that nobody else has.
        unique_without: how many that would be without each trait.
        thin: the traits in which under five people are left in a group, or without a value.
        rare: how many have a combination that fewer than five have.
    """

    labels: pd.DataFrame
    annotators: int
    unique: int
    unique_without: pd.Series
    thin: list[str]
    rare: int

    def describe(self) -> str:
        """The risk that is left, and what would lower it most."""
        thin = f" Even after merging, {quoted(self.thin)} can set under {MIN_GROUP} people apart."
        return self._profiles() + thin * bool(self.thin)

    def _profiles(self) -> str:
        everyone = count(self.annotators, "annotator")
        if not self.unique:
            few = f", but {self.rare:,} share theirs with under {MIN_GROUP - 1} others"
            return f"None of the {everyone} has a unique profile{few * bool(self.rare)}."
        trait = self.unique_without.idxmin()
        return (
            f"{self.unique:,} of {everyone} still have a unique profile, so anyone who knows their "
            f'traits can find their labels. Without "{trait}" it would be '
            f"{self.unique_without[trait]:,}."
        )


def annotator_release(dataset: Dataset, traits: list[str] | None = None) -> AnnotatorRelease:
    """With these traits, by default all. Other columns, such as times, are left out.

    The pseudonyms take no seed, on purpose: one could be used to undo them.
    """
    traits = dataset.traits if traits is None else list(dict.fromkeys(traits))
    for trait in set(traits) - set(dataset.traits):
        raise unknown("trait", trait, dataset.traits)
    people = dataset.annotators[traits].apply(_coarse) if traits else dataset.annotators[[]]
    numbers = np.random.default_rng().permutation(len(people)) + 1
    names = pd.Series(
        [f"a{n:0{len(str(len(people)))}}" for n in numbers], people.index, dtype="str"
    )
    rows = dataset.annotations[["item", "annotator", "label"]]
    rows = rows.join(texts_of(dataset), on="item").join(
        people, on="annotator", suffixes=("", " (trait)")
    )
    rows = rows.assign(annotator=rows["annotator"].map(names))
    return AnnotatorRelease(
        rows.sort_values(["item", "annotator"], ignore_index=True),  # or the order would tell
        len(people),
        _among_fewer_than(2, people),
        pd.Series(
            {trait: _among_fewer_than(2, people.drop(columns=trait)) for trait in traits}, dtype=int
        ),
        [trait for trait in traits if _among_fewer_than(MIN_GROUP, people[[trait]])],
        _among_fewer_than(MIN_GROUP, people),
    )


def _coarse(trait: pd.Series) -> pd.Series:
    """Numbers in thirds, and groups of under five as one."""
    if pd.api.types.is_numeric_dtype(trait) and trait.nunique() > 3:
        cuts = trait.quantile([1 / 3, 2 / 3], interpolation="higher")
        cuts = cuts.clip(lower=trait[trait > trait.min()].min()).unique()  # no empty first third
        # Named by the cuts alone: the lowest and highest values are somebody's.
        inner = (f"{low:g} to under {high:g}" for low, high in pairwise(cuts))
        names = [f"under {cuts[0]:g}", *inner, f"{cuts[-1]:g} and over"]
        trait = pd.cut(trait, [-np.inf, *cuts, np.inf], right=False, labels=names)
    values = trait.astype("str")
    return values.mask(values.map(values.value_counts()) < MIN_GROUP, OTHER)


def _among_fewer_than(size: int, people: pd.DataFrame) -> int:
    if people.columns.empty:
        return 0
    profiles = people.value_counts(dropna=False)
    return int(profiles[profiles < size].sum())
