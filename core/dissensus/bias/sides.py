"""Whose side a judge takes, and where it stands among the annotators."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.groups import representation_gap
from dissensus.agreement.majority import NO_MAJORITY, alike, majority_codes
from dissensus.agreement.matrix import LabelMatrix, sums
from dissensus.agreement.significance import LEVEL, MIN_GROUP, corrected
from dissensus.clustering.clusters import cluster_annotators
from dissensus.data import Dataset, DissensusError
from dissensus.evaluation.judges import Judged

FEWEST_TO_PLACE = 10  # labels
POSTS_KEPT = 500
LEANS = ["lean", "majority_lean"]


@dataclass(frozen=True)
class Side:
    """How a judge matches the groups of one trait.

    Attributes:
        groups: for those large enough to test: their `annotators`, how often the judge `matches`
            their labels, and its `lean` from `low` to `high` (95%). That is how much more often it
            matches them than the other people on the same items. `majority_lean` is the same figure
            for the majority label.
        favoured, disfavoured: the groups with the highest and the lowest lean; None without a test.
        p: of Welch's test over the groups, corrected for every trait that was tried.
        not_ruled_out: the widest gap in lean within any pair's 95% interval.
        gap, majority_gap: how much more often the judge, and the majority label, match the first
            group than the second on the posts that both labelled.
        beyond_majority: whether those two groups' gap is clearly wider than under the majority.
        posts: where the judge goes with the first and against the second, the clearest first.
        annotators: those whom it rests on.
    """

    trait: str
    groups: pd.DataFrame
    favoured: str | None = None
    disfavoured: str | None = None
    p: float = math.nan
    not_ruled_out: float = math.nan
    gap: float = math.nan
    majority_gap: float = math.nan
    beyond_majority: bool = False
    posts: tuple[str, ...] = ()
    annotators: tuple[str, ...] = ()

    @property
    def found(self) -> bool:
        """Whether the judge takes a side."""
        return self.p <= LEVEL


class Reclustered(NamedTuple):
    """Clusters that were found again from half of the items, and the other half of the items."""

    groups: pd.Series
    unused: pd.Index


def recluster(dataset: Dataset, traits: list[str]) -> dict[str, Reclustered]:
    """Find each saved clustering among these traits again, from half of the items.

    Clusters differ on the labels that made them, so a judge would seem to favour one by chance
    alone. A side among them counts only if it also shows on items that played no part in them.
    """
    derived = [trait for trait in traits if trait in dataset.derived]
    items, found = dataset.items.index, {}
    half = np.random.default_rng(0).permutation(len(items)) % 2 == 0
    for trait in derived:
        groups = pd.Series(index=dataset.annotators.index, dtype="category")
        with suppress(DissensusError):  # half of the items may be too few
            k = dataset.groups(trait).nunique()
            groups = cluster_annotators(dataset.only_items(items[half]), k=k).as_groups()
        found[trait] = Reclustered(groups.reindex(dataset.annotators.index), items[~half])
    return found


def measure_sides(
    judged: Judged, traits: list[str], reclustered: Mapping[str, Reclustered]
) -> dict[str, Side]:
    """Test each of these traits, all corrected together. The clearest comes first."""
    dataset = judged.dataset
    if not traits:
        return {}
    labels, majority = LabelMatrix.of(dataset), majority_codes(dataset)
    people = _leans(labels, judged.labels).set_axis(dataset.annotators.index)
    people["majority_lean"] = _leans(labels, majority)["lean"].to_numpy()
    people = people.dropna(subset="lean")
    sides = {trait: _side(judged, majority, people, dataset.groups(trait)) for trait in traits}
    for trait, again in reclustered.items():
        sides[trait] = _confirmed(sides[trait], judged, again)
    raw = pd.Series({trait: side.p for trait, side in sides.items()}, dtype=float)
    p = corrected(raw)
    return {trait: replace(sides[trait], p=float(p[trait])) for trait in raw.sort_values().index}


def _confirmed(side: Side, judged: Judged, again: Reclustered) -> Side:
    """A side among clusters, held to the new clusters and the items that they weren't made from."""
    dataset, labels = judged.dataset, LabelMatrix.of(judged.dataset)
    unused = labels.only(dataset.items.index.isin(again.unused)[labels.item])
    leans = _leans(unused, judged.labels)["lean"].set_axis(dataset.annotators.index)
    gap = representation_gap(leans, again.groups)
    if gap.undefined or side.favoured is None:
        return Side(side.trait, side.groups)
    of_new_cluster = leans.groupby(again.groups, observed=True).transform("mean")
    by_saved = of_new_cluster.groupby(dataset.groups(side.trait), observed=True).mean()
    same_way = by_saved[side.favoured] > by_saved[side.disfavoured]
    return replace(side, p=max(side.p, gap.p) if same_way else 1.0)


def _leans(labels: LabelMatrix, answers: np.ndarray) -> pd.DataFrame:
    """For each annotator: how often the answers match them, and how much more than the others.

    Raw agreement would blame the judge wherever a group was given harder items.
    """
    labels = labels.only((labels.company() > 0) & (answers[labels.item] != NO_MAJORITY))
    matches = alike(labels.scale)[labels.label, answers[labels.item]].astype(float)[:, None]
    each = pd.DataFrame(np.c_[matches, labels.residuals(matches)], columns=["matches", "lean"])
    return each.groupby(labels.annotator).mean().reindex(range(labels.annotators))


