"""What a cluster's card says. Clusters go by their numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from dissensus.clustering.cards import ClusterCard
from dissensus.data import Scale
from dissensus.findings.groups import combined
from dissensus.findings.record import Finding

ALIKE = 0.05  # of the scale's length


def labelling_finding(
    card: ClusterCard, scale: Scale, name: str | None = None, *, in_prose: bool = False
) -> Finding:
    """The kinds of post on which a cluster stands out, or else how it labels overall.

    Args:
        name: the clustering's, if it has one.
        in_prose: opens with "They", as a card under a heading doesn't.
    """
    finding = partial(Finding, "cluster labelling", trait=name, groups=[str(card.number)])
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
        wording = "They stand out on " if in_prose else "Stand out on "
        wording += "posts whose {column} is " if concern.column else "posts that say "
        figures["column"] = concern.column
        wording += "{values:either}: " + rates + "."
        return finding(
            wording, figures=figures, items=list(concern.items), rests_on=concern.annotators
        )
    gap = card.rate["difference"]
    if scale.kind == "ordinal":
        gap /= abs(scale.numbers[-1] - scale.numbers[0]) or 1
    if abs(gap) < ALIKE:
        summary = "Are much like the rest overall" if in_prose else "Much like the rest overall"
    elif scale.kind == "nominal":
        summary = "Favour one label"
    elif scale.kind == "ordinal":
        summary = "Rate higher than the rest" if gap > 0 else "Rate lower than the rest"
    else:
        summary = "Say {label:quoted} " + ("more" if gap > 0 else "less") + " often than the rest"
        rates = "{own:.0%} of the time, others {others:.0%}"
    if in_prose:
        summary = f"They {summary[0].lower()}{summary[1:]}"
    return finding(f"{summary}: {rates}.", figures=figures)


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
        wording = "Who: {members:quoted " + ("2" if max(map(len, members)) < 16 else "1") + "}."
        return Finding("cluster members", wording, annotator=members[0], figures=figures)
    for trait, row in traits.iterrows():
        part = partial(Finding, "cluster members", trait=trait, figures=row.to_dict())
        if pd.isna(row["group"]):
            parts.append(part("typical {trait} is {members:g} (others {others:g})"))
        else:
            wording = "{trait} is {groups:quoted} for {members:.0f} of {known:.0f}"
            parts.append(part(wording, groups=[row["group"]]))
    return replace(combined("cluster members", "Who: {parts:listed}.", parts), rests_on=members)


def _figures(rate: Mapping[str, Any], scale: Scale) -> dict[str, Any]:
    return {name: rate[name] for name in ("own", "others", "label")} | {"lowest": scale.labels[0]}
