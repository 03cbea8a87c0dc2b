"""Can the majority label be released?"""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from dissensus.agreement.assignment import BEYOND_TESTING
from dissensus.agreement.erasure import most_erased
from dissensus.agreement.firmness import firmness
from dissensus.agreement.kappa import excess_kappa
from dissensus.agreement.overview import TESTS, trait_overview, trait_tests
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.agreement.summary import Agreement
from dissensus.dataset import Dataset
from dissensus.wording import count, listing, number, quoted

Form = Literal["majority", "soft", "annotator-level"]
MOSTLY_FIRM = 0.9
FEW_VOTES = 3

ADVICE: dict[Form, str] = {
    "majority": "Yes, with each item's votes beside it",
    "soft": "Not on its own: release each item's votes as soft labels",
    "annotator-level": "Not on its own: release every annotator's labels, under pseudonyms",
}


@dataclass(frozen=True)
class Release:
    """The case for and against releasing the majority label.

    Attributes:
        form: the form of release to prefer.
        items: each item's firmness.
        traits, uncorrected: the tests of all traits, with and without correction.
        excess: each annotator's kappa beyond what their items would give anybody, however few.
        left_out, cannot_tell: in sentences.
    """

    form: Form
    items: pd.DataFrame
    traits: pd.DataFrame
    uncorrected: pd.DataFrame
    excess: pd.Series
    left_out: list[str]
    cannot_tell: list[str]

    @property
    def counts(self) -> pd.Series:
        """How many items are firm, fragile, tied, or have a single label."""
        return self.items["state"].value_counts(sort=False)

    @property
    def answer(self) -> str:
        """The advice and its main reason."""
        counts = self.counts
        parts = [f"{counts[state]:,} {state}" for state in ("firm", "fragile", "tied")]
        if single := counts["single label"]:
            parts.append(f"{single:,} with a single label")
        return f"{ADVICE[self.form]}. Of {count(len(self.items), 'item')}: {listing(parts)}."


def judge_release(
    dataset: Dataset, agreement: Agreement, *, min_group: int = MIN_GROUP, seed: int = 0
) -> Release:
    """Prefer annotator-level labels if a group is left out or labels differently.

    Otherwise prefer soft labels, unless nine majorities in ten are firm.
    """
    items = firmness(dataset)
    excess = excess_kappa(dataset, replace(agreement.rules, min_items=1), seed=seed)
    tests = trait_tests(dataset, excess[agreement.kappa.index], min_group, seed)
    traits = trait_overview(tests)
    form: Form = "majority" if (items["state"] == "firm").mean() >= MOSTLY_FIRM else "soft"
    if (traits[TESTS] <= LEVEL).any(axis=None):
        form = "annotator-level"
    left_out = _left_out(dataset, agreement, traits)
    return Release(
        form, items, traits, tests, excess, left_out, _cannot_tell(dataset, agreement, traits)
    )


def _left_out(dataset: Dataset, agreement: Agreement, traits: pd.DataFrame) -> list[str]:
    sentences = [
        f"By {quoted([row.Index])}, {quoted([row.least_represented])} is represented worst: by "
        f"{number(row.kappa_gap)} in kappa."
        for row in traits[traits["kappa_p"] <= LEVEL].itertuples()
    ]
    if not sentences and (tested := int(traits["kappa_p"].count())):
        sentences.append(
            f"No evidence that a group is represented worse, in {count(tested, 'trait')}."
        )
    if differing := list(traits.index[traits["rate_p"] <= LEVEL]):
        sentences.append(f"Groups label the same items differently by {quoted(differing, most=4)}.")
    if len(kappa := agreement.kappa) and (below := int((kappa <= agreement.chance_kappa).sum())):
        sentences.append(
            f"{below:,} of {count(len(kappa), 'annotator')} are represented no better than someone "
            "who labels at random."
        )
    if traits[TESTS].isna().all(axis=None):  # too few people to test, but their votes still show
        for trait in traits.index[traits["assignment"].notna()]:
            group, erased = most_erased(dataset, dataset.groups(trait), agreement.rules.ties)
            if erased.well_beyond_chance:
                sentences.append(
                    f"By {quoted([trait])}, {quoted([group])} is overruled on "
                    f"{count(len(erased.items), 'item')}, where chance gives about "
                    f"{erased.by_chance:,.0f}. "
                    "They are too few to say the same of people like them."
                )
    return sentences or ["This data points to nobody, within the limits of what it can tell."]


def _cannot_tell(dataset: Dataset, agreement: Agreement, traits: pd.DataFrame) -> list[str]:
    sentences = []
    everyone, typical = len(dataset.annotators), dataset.votes().sum(axis=1).median()
    if without := everyone - len(agreement.kappa):
        labels = dataset.annotations.groupby("annotator").size().median()
        sentences.append(
            f"How well {without:,} of {count(everyone, 'annotator')} are represented: kappa needs "
            f"{agreement.rules.min_items} varied items, and the median annotator has {labels:g}."
        )
    if typical <= FEW_VOTES:
        sentences.append(
            f"Whether firm labels would hold in a wider pool: items have about {typical:g} votes."
        )
    apart = traits["assignment"] > BEYOND_TESTING
    if unseen := list(traits.index[apart & traits[TESTS].isna().any(axis=1)]):
        names = quoted(unseen, most=3, last="or")
        sentences.append(f"Whether groups by {names} differ: they mostly saw different items.")
    if traits.empty:
        sentences.append("Whether any group is left out: there are no annotator traits.")
    elif untested := list(traits.index[traits["kappa_p"].isna() & ~apart]):
        names = "any trait" if len(untested) == len(traits) else quoted(untested, most=3, last="or")
        sentences.append(
            f"Whether kappa differs by {names}: too few annotators in each group have one."
        )
    if len(open_gaps := traits["not_ruled_out"][traits["kappa_p"] > LEVEL]):
        sentences.append(
            f"Whether there are gaps too faint to show: up to {number(open_gaps.max())} in kappa "
            f"can't be ruled out ({open_gaps.idxmax()})."
        )
    return [*sentences, "What people who aren't in this pool would say."]
