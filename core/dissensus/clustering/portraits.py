"""Who is in a cluster, or in any other set of annotators, and how they label."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dissensus.agreement.items import Divide, dividing_items
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import against_others
from dissensus.data import Dataset

NOTABLE = 3  # standard errors; with many traits and few members, less is often luck


@dataclass(frozen=True)
class Portrait:
    """A set of annotators against everyone else. It describes, and tests nothing.

    Attributes:
        rate: how they label the items that others labelled too, as a row of `Rates.groups`.
        traits: the traits with a `group` that is notably more common among them, the clearest
            first: its share of the `members` and of the `others`, and the gap as a `z` score.
        posts: where they part from the rest.
    """

    members: pd.Index
    rate: dict[str, Any]
    traits: pd.DataFrame
    posts: Divide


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
    columns = ["group", "members", "others", "z"]
    traits = pd.DataFrame(rows.values(), pd.Index(rows, name="trait"), columns)
    return Portrait(
        members=dataset.annotators.index[inside],
        rate=against_others(LabelMatrix.of(dataset), inside),
        traits=traits[traits["z"] >= NOTABLE].sort_values("z", ascending=False),
        posts=dividing_items(dataset, members, chance=False),
    )
