"""Every annotator's labels, made fit to publish (Davani 2022, chapter 2)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.items import texts_of
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import KEYS, Dataset, unknown
from dissensus.data.traits import MISSING, as_groups, binned
from dissensus.findings.record import Finding
from dissensus.findings.release import risk_finding
from dissensus.publish.privacy import PublicTrait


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
    """With these traits, by default all. Other columns, such as times, are left out.

    The pseudonyms take no seed, on purpose: one could be used to undo them.
    """
    dataset.require_annotators()
    traits = dataset.traits if traits is None else list(dict.fromkeys(traits))
    for trait in set(traits) - set(dataset.traits):
        raise unknown("trait", trait, dataset.traits)
    people = dataset.annotators[traits].apply(_coarse) if traits else dataset.annotators[[]]
    numbers = np.random.default_rng().permutation(len(people)) + 1
    digits = len(str(len(people)))
    names = pd.Series([f"a{n:0{digits}}" for n in numbers], people.index, dtype="str")
    rows = dataset.annotations[KEYS].join(texts_of(dataset), on="item")
    rows = rows.join(people, on="annotator", suffixes=("", " (trait)"))
    rows = rows.assign(annotator=rows["annotator"].map(names))
    rows = rows.sort_values(["item", "annotator"], ignore_index=True)  # or the order would tell
    unique, rare = _among_fewer_than(2, people), _among_fewer_than(MIN_GROUP, people)
    without = pd.Series(
        {t: _among_fewer_than(2, people.drop(columns=t)) for t in traits}, dtype=int
    )
    flattened = [t for t in traits if people[t].nunique() <= 1 < dataset.annotators[t].nunique()]
    risk = risk_finding(len(people), unique, rare, without, flattened)
    return AnnotatorRelease(rows, unique, without, rare, risk)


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
