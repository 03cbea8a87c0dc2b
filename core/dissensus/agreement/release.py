"""Can the majority label be released?"""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from dissensus.agreement.firmness import firmness
from dissensus.agreement.kappa import excess_kappa
from dissensus.agreement.overview import trait_overview
from dissensus.agreement.significance import LEVEL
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
        traits: the overview of all traits.
        excess: each annotator's kappa beyond what their items would give anybody.
        left_out, cannot_tell: in sentences.
    """

    form: Form
    items: pd.DataFrame
    traits: pd.DataFrame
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


def judge_release(dataset: Dataset, agreement: Agreement, seed: int = 0) -> Release:
    """Prefer annotator-level labels if a group is left out or labels differently.

    Otherwise prefer soft labels, unless nine majorities in ten are firm.
    """
    items = firmness(dataset)
    excess = excess_kappa(dataset, agreement.rules, seed=seed)
    traits = trait_overview(dataset, excess, seed)
    form: Form = "majority" if (items["state"] == "firm").mean() >= MOSTLY_FIRM else "soft"
    if (traits[["kappa_p", "rate_p"]] <= LEVEL).any(axis=None):
        form = "annotator-level"
    left_out = _left_out(traits, agreement)
    return Release(form, items, traits, excess, left_out, _cannot_tell(dataset, agreement, traits))


def _left_out(traits: pd.DataFrame, agreement: Agreement) -> list[str]:
    sentences = [
        f"{row.Index}: {quoted([row.least_represented])} is represented worst, by "
        f"{number(row.kappa_gap)} in kappa."
        for row in traits[traits["kappa_p"] <= LEVEL].itertuples()
    ]
    if not sentences and (tested := int(traits["kappa_p"].count())):
        sentences.append(
            f"No evidence that a group is represented worse, in {count(tested, 'trait')}."
        )
    if differing := list(traits.index[traits["rate_p"] <= LEVEL]):
        sentences.append(f"Groups label the same items differently by {listing(differing)}.")
    if len(kappa := agreement.kappa) and (below := int((kappa <= agreement.chance_kappa).sum())):
        sentences.append(
            f"{below:,} of {count(len(kappa), 'annotator')} are represented no better than someone "
            "who labels at random."
        )
    return sentences or ["Nobody that this data can point to."]


def _cannot_tell(dataset: Dataset, agreement: Agreement, traits: pd.DataFrame) -> list[str]:
    sentences = []
    everyone, typical = len(dataset.annotators), dataset.votes().sum(axis=1).median()
    if without := everyone - len(agreement.kappa):
        labels = dataset.annotations.groupby("annotator").size().median()
        sentences.append(
            f"How well {without:,} of {count(everyone, 'annotator')} are represented: kappa needs "
            f"{agreement.rules.min_items} varied items, and a typical one labelled {labels:g}."
        )
    if typical <= FEW_VOTES:
        sentences.append(
            f"Whether firm labels would hold in a wider pool: items have about {typical:g} votes."
        )
    if traits.empty:
        sentences.append("Whether any group is left out: there are no annotator traits.")
    elif untested := list(traits.index[traits["kappa_p"].isna()]):
        names = (
            "any trait" if len(untested) == len(traits) else listing(untested, most=3, last="or")
        )
        sentences.append(
            f"Whether kappa differs by {names}: too few annotators in each group have one."
        )
    if len(open_gaps := traits["not_ruled_out"][traits["kappa_p"] > LEVEL]):
        sentences.append(
            f"Whether there are gaps too faint to show: up to {number(open_gaps.max())} in kappa "
            "can't be "
            f"ruled out ({open_gaps.idxmax()})."
        )
    return [*sentences, "What people who aren't in this pool would say."]
