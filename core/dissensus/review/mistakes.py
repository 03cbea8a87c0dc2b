"""Who bears a policy's mistakes: which annotators it overrules, and which posts it gets wrong."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dissensus.agreement.significance import corrected
from dissensus.bias.lexicon import TERMS
from dissensus.bias.terms import TermErrors, errors_by_term
from dissensus.data import Dataset
from dissensus.evaluation.groups import GroupMeans, group_means
from dissensus.evaluation.held_out import HeldOut
from dissensus.review.policy import Policy

UNHEARD, OVERRULED = "flags allowed", "passes removed"


@dataclass(frozen=True)
class Burden:
    """How often a policy acts against the labels of each of a trait's groups.

    Attributes:
        kind: `UNHEARD`, the share of an annotator's flags that are on posts which the policy
            allows; or `OVERRULED`, that of their other labels on posts which it removes.
        means: of those shares, by group.
        p: that the worst group would stand out so far by chance, over all traits and both kinds.
            NaN for groups that were found in these very labels.
        annotators: those with a label of this kind.
        items: where the policy acts against the worst group's labels, the most of them first.
    """

    trait: str
    kind: str
    means: GroupMeans
    p: float
    annotators: pd.Index
    items: list[str]


def burdens(policy: Policy, held_out: HeldOut, dataset: Dataset) -> list[Burden]:
    """For each of a dataset's traits, and each kind of mistake that the policy can make."""
    actions = policy.tried_on(held_out).posts["action"]
    rows = held_out.dataset.annotations
    flags, action = rows["label"].isin(policy.flagged), rows["item"].map(actions)
    kinds = {UNHEARD: (action == "allow")[flags], OVERRULED: (action == "remove")[~flags]}
    found = []
    for kind, against in kinds.items():
        if not against.any():
            continue
        shares = against.groupby(rows["annotator"]).mean()
        theirs = rows.loc[against.index[against]]
        for trait in dataset.traits:
            groups = dataset.groups(trait)
            means = group_means(shares, groups)
            items = theirs["item"][theirs["annotator"].map(groups) == means.worst]
            p = np.nan if trait in dataset.derived else means.p
            most_first = list(items.value_counts().index)
            found.append(Burden(trait, kind, means, p, shares.index, most_first))
    adjusted = corrected(pd.Series([burden.p for burden in found], dtype=float))
    return [replace(burden, p=p) for burden, p in zip(found, adjusted, strict=True)]


def mistakes_by_term(posts: pd.DataFrame, terms: Iterable[str] = TERMS) -> TermErrors:
    """Wrongful removals among the fine posts, and misses among the violations, by term.

    Args:
        posts: each one's `text`, `action` and `truth`, as in `Consequences`.
    """
    wrong = {
        "false positives": (posts["action"] == "remove").where(posts["truth"] == "fine"),
        "false negatives": (posts["action"] == "allow").where(posts["truth"] == "violations"),
    }
    errors = errors_by_term(pd.DataFrame(wrong).astype(float), posts["text"], terms)
    return replace(errors, of_policy=True)