def _side(judged: Judged, majority: np.ndarray, people: pd.DataFrame, groups: pd.Series) -> Side:
    trait, by_group = str(groups.name), people.groupby(groups, observed=True)
    size = by_group.size()
    margin = by_group["lean"].sem() * scipy.stats.t.ppf(0.975, size - 1)
    table = size.to_frame("annotators").join(by_group.mean())
    table = table.assign(low=table["lean"] - margin, high=table["lean"] + margin)[size >= MIN_GROUP]
    gap = representation_gap(people["lean"], groups)
    if gap.undefined:
        return Side(trait, table)
    added = (people["lean"] - people["majority_lean"]).dropna()
    first, second = (added[groups[added.index] == name] for name in (gap.best, gap.worst))
    wider = min(len(first), len(second)) > 1 and first.var() + second.var() > 1e-12
    if wider:
        test = scipy.stats.ttest_ind(first, second, equal_var=False, alternative="greater")
        wider = test.pvalue <= LEVEL / 2
    two = gap.best, gap.worst
    gaps = [
        _gap_on_shared(judged.dataset, each, groups, *two) for each in (judged.labels, majority)
    ]
    if not gaps[0] > 0:  # they share too few posts, and are compared through the other groups
        gaps = list(table.loc[gap.best, LEANS] - table.loc[gap.worst, LEANS])
    return Side(
        trait,
        table,
        *two,
        gap.p,
        gap.not_ruled_out,
        gap=gaps[0],
        majority_gap=gaps[1],
        beyond_majority=bool(wider),
        posts=_dividing_posts(judged, groups, *two),
        annotators=tuple(people.index),
    )


def _gap_on_shared(dataset: Dataset, answers: np.ndarray, groups: pd.Series, *two: str) -> float:
    """The difference in matches within each post, weighted by how well that post measures it."""
    item, annotator, label = dataset.codes
    matches, size = alike(dataset.scale)[label, answers[item]], len(dataset.items)
    sides = [
        (groups == name).to_numpy()[annotator] & (answers[item] != NO_MAJORITY) for name in two
    ]
    first, second = (np.bincount(item, side, size) for side in sides)
    first_matched, second_matched = (np.bincount(item, side & matches, size) for side in sides)
    total = np.maximum(first + second, 1)
    weight = (first * second / total).sum()
    gaps = (first_matched * second - second_matched * first) / total
    return float(gaps.sum() / weight) if weight else math.nan


def _dividing_posts(
    judged: Judged, groups: pd.Series, favoured: str, disfavoured: str
) -> tuple[str, ...]:
    dataset = judged.dataset
    item, annotator, label = dataset.codes
    matches = alike(dataset.scale)[label, judged.labels[item]]
    net = np.where(matches, 1.0, -1.0)  # votes with the judge, minus votes against it
    with_it, against_it = (
        sign * np.bincount(item, net * (groups == name).to_numpy()[annotator], len(dataset.items))
        for name, sign in ((favoured, 1), (disfavoured, -1))
    )
    clarity = pd.Series(np.minimum(with_it, against_it), dataset.items.index)
    return tuple(clarity[clarity > 0].nlargest(POSTS_KEPT).index)


def place_annotators(dataset: Dataset) -> pd.DataFrame:
    """Each annotator's `kappa` with the other people on their items, and their `strictness`.

    Strictness is how far above those people they label, as a share of the scale's length. On a
    nominal scale it is how much more often they depart from the commonest label.
    """
    labels = LabelMatrix.of(dataset)
    labels = labels.only(labels.company() > 0)
    votes, distances, size = labels.votes(), dataset.scale.distances(), labels.annotators
    own, others = np.zeros((2, size, len(distances)))
    for code in range(len(distances)):
        chose = labels.label == code
        own[:, code] = np.bincount(labels.annotator, chose, size)
        share = (votes[labels.item, code] - chose) / labels.company()
        others[:, code] = np.bincount(labels.annotator, share, size)
    apart = (votes @ distances)[labels.item, labels.label] / labels.company()
    observed, given = sums(labels.annotator, apart[:, None], size)[:, 0], own.sum(axis=1)
    expected = ((own @ distances) * others).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        table = {
            "labels": given.astype(int),
            "kappa": 1 - given * observed / expected,
            "strictness": (own - others) @ _severity(dataset) / given,
        }
    return pd.DataFrame(table, dataset.annotators.index)[given >= FEWEST_TO_PLACE].dropna()


def strictness_of(judged: Judged, whole: Dataset) -> float:
    """A judge's strictness, as in `place_annotators`, on the items that it answered."""
    (item, _, label), severity = judged.dataset.codes, _severity(whole)
    return float((severity[judged.labels[item]] - severity[label]).mean())


def _severity(dataset: Dataset) -> np.ndarray:
    if dataset.scale.kind != "nominal":
        return dataset.scale.positions
    return (np.arange(len(dataset.scale)) != dataset.label_shares().argmax()).astype(float)
