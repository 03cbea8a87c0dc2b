"""Findings on clusters. As groups, clusters go by their numbers."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from dissensus.agreement.significance import LEVEL
from dissensus.clustering.cards import careless_clusters
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.hierarchy import Tree
from dissensus.clustering.matching import match
from dissensus.clustering.portraits import Portrait
from dissensus.clustering.representations import METHODS, MOST_TO_PAIR
from dissensus.clustering.verdict import (
    ASSIGNMENT,
    CAMP_KINDS,
    CONFOUNDED,
    LINKED,
    NOT_LINKED,
    TOO_FEW,
    Kind,
    Verdict,
)
from dissensus.data import Dataset, Scale
from dissensus.findings.groups import combined, contrast
from dissensus.findings.record import Finding

MEANINGS: dict[Kind, str] = {
    "camps": "{annotators:,} annotators form {k} real camps, which disagree on particular kinds of "
    "post. The same split holds on posts that weren't used to find it.",
    "loose camps": "{annotators:,} annotators form {k} rough camps, which disagree on particular "
    "kinds of post. Who is in which is uncertain.",
    "strictness": "{annotators:,} annotators differ in {how}, in {k} levels, with no sign of camps "
    "beyond that.",
    "loose strictness": "{annotators:,} annotators differ in {how}, in {k} rough levels, with no "
    "sign of camps beyond that.",
    "none": "{annotators:,} annotators show no sign of camps: their {k} clusters could be chance.",
}
KINDS: dict[Kind, str] = {
    "camps": "These are real camps, which disagree on particular kinds of post.",
    "loose camps": "These are rough camps: who is in which is uncertain.",
    "strictness": "These clusters are levels of strictness, with no sign of camps beyond that.",
    "loose strictness": "These clusters are rough levels of strictness, with no sign of camps.",
    "none": "There is no sign of camps: these clusters could be chance.",
}
LEVELS_OF = {
    "binary": "how readily they say {label:quoted}",
    "ordinal": "how high they rate",
    "nominal": "how often they give each label",
}
TOO_MANY = (
    "Camps can be checked among at most {most:,} annotators. Next: under Filters, in the sidebar, "
    "keep only the {most:,} most active."
)
KEEP = "Next: name and save the camps, at the foot of this page, and train a model on their views."
MIX = (
    "Next: give each post to annotators from different levels, or make the guidelines clearer. "
    "Don't treat these clusters as points of view."
)
COMPARE = "see on the Agreement page whether any group is outvoted."
ADVICE: dict[Kind, str] = {
    "camps": KEEP,
    "loose camps": KEEP + " Don't judge any one person by their camp.",
    "strictness": MIX,
    "loose strictness": MIX,
    "none": "Next: don't build on these clusters, and " + COMPARE,
}
LINKS = {
    LINKED: "They follow {traits:quoted}.",
    ASSIGNMENT: "Their link to {traits:quoted} is explained by who was given which items: it shows "
    "nearly as well when the labels are shuffled.",
    TOO_FEW: "They match {traits:quoted} exactly, but are too few to test.",
    CONFOUNDED: "No test holds for {traits:quoted}: members of a group share over twice as many "
    "items with each other as with outsiders.",
}
MOST_LINKED = 2


def sizes_finding(clustering: Clustering, name: str | None = None) -> Finding:
    """How many clusters, of what sizes. `name` is the clustering's, if it has one."""
    method, sizes = METHODS[clustering.tree.method].title, clustering.sizes
    wording = "{method} gives {k:count cluster} of {sizes:listed 12} annotators."
    figures = {"method": method, "k": clustering.k, "sizes": list(sizes)}
    groups = list(map(str, sizes.index))
    return Finding("cluster sizes", wording, trait=name, groups=groups, figures=figures)


def representation_finding(tree: Tree) -> Finding:
    """How a method placed these annotators."""
    kept, explained = tree.representation.components, tree.representation.explained
    if tree.method == "alpha":
        wording = "Two people with no post in common count as agreeing only by chance."
    elif tree.method == "kpca" and kept:
        wording = "{kept:count component} kept, explaining {explained:.1%} of the variance."
    elif tree.method == "kpca":
        wording = "Every annotator gave the same labels."
    elif kept:
        wording = (
            "It places them by their average label and {kept:count other pattern} in their labels."
        )
    else:
        wording = (
            "It places them by their average label alone: no other pattern stands out from "
            "shuffled labels."
        )
    return Finding("representation", wording, figures={"kept": kept, "explained": explained})


