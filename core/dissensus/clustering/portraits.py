"""Who is in a cluster, or in any other set of annotators, and how they label."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dissensus.agreement.items import Divide, dividing_items
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import against_others
from dissensus.data.dataset import Dataset
from dissensus.data.wording import listing, quoted
from dissensus.findings.groups import contrast

NOTABLE = 3  # standard errors; with many traits and few members, less is often luck


@dataclass(frozen=True)
class Portrait:
    """A set of annotators against everyone else. It describes, and tests nothing.

    Attributes:
        strictness: how they label the items that others labelled too, in a sentence.
        traits: for each trait, the group that they have most more of than the others do, with its
            share of the `members` and of the `others`, and the gap as a `z` score.
        posts: where they part from the rest.
    """

    members: pd.Index
    strictness: str
    traits: pd.DataFrame
    posts: Divide

    @property
    def typically(self) -> str:
        """Their most telling traits, in a sentence."""
        notable = self.traits[self.traits["z"] >= NOTABLE]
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
            group = excess.idxmax()
            share, sizes = (groups.dropna() == group).mean(), groups.groupby(inside).count()
            error = math.sqrt(share * (1 - share) * (1 / sizes).sum())
            rows[trait] = group, own[group], others[group], excess[group] / (error or math.inf)
    traits = pd.DataFrame(
        rows.values(), pd.Index(rows, name="trait"), ["group", "members", "others", "z"]
    )
    return Portrait(
        members=dataset.annotators.index[inside],
        strictness=_strictness(dataset, against_others(LabelMatrix.of(dataset), inside)),
        traits=traits.sort_values("z", ascending=False),
        posts=dividing_items(dataset, members, chance=False),
    )


def _strictness(dataset: Dataset, rate: dict[str, Any]) -> str:
    if not rate["items"]:
        return "They share no items with anyone else."
    return f"They {contrast(rate, dataset.scale)}."
