"""What a cluster's card says, and what was planted in the demo. Clusters go by their numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import scipy

from dissensus.clustering.cards import ClusterCard
from dissensus.clustering.clusters import Clustering
from dissensus.data import Scale
from dissensus.data.wording import listing
from dissensus.findings.groups import combined
from dissensus.findings.record import Finding
from dissensus.importing.demo.simulation import CAMPS, CARELESS

ALIKE = 0.05  # of the scale's length


def habit_finding(card: ClusterCard, scale: Scale, name: str | None = None) -> Finding:
    """What a cluster objects to that others don't, or else how strict it is.

    `name` is the clustering's, if it has one.
    """
    finding = partial(Finding, "cluster habit", trait=name, groups=[str(card.number)])
    if not card.rate["items"]:
        return finding("They share no posts with anyone else.")
    figures = _figures(card.rate, scale)
    rates = "they say {label:quoted} {own:.0%} of the time, others {others:.0%}"
    if scale.kind == "ordinal":
        rates = "they give {own:.1f} on average, others {others:.1f}"
        if not scale.is_numeric:
            rates += " (counting {lowest:quoted} as 0)"
    if concern := card.concern:
        figures |= {"own": concern.own, "others": concern.others, "values": concern.values}
        wording = "Object to " if scale.kind == "binary" else "Stand out on "
        wording += "posts whose {column} is " if concern.column else "posts that say "
        figures["column"] = concern.column
        wording += "{values:either}: " + rates + "."
        return finding(wording, figures=figures, items=list(concern.items))
    gap = card.rate["difference"]
    if scale.kind == "ordinal":
        gap /= abs(scale.numbers[-1] - scale.numbers[0]) or 1
    if abs(gap) < ALIKE:
        habit = "Much like the rest overall"
    elif scale.kind == "nominal":
        habit = "Favour one label"
    elif scale.kind == "ordinal":
        habit = "Rate higher than the rest" if gap > 0 else "Rate lower than the rest"
    else:
        habit = "Stricter than the rest" if gap > 0 else "More lenient than the rest"
    return finding(f"{habit}: {rates}.", figures=figures)


def post_finding(card: ClusterCard, item: str, scale: Scale) -> Finding:
    """How the cluster and the others labelled one of the card's posts."""
    figures = _figures(card.rate, scale) | card.posts.loc[item].to_dict()
    wording = "They gave it {own:.1f}, others {others:.1f}."
    if scale.kind != "ordinal":
        figures["own"] *= figures["own_votes"]
        figures["others"] *= figures["other_votes"]
        wording = (
            "{own:.0f} of {own_votes:.0f} said {label:quoted}; of the others, {others:.0f} of "
            "{other_votes:.0f}."
        )
    members = list(card.members)
    return Finding("cluster post", wording, figures=figures, rests_on=members, items=[item])


def who_finding(card: ClusterCard, traits: pd.DataFrame) -> Finding:
    """Who is in a cluster: by the traits in its `make_up`, or without any by name."""
    members, parts = list(card.members), []
    if traits.empty:
        figures = {"members": members}
        wording = (
            "Who: {members:listed 2}."
            if max(map(len, members)) < 16
            else "Who: {members:quoted 1}."
        )
        return Finding("cluster members", wording, annotator=members[0], figures=figures)
    for trait, row in traits.iterrows():
        part = partial(Finding, "cluster members", trait=trait, figures=row.to_dict())
        if pd.isna(row["group"]):
            parts.append(part("typical {trait} is {members:g} (others {others:g})"))
        else:
            wording = "{trait} is {groups:quoted} for {members:.0f} of {known:.0f}"
            parts.append(part(wording, groups=[row["group"]]))
    return replace(combined("cluster members", "Who: {parts:listed}.", parts), rests_on=members)


def planted_in_finding(card: ClusterCard, planted: pd.Series) -> Finding:
    """Which of the demo's planted camps a cluster's members come from."""
    sizes = planted[card.members].value_counts()
    figures = {"camps": [f"{size} {camp}" for camp, size in sizes.items()]}
    return Finding("planted camps", "Planted as: {camps:listed}.", figures=figures)


def planted_findings(clustering: Clustering, planted: pd.Series) -> list[Finding]:
    """The camps that were planted in the demo, and how many of their members were found.

    Camps and clusters are paired one to one, so neither one big cluster nor many small ones count
    as finding everybody.
    """
    planted = planted[clustering.clusters.index]
    careful = planted[planted != CARELESS]
    table = pd.crosstab(careful, clustering.clusters[careful.index]).to_numpy()
    found = table[scipy.optimize.linear_sum_assignment(table, maximize=True)].sum()
    camps = [
        f"{name} ({listing(kind.replace('_', ' ') for kind in camp.concerns) or 'nothing more'})"
        for name, camp in CAMPS.items()
    ]
    what = (
        "The demo's answer key: {size} camps were planted. All object to insults, and each to the "
        "kinds of post in brackets: "
        "{camps:listed}. Careless annotators label at random."
    )
    score = (
        "From the labels alone, {found} of the {of} camp members landed in their camp's cluster."
    )
    return [
        Finding("planted camps", what, figures={"size": len(camps), "camps": camps}),
        Finding("planted camps", score, figures={"found": int(found), "of": len(careful)}),
    ]


def _figures(rate: Mapping[str, Any], scale: Scale) -> dict[str, Any]:
    return {name: rate[name] for name in ("own", "others", "label")} | {"lowest": scale.labels[0]}