def verdict_finding(clustering: Clustering, verdict: Verdict | None, scale: Scale) -> Finding:
    """What the clusters amount to, with a caution if there are too few labels to find camps."""
    if verdict is None:
        return _unchecked(clustering, "Whether they are real hasn't been checked.")
    wording = MEANINGS[verdict.kind].replace("{how}", LEVELS_OF[scale.kind])
    if clustering.k == 1:
        wording = "{annotators:,} annotators aren't split into camps."
    elif verdict.kind == "none" and verdict.shuffle_p <= LEVEL:
        wording = (
            "{annotators:,} annotators show no sign of camps: their {k} clusters predict next to "
            "nothing about other posts."
        )
    if verdict.thin and verdict.kind not in CAMP_KINDS:
        wording += " With so few labels on each post, camps could be there and not show."
    figures = _sizes(clustering) | {"kind": verdict.kind, "p": verdict.shuffle_p}
    figures["label"] = scale.positive
    finding = partial(Finding, "cluster verdict", "The " + wording, figures=figures)
    return finding(verdict="not found" if verdict.kind == "none" else "found")


def checking_finding(clustering: Clustering) -> Finding:
    """What can be said while the checks run."""
    return _unchecked(clustering, "Checking whether they are real camps, or chance…")


def _unchecked(clustering: Clustering, ending: str) -> Finding:
    wording = "The {annotators:,} annotators are sorted into {k:count cluster}. " + ending
    return Finding("cluster verdict", wording, verdict="untested", figures=_sizes(clustering))


def _sizes(clustering: Clustering) -> dict[str, Any]:
    return {"annotators": len(clustering.clusters), "k": clustering.k}


def too_many_finding(annotators: int) -> Finding | None:
    """That a pool is too large for the checks, if it is, and the filter that makes it smaller."""
    if annotators <= MOST_TO_PAIR:
        return None
    return Finding("cluster advice", TOO_MANY, verdict="untested", figures={"most": MOST_TO_PAIR})


def advice_finding(clustering: Clustering, verdict: Verdict | None, held_out: int) -> Finding:
    """What to do about a verdict. `held_out` is the k that predicts unseen labels best."""
    k = clustering.k
    if verdict is None:
        if too_many := too_many_finding(len(clustering.clusters)):
            return too_many
        wording = "Next: have them checked, below, before building on them."
    elif verdict.kind == "none" and held_out not in (1, k):
        wording = "Next: try {k:count cluster}, the number that predicts unseen labels best."
    elif k == 1:
        wording = "No split predicts their labels any better. Next: " + COMPARE
    else:
        wording = ADVICE[verdict.kind]
    return Finding("cluster advice", wording, figures={"k": held_out})


def checks_finding(verdict: Verdict) -> Finding:
    """The three checks behind a verdict."""
    wording = (
        "On posts that weren't used to find them, the clusters predict {share:.0%} of the "
        "disagreement. Against shuffled labels, {p:p}. Clusters from two halves of the posts match "
        "by {stability:number}, where 0 is chance and 1 is the same."
    )
    figures = {"p": verdict.shuffle_p, "stability": verdict.stability, "gain": verdict.gain}
    if math.isnan(verdict.gain):
        wording = "There are too few posts to try the clusters on unseen ones."
    return Finding("cluster checks", wording, figures=figures | {"share": max(verdict.gain, 0)})


def other_k_finding(verdict: Verdict, k: int, held_out: int) -> Finding | None:
    """That held-out evidence prefers another number of clusters, if it does."""
    if held_out == k or verdict.kind == "none":
        return None
    wording = "Unseen labels are predicted best with {k:count cluster}."
    return Finding("choice of k", wording, figures={"k": held_out})


