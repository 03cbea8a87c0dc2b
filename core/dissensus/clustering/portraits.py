"""Who is in a cluster, or in any other set of annotators, and how they label."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from dissensus.agreement.erasure import Divide, dividing_items
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import against_others
from dissensus.dataset import Dataset
from dissensus.wording import listing, quoted

NOTABLE_EXCESS = 0.2


@dataclass(frozen=True)
class Portrait:
    """A set of annotators against everyone else. It describes, and tests nothing.

    Attributes:
        strictness: how they label the items that others labelled too, in a sentence.
        traits: for each trait, the group that they have most more of than the others do, with its
            share of the `members` and of the `others`; the most telling first.
        posts: where they part from the rest.
    """

    members: pd.Index
    strictness: str
    traits: pd.DataFrame
    posts: Divide

    @property
    def typically(self) -> str:
        """Their most telling traits, in a sentence."""
        notable = self.traits[self.traits["members"] - self.traits["others"] >= NOTABLE_EXCESS]
        parts = [
            f"{row.Index} {quoted([row.group])} ({row.members:.0%}, others {row.others:.0%})"
            for row in notable.head(3).itertuples()
        ]
        return f"More often than others: {listing(parts)}." if parts else ""


def portray(dataset: Dataset, members: Collection[str]) -> Portrait:
    """Describe some annotators."""
    inside = dataset.annotators.index.isin(members)
    rows = {}
    for trait in dataset.traits:
        groups = dataset.groups(trait)
        own, others = (groups[side].value_counts(normalize=True) for side in (inside, ~inside))
        if trait not in dataset.derived and (excess := (own - others).dropna()).size:
            rows[trait] = excess.idxmax(), own[excess.idxmax()], others[excess.idxmax()]
    traits = pd.DataFrame(
        rows.values(), pd.Index(rows, name="trait"), ["group", "members", "others"]
    )
    order = (traits["others"] - traits["members"]).argsort()
    return Portrait(
        members=dataset.annotators.index[inside],
        strictness=_strictness(dataset, against_others(LabelMatrix.of(dataset), inside)),
        traits=traits.iloc[order],
        posts=dividing_items(dataset, members),
    )


def _strictness(dataset: Dataset, rate: dict) -> str:
    own, others = rate["own"], rate["others"]
    if math.isnan(own):
        return "They share no items with anyone else."
    if dataset.scale.kind == "ordinal":
        return f"They average {own:.2f} where others average {others:.2f}."
    return (
        f"They choose {quoted([rate['label']])} {own:.0%} of the time; others, on the same items, "
        f"{others:.0%}."
    )
