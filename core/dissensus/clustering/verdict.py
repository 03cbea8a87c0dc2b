"""Are the clusters real, and do they follow a trait? Ward's linkage always returns some."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.agreement.groups import BEYOND_TESTING, assignment_ratio
from dissensus.agreement.health import ENOUGH_LABELS_AN_ITEM
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import LEVEL, upper_p
from dissensus.clustering import validation
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.hierarchy import Tree, cut, link
from dissensus.clustering.matching import ami
from dissensus.clustering.representations import require_pairable
from dissensus.data import Dataset
from dissensus.data.result import Result

Kind = Literal["camps", "loose camps", "strictness", "loose strictness", "none"]
CAMP_KINDS = ("camps", "loose camps")
CHECKING = "Checking clusters"
STABLE = 0.5
TOPIC_GAIN = 0.01
LINKED = "linked"
ASSIGNMENT = "explained by who was given which items"
NOT_LINKED = "no evidence of a link"
TOO_FEW = "matches, but among too few annotators to test"
CONFOUNDED = "can't be tested: its groups were given different items"
DERIVED = "not tested: found in these same labels"
UNDEFINED = "can't be tested: a single group or cluster"
PERMUTATIONS = 999


@dataclass(frozen=True)
class Verdict(Result):
    """What a clustering amounts to.

    Attributes:
        kind: "camps" side together post by post, and "strictness" only in how often they flag;
            "loose" ones have members who change between halves of the data. Else "none".
        shuffle_p: that clusters of shuffled labels fit their labels as well.
        stability: the ARI between clusterings of two halves of the items.
        gain: the share of disagreement on held-out items that the clusters predict.
        topic_gain: the part of that which isn't some annotators simply being stricter.
        thin: whether there are too few labels an item to count on finding camps.
        traits: `Clustering.traits`, with each trait's `p`, `corrected_p`, `shuffled_ami` and
            `assignment` (see `trait_links`), and the outcome in a few words as `reading`.
    """

    kind: Kind
    shuffle_p: float
    stability: float
    gain: float
    topic_gain: float
    thin: bool
    traits: pd.DataFrame


@dataclass(frozen=True)
class Shuffles:
    """Trees of `sample_for_checks`, shuffled within each item, ready to cut at any k."""

    labels: list[np.ndarray]
    linkages: list[np.ndarray]


def cluster_shuffles(
    dataset: Dataset,
    method: str,
    shuffles: int | None = None,
    seed: int = 0,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Shuffles:
    """Shuffle the labels and cluster again: 99 times, or 39 in a large pool."""
    require_pairable(len(dataset.annotators), CHECKING)
    labels, rng = validation.sample_for_checks(LabelMatrix.of(dataset)), np.random.default_rng(seed)
    times = shuffles or (99 if labels.annotators <= validation.LARGE_POOL else 39)
    dealt = [labels.shuffled(rng).label.astype(np.int16) for _ in range(times)]
    linkages = []
    for done, each in enumerate(dealt):
        report(done, times)
        linkages.append(link(replace(labels, label=each), method, rng)[1])
    return Shuffles(dealt, linkages)


def judge_clusters(dataset: Dataset, clustering: Clustering, *, seed: int = 0) -> Verdict:
    """Run the shuffle, stability and held-out checks, and test the clusters' link to each trait.

    Where every annotator shares 20,000 items or more with others, the checks run on a fixed random
    sample of the items that leaves each of them about 10,000 or more.

    Args:
        dataset: the labels that were clustered.
        clustering: from `cluster_annotators`.
        seed: for the shuffles and the halves.

    Example:
        >>> judge_clusters(demo, cluster_annotators(demo, k=1)).kind
        'none'
    """
    return judge_with(dataset, clustering, None, None, seed)


def judge_with(
    dataset: Dataset,
    clustering: Clustering,
    halves: validation.SplitHalves | None,
    shuffles: Shuffles | None,
    seed: int = 0,
) -> Verdict:
    """`judge_clusters`, reusing any split halves and shuffles, which don't depend on k."""
    labels, k = LabelMatrix.of(dataset), clustering.k
    sparse = bool(np.median(labels.company()) + 1 < ENOUGH_LABELS_AN_ITEM)
    if k == 1:
        traits = trait_links(dataset, clustering, [clustering.clusters.to_numpy()])
        return Verdict("none", nan, nan, nan, nan, sparse, traits)
    require_pairable(labels.annotators, CHECKING)
    if halves is None or k not in halves.mean.index:
        halves = validation.validate_by_halves(dataset, clustering.tree, ks=[k], seed=seed)
    shuffles = shuffles or cluster_shuffles(dataset, clustering.tree.method, seed=seed)
    cuts = [cut(linkage, k) for linkage in shuffles.linkages]
    sample, observed = validation.sample_for_checks(labels), clustering.clusters.to_numpy()
    if sample is not labels:  # what is set against the shuffles must come from the same labels
        observed = cut(link(sample, clustering.tree.method, np.random.default_rng(seed))[1], k)

    def fit(label: np.ndarray, clusters: np.ndarray) -> float:
        dealt = replace(sample, label=label)
        return validation.GainScorer(dealt, dealt).explained(clusters)[1]

    null = np.array(list(map(fit, shuffles.labels, cuts)))
    p = float(upper_p(fit(sample.label, observed), null))
    stability, gain, topic = halves.mean.reindex([k]).iloc[0][["stability", "total", "topic"]]
    kind: Kind = "none"
    if p <= LEVEL and gain >= validation.SMALLEST_GAIN:
        stable = stability >= STABLE
        if beyond_strictness(clustering.tree, halves, k):
            kind = "camps" if stable else "loose camps"
        else:
            kind = "strictness" if stable else "loose strictness"
    traits = trait_links(dataset, clustering, [observed, *cuts], seed)
    return Verdict(kind, p, stability, gain, topic, sparse, traits)