def why_trees_differ(dataset: Dataset) -> Finding:
    """Why the trees by agreement and by KPCA needn't match, given who labelled what."""
    share = len(dataset.annotations) / (len(dataset.annotators) * len(dataset.items))
    wording = "The two trees differ because the left joins people who agree on posts both saw. "
    if share < 0.9:
        wording += (
            "The right also joins people who were merely given the same posts, and here each "
            "saw about {percent:.2g}% of them."
        )
    else:
        wording += (
            "The right joins people whose labels match, without allowing for matches by chance."
        )
    return Finding("trees differ", wording, figures={"percent": 100 * share})


def linked_traits(verdict: Verdict | None) -> list[str]:
    """The traits that say most about who is in which cluster, of those that the clusters follow."""
    if verdict is None:
        return []
    followed = verdict.traits[verdict.traits["reading"].isin([LINKED, TOO_FEW])]
    return list(followed.sort_values("ami", ascending=False).index[:MOST_LINKED])


def link_findings(verdict: Verdict) -> list[Finding]:
    """Which traits the clusters follow, and which only seem to. Empty if none can be tested."""
    table, findings = verdict.traits.sort_values("ami", ascending=False), []
    for link, wording in LINKS.items():
        if len(rows := table[table["reading"] == link]):
            figures = rows.iloc[0].to_dict() | {"traits": list(rows.index)}
            finding = partial(Finding, "trait link", wording, trait=rows.index[0], figures=figures)
            if link in (TOO_FEW, CONFOUNDED):
                findings.append(finding(verdict="untested"))
            else:
                findings.append(finding(verdict="found" if link == LINKED else "not found"))
    if not findings and (table["reading"] == NOT_LINKED).any():
        wording = "There is no evidence that they follow any trait."
        return [Finding("trait link", wording, verdict="not found")]
    return findings


def careless_finding(
    clustering: Clustering, annotators: pd.DataFrame, name: str | None = None
) -> Finding | None:
    """That some clusters are mostly noise, if any are, given `read_annotators`."""
    noisy = list(map(str, careless_clusters(clustering, annotators)))
    wording = "Most of cluster {groups:listed}, though, may be careless rather than share a view."
    return Finding("careless cluster", wording, trait=name, groups=noisy) if noisy else None


def k_finding(held_out: int, paper: int) -> Finding:
    """The number of clusters by each rule."""
    wording = (
        "Held-out evidence chooses k = {held_out}: the fewest clusters that predict unseen labels "
        "about as well as any. Lo & Basile's rule chooses {paper}."
    )
    return Finding("choice of k", wording, figures={"held_out": held_out, "paper": paper})


def match_finding(first: Clustering, second: Clustering) -> Finding:
    """How alike two methods' clusters are."""
    wording = (
        "{methods:listed} match with an ARI of {ari:number}, where 0 is chance and 1 is the same "
        "clusters."
    )
    methods = [METHODS[each.tree.method].title for each in (first, second)]
    ari = match(first.clusters.to_numpy(), second.clusters.to_numpy())[0]
    return Finding("methods match", wording, figures={"methods": methods, "ari": ari})


def portrait_findings(portrait: Portrait, scale: Scale) -> list[Finding]:
    """How some annotators label, and then the traits that set them apart, if they have any."""
    finding = partial(Finding, "portrait", rests_on=list(portrait.members))
    labels, figures = contrast(portrait.rate, scale)
    wording = (
        f"They {labels}." if portrait.rate["items"] else "They share no items with anyone else."
    )
    findings = [finding(wording, figures=figures)]
    wording = "{trait} {groups:quoted} ({members:.0%}, others {others:.0%})"
    if parts := [
        finding(wording, trait=trait, groups=[row["group"]], figures=row.to_dict())
        for trait, row in portrait.traits.head(3).iterrows()
    ]:
        traits = combined("portrait", "More often than others: {parts:listed}.", parts)
        findings.append(replace(traits, rests_on=list(portrait.members)))
    return findings


def parting_finding(portrait: Portrait) -> Finding:
    """On how many items some annotators' majority differs from everyone else's."""
    items, members = list(portrait.posts.items.index), list(portrait.members)
    wording = "Their majority parts from the rest on "
    if items:
        wording += "{differ:,} of the {of:count item} on which both sides have one."
    else:
        wording += "no item with two votes from each side."
    figures = {"differ": len(items), "of": portrait.posts.compared}
    return Finding("divide", wording, figures=figures, rests_on=members, items=items)
