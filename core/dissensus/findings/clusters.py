"""Findings on clusters. As groups, clusters go by their numbers."""

from dataclasses import replace
from functools import partial

import pandas as pd

from dissensus.agreement.annotators import CARELESS
from dissensus.agreement.significance import LEVEL
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.hierarchy import Tree
from dissensus.clustering.matching import match
from dissensus.clustering.portraits import Portrait
from dissensus.clustering.representations import METHODS
from dissensus.clustering.verdict import (
    ASSIGNMENT,
    CONFOUNDED,
    LINKED,
    NOT_LINKED,
    TOO_FEW,
    Kind,
    Verdict,
)
from dissensus.data import Scale
from dissensus.findings.groups import combined, contrast
from dissensus.findings.record import Finding

TITLES: dict[Kind, str] = {
    "camps": "Real camps",
    "loose camps": "Camps, loosely drawn",
    "strictness": "Levels of strictness",
    "loose strictness": "Strictness, loosely drawn",
    "none": "No evidence of clusters",
}
MEANINGS: dict[Kind, str] = {
    "camps": "They are real camps: members side with each other, beyond being strict or lenient.",
    "loose camps": "Members side with each other post by post, but who is in which is uncertain.",
    "strictness": "They differ in how strict they are, with no sign of camps beyond that.",
    "loose strictness": "They are rough levels of strictness, and who is in which is uncertain.",
    "none": "There is no evidence that they are more than noise.",
}
LINKS = {
    LINKED: "They follow {traits:quoted}.",
    ASSIGNMENT: "Their link to {traits:quoted} is explained by who was given which items: shuffled "
    "labels match {trait:quoted} much as well (AMI {shuffled_ami:number} against {ami:number}).",
    TOO_FEW: "They match {traits:quoted} exactly, but are too few to test.",
    CONFOUNDED: "No test holds for {traits:quoted}: members of a group share over twice as many "
    "items with each other as with outsiders.",
}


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
        wording = "Pairs that share no items count as alpha 0."
    elif tree.method == "kpca" and kept:
        wording = "{kept:count component} kept, explaining {explained:.1%} of the variance."
    elif tree.method == "kpca":
        wording = "Every annotator gave the same labels."
    elif kept:
        wording = "It places them by strictness and {kept:count other pattern} in their labels."
    else:
        wording = (
            "It places them by strictness alone: no other pattern stands out from shuffled labels."
        )
    return Finding("representation", wording, figures={"kept": kept, "explained": explained})


def verdict_finding(clustering: Clustering, verdict: Verdict | None) -> Finding:
    """What the clusters amount to, with a caution if there are too few labels to find camps."""
    finding = partial(Finding, "cluster verdict")
    if verdict is None:
        return finding("Whether they are real hasn't been checked.", verdict="untested")
    wording = MEANINGS[verdict.kind] if clustering.k > 1 else "That is, no split of the annotators."
    if verdict.kind == "none" and verdict.shuffle_p <= LEVEL:
        wording += (
            " They fit better than shuffled labels, but predict next to nothing on unseen items."
        )
    if verdict.thin and verdict.kind not in ("camps", "loose camps"):
        wording += " With so few labels an item, camps could be there and not show."
    figures = {"kind": verdict.kind, "p": verdict.shuffle_p}
    real = verdict.kind != "none"
    return finding(wording, verdict="found" if real else "not found", figures=figures)


def checks_finding(verdict: Verdict, *, brief: bool = False) -> Finding:
    """The three checks behind a verdict; `brief` for a narrow column."""
    wording = "Against shuffled labels {p:p}; stability {stability:number}; "
    if brief:
        wording = "Shuffle {p:p} · stability {stability:number} · "
    figures = {"p": verdict.shuffle_p, "stability": verdict.stability, "gain": verdict.gain}
    return Finding("cluster checks", wording + "held-out gain {gain:number 3}.", figures=figures)


def other_k_finding(verdict: Verdict, k: int, held_out: int) -> Finding | None:
    """That held-out evidence prefers another number of clusters, if it does."""
    if held_out == k or verdict.kind == "none":
        return None
    return Finding("choice of k", "Held-out evidence prefers k = {k}.", figures={"k": held_out})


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
    share = (annotators["reading"] == CARELESS).groupby(clustering.clusters).mean()
    noisy = [str(int(cluster)) for cluster in share.index[share > 0.5]]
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
    """How some annotators label, and then their most telling traits, if they have any."""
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