def beyond_strictness(tree: Tree, halves: validation.SplitHalves, k: int) -> bool:
    """Whether cluster-mates side together on unseen items, beyond being equally strict.

    They can't be said to if the tree was grown from nothing but strictness.
    """
    if tree.method == "lean" and not tree.representation.components:
        return False
    gain, topic = halves.mean.reindex([k]).iloc[0][["total", "topic"]]
    return bool(topic >= max(TOPIC_GAIN, validation.TOPIC_SHARE * gain))


def trait_links(
    dataset: Dataset, clustering: Clustering, cuts: list[np.ndarray], seed: int = 0
) -> pd.DataFrame:
    """The clustering's table of traits, with a test of each.

    Adds `shuffled_ami`, the mean over clusterings of shuffled labels; `p`, the larger of that
    null's and that from permuting profiles; `corrected_p` across the traits; the `assignment`
    ratio; and a `reading`.

    Args:
        cuts: the clusters of the labels that were shuffled: first as given, then in each shuffle.
    """
    labels, rng = LabelMatrix.of(dataset), np.random.default_rng(seed)
    table, clusters = clustering.traits.copy(), clustering.clusters.to_numpy()
    table["assignment"] = [assignment_ratio(labels, dataset.groups(trait)) for trait in table.index]
    outcome = pd.Series(NOT_LINKED, table.index, dtype="str")  # a later reason overrides an earlier
    outcome[table["assignment"] > BEYOND_TESTING] = CONFOUNDED
    outcome[table["ami"].isna()] = UNDEFINED
    outcome[table.index.isin(dataset.derived)] = DERIVED
    tested = table.index[outcome == NOT_LINKED]
    if tested.empty:
        return table.assign(shuffled_ami=np.nan, p=np.nan, corrected_p=np.nan, reading=outcome)

    # Each null is draws × traits, with what was observed as its first row.
    by_shuffle, by_profile = [], []
    for trait in tested:
        groups = pd.factorize(dataset.groups(trait))[0]
        known = groups >= 0
        by_shuffle.append(ami(np.array(cuts)[:, known], groups[known]))
        profiles = rng.permuted(np.tile(groups[known], (PERMUTATIONS + 1, 1)), axis=1)
        profiles[0] = groups[known]
        by_profile.append(ami(profiles, clusters[known]))
    shuffle, profile = np.array(by_shuffle).T, np.array(by_profile).T
    p = np.maximum(upper_p(shuffle[0], shuffle[1:]), upper_p(profile[0], profile[1:]))
    beats_shuffle = _corrected_across_traits(shuffle)
    beats_profiles = _corrected_across_traits(profile)
    corrected = np.maximum.reduce([p, beats_shuffle, beats_profiles])
    matched = (beats_profiles <= LEVEL) & (upper_p(shuffle[0], shuffle[1:]) > LEVEL)
    matched &= shuffle[1:].mean(axis=0) >= shuffle[0] / 2  # not merely a near miss
    exact = shuffle[0] > 0.99
    outcome[tested] = np.select(
        [corrected <= LEVEL, matched, exact], [LINKED, ASSIGNMENT, TOO_FEW], NOT_LINKED
    )
    columns = {"shuffled_ami": shuffle[1:].mean(axis=0), "p": p, "corrected_p": corrected}
    return table.join(pd.DataFrame(columns, tested)).assign(reading=outcome)


def _corrected_across_traits(draws: np.ndarray) -> np.ndarray:
    """Each trait against the most extreme of all traits in each draw (Westfall and Young)."""
    z = (draws - draws.mean(axis=0)) / np.maximum(draws.std(axis=0), 1e-9)
    return upper_p(z[0], z[1:].max(axis=1, keepdims=True))
