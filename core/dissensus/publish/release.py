"""Every annotator's labels, made fit to publish (Davani 2022, chapter 2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import KEYS, PAIR, Dataset
from dissensus.data.dataset import ITEM_ROLES
from dissensus.data.errors import require_known
from dissensus.data.traits import MISSING, WITHHELD, as_groups, binned
from dissensus.findings.record import Finding
from dissensus.findings.release import risk_finding
from dissensus.publish.privacy import PublicTrait, withheld


@dataclass(frozen=True)
class AnnotatorRelease:
    """A row for each label, under pseudonyms that no other release shares.

    Attributes:
        unique: how many annotators have a combination of traits that nobody else has.
        unique_without: how many that would be without each trait.
        rare: how many have a combination that fewer than five have.
        risk: those as a finding.
    """

    labels: pd.DataFrame
    unique: int
    unique_without: pd.Series
    rare: int
    risk: Finding


def annotator_release(dataset: Dataset, traits: list[str] | None = None) -> AnnotatorRelease:
    """The labels with these traits, by default all. Other columns, such as times, are left out."""
    dataset.refuse_confidential()
    dataset.require_annotators()
    traits = chosen_traits(dataset, traits)
    people = dataset.annotators[traits].apply(_coarse) if traits else dataset.annotators[[]]
    rows = dataset.annotations[KEYS].join(dataset.items.filter(ITEM_ROLES), on="item")
    rows = rows.join(people, on="annotator", suffixes=("", " (trait)"))
    rows = rows.assign(annotator=rows["annotator"].map(new_pseudonyms(people.index)))
    rows = rows.sort_values(PAIR, ignore_index=True)  # the stored order would undo the pseudonyms
    unique, rare = _among_fewer_than(2, people), _among_fewer_than(MIN_GROUP, people)
    without = pd.Series(
        {t: _among_fewer_than(2, people.drop(columns=t)) for t in traits}, dtype=int
    )
    flattened = [t for t in traits if people[t].nunique() <= 1 < dataset.annotators[t].nunique()]
    risk = risk_finding(len(people), unique, rare, without, flattened)
    return AnnotatorRelease(rows, unique, without, rare, risk)


def chosen_traits(dataset: Dataset, traits: Sequence[str] | None) -> list[str]:
    """These traits, which the dataset must have; by default all."""
    if isinstance(traits, str):
        traits = [traits]
    wanted = dataset.traits if traits is None else traits
    require_known("trait", wanted, dataset.traits)
    return list(dict.fromkeys(wanted))


def new_pseudonyms(annotators: pd.Index) -> pd.Series:
    """A random name for each annotator. There is no seed, since one could be used to undo them."""
    numbers = np.random.default_rng().permutation(len(annotators))
    digits = len(str(len(annotators)))
    return pd.Series([f"a{n + 1:0{digits}}" for n in numbers], annotators, dtype="str")


def shared_profiles(people: pd.DataFrame, took_part: pd.DataFrame) -> pd.DataFrame:
    """The traits, withheld until five or more who did the same tasks share each combination.

    Any set of people that traits and tasks can pick out, by subtraction too, is then made of whole
    such combinations. Each trait divides those who are alike in the ones before it, so the first
    loses least. Where under five did the same tasks, they get no row.

    Args:
        took_part: annotators × tasks.
    """
    alike = took_part.groupby(list(took_part)).ngroup()
    alike = alike[alike.groupby(alike).transform("size") >= MIN_GROUP]
    if alike.empty:
        return people.head(0)
    profiles = people.loc[alike.index, []]
    for trait, values in people.loc[alike.index].items():
        groups = _public(values).groups.astype("str").fillna(MISSING)
        hidden = [name for _, members in groups.groupby(alike) for name in _to_withhold(members)]
        groups = groups.mask(groups.index.isin(hidden), WITHHELD)
        profiles[trait] = groups.mask(groups == MISSING)
        alike = groups.groupby([alike, groups]).ngroup()
    return profiles


def _to_withhold(groups: pd.Series) -> list[str]:
    """The people in groups of under five, with as few others as it takes for them to be five."""
    sizes = groups.value_counts().sort_index()
    small = list(groups.index[groups.map(sizes) < MIN_GROUP])
    lacking = MIN_GROUP - len(small)
    if small and 0 < lacking <= sizes.max() - MIN_GROUP:
        return small + list(groups[groups == sizes.idxmax()].sample(lacking, random_state=0).index)
    return list(groups.index[groups.isin(withheld(sizes))])


def _coarse(trait: pd.Series) -> pd.Series:
    """Groups merged until none has under five annotators."""
    names = _public(trait).pooled.astype("str")
    return names.mask(names == MISSING)


def _public(trait: pd.Series) -> PublicTrait:
    """A trait's groups, with numbers in thirds."""
    groups = as_groups(trait)
    if pd.api.types.is_numeric_dtype(trait) and trait.nunique() > 3:
        cuts = trait.quantile([1 / 3, 2 / 3], interpolation="higher")
        cuts = cuts.clip(lower=trait[trait > trait.min()].min())  # no empty first third
        groups = binned(trait, cuts.unique())
    return PublicTrait.of(groups, trait)


def _among_fewer_than(size: int, people: pd.DataFrame) -> int:
    """How many people have a combination of traits that fewer than `size` people have."""
    if people.columns.empty:
        return 0
    profiles = people.value_counts(dropna=False)
    return int(profiles[profiles < size].sum())
