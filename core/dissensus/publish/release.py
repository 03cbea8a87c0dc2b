"""Every annotator's labels, made fit to publish (Davani 2022, chapter 2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import KEYS, Dataset, unknown
from dissensus.data.traits import MISSING, WITHHELD, as_groups, binned
from dissensus.findings.record import Finding
from dissensus.findings.release import risk_finding
from dissensus.publish.label_tables import ITEM_COLUMNS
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
    """With these traits, by default all. Other columns, such as times, are left out."""
    dataset.require_annotators()
    traits = chosen_traits(dataset, traits)
    people = dataset.annotators[traits].apply(_coarse) if traits else dataset.annotators[[]]
    rows = dataset.annotations[KEYS].join(dataset.items.filter(ITEM_COLUMNS), on="item")
    rows = rows.join(people, on="annotator", suffixes=("", " (trait)"))
    rows = rows.assign(annotator=rows["annotator"].map(new_pseudonyms(people.index)))
    rows = rows.sort_values(["item", "annotator"], ignore_index=True)  # or the order would tell
    unique, rare = _among_fewer_than(2, people), _among_fewer_than(MIN_GROUP, people)
    without = pd.Series(
        {t: _among_fewer_than(2, people.drop(columns=t)) for t in traits}, dtype=int
    )
    flattened = [t for t in traits if people[t].nunique() <= 1 < dataset.annotators[t].nunique()]
    risk = risk_finding(len(people), unique, rare, without, flattened)
    return AnnotatorRelease(rows, unique, without, rare, risk)


def chosen_traits(dataset: Dataset, traits: Sequence[str] | None) -> list[str]:
    """These traits, which the dataset must have; by default all."""
    wanted = dataset.traits if traits is None else [traits] if isinstance(traits, str) else traits
    for trait in set(wanted) - set(dataset.traits):
        raise unknown("trait", trait, dataset.traits)
    return list(dict.fromkeys(wanted))


def new_pseudonyms(annotators: pd.Index) -> pd.Series:
    """A name for each. They take no seed, on purpose: one could be used to undo them."""
    numbers, digits = (
        np.random.default_rng().permutation(len(annotators)),
        len(str(len(annotators))),
    )
    return pd.Series([f"a{n + 1:0{digits}}" for n in numbers], annotators, dtype="str")


def shared_profiles(people: pd.DataFrame, took_part: pd.DataFrame) -> pd.DataFrame:
    """The traits, withheld until five or more share each combination, overall and in every task.

    Any set of people that traits and tasks can pick out, by subtraction too, is then made of whole
    such combinations. Each trait divides those who are alike in the ones before it, so the first
    loses least.

    Args:
        took_part: annotators × tasks.
    """
    profiles, alike = people[[]], pd.Series(0, people.index)
    for trait, values in people.items():
        groups = _coarse(values).fillna(MISSING)
        counts = took_part.assign(overall=True).groupby([alike, groups]).sum()
        hidden = [
            (profile, group)
            for profile, own in counts.groupby(level=0)
            for group in withheld(own.droplevel(0))
        ]
        groups = groups.mask(pd.MultiIndex.from_arrays([alike, groups]).isin(hidden), WITHHELD)
        profiles[trait] = groups.mask(groups == MISSING)
        alike = groups.groupby([alike, groups]).ngroup()
    return profiles


def _coarse(trait: pd.Series) -> pd.Series:
    """Numbers in thirds, and groups merged until none has under five annotators."""
    groups = as_groups(trait)
    if pd.api.types.is_numeric_dtype(trait) and trait.nunique() > 3:
        cuts = trait.quantile([1 / 3, 2 / 3], interpolation="higher")
        cuts = cuts.clip(lower=trait[trait > trait.min()].min())  # no empty first third
        groups = binned(trait, cuts.unique())
    names = PublicTrait.of(groups, trait).pooled.astype("str")
    return names.mask(names == MISSING)


def _among_fewer_than(size: int, people: pd.DataFrame) -> int:
    if people.columns.empty:
        return 0
    profiles = people.value_counts(dropna=False)
    return int(profiles[profiles < size].sum())
