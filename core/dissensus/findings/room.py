"""What a poll tells each person who voted, and what it tells a whole room."""

from functools import partial
from string import ascii_uppercase
from typing import NamedTuple

import pandas as pd

from dissensus.agreement.majority import NEAR, majority_labels
from dissensus.agreement.significance import MIN_GROUP
from dissensus.clustering.cards import ClusterCard
from dissensus.clustering.verdict import Kind
from dissensus.data import Dataset, Scale
from dissensus.data.wording import quoted
from dissensus.findings.cluster_cards import labelling_finding
from dissensus.findings.groups import combined
from dissensus.findings.record import Finding
from dissensus.review.poll import ModelVotes, NearestCamp, Poll, Standing, Votes
from dissensus.review.room import RoomCamps, RoomResults

CONTENT_NOTE = (
    "Some of these posts may be offensive. You can skip any of them, or stop at any time."
)
SIMULATED = "The posts were written by a model, and the dataset's annotators are simulated."
TOO_FEW = (
    f"No post has {MIN_GROUP} votes, so the room's splits would give people away and aren't shown."
)
MEDIAN = (
    " On this scale the majority is the middle score, and a score is outvoted when it is over "
    f"{NEAR:.0%} of the scale away."
)
CAMPS_MEAN: dict[Kind, str] = {
    "camps": "They disagree on particular posts, more than chance would give.",
    "loose camps": "They disagree on particular posts, more than chance would give. Who is in "
    "which is uncertain.",
    "strictness": "They differ in how they use the labels overall, more than chance would give.",
    "loose strictness": "They differ in how they use the labels overall, more than chance would "
    "give. Who is in which is uncertain.",
    "none": "With so few posts, such a split could be chance.",
}


class PersonalFindings(NamedTuple):
    """What one person is told: how often they were outvoted, and how often the `others` were; the
    `camp` that they are nearest; and the post on which they stood most `alone`, if any.
    """

    lead: Finding
    others: Finding | None
    camp: Finding
    alone: Finding | None


def personal_findings(
    poll: Poll, own: Votes, room: RoomResults | None = None, name: str = ""
) -> PersonalFindings:
    """Place someone in their `room`, where they go by a `name`; or else among the annotators."""
    scale, standing = poll.dataset.scale, room.place(own) if room else poll.place(own)
    if room and room.camps and (own_camp := room.camps.of(name)):
        camp = _own_camp(own_camp, room.camps.kind, scale)
    elif nearest := poll.nearest_camp(own):
        camp = _nearest_camp(nearest, scale)
    else:
        wording = "Your votes put you no nearer one of the dataset's camps than another."
        wording = wording if poll.camps else "No camps were found to place you in."
        camp = Finding("nearest camp", wording, verdict="untested")
    lead = _outvoted(standing, in_room=room is not None)
    return PersonalFindings(
        lead, _others(standing, len(own), scale), camp, _most_alone(standing, scale)
    )


def usual_question(dataset: Dataset) -> str:
    """What to ask of each post, until a presenter words it better."""
    scale = dataset.scale
    about = "" if dataset.task in ("label", *scale.labels) else f" for {quoted([dataset.task])}"
    if scale.kind == "ordinal":
        low, high = (quoted([scale.labels[end]]) for end in (0, -1))
        return f"How do you rate this post{about}, from {low} to {high}?"
    return f"Which label would you give this post{about}?"


def camp_name(number: int) -> str:
    """A room's camps have letters, which tells them from the dataset's numbered clusters."""
    return f"Camp {ascii_uppercase[number - 1]}"


def room_finding(results: RoomResults) -> Finding:
    """How much of the room the majority label would drop."""
    rows, dataset = results.outvoted, results.dataset
    lost = rows[rows["outvoted"]]
    figures = {
        "people": len(dataset.annotators),
        "decided": rows["item"].nunique(),
        "lost": len(lost),
        "votes": len(rows),
        "outvoted": lost["annotator"].nunique(),
        "tied": len(dataset.items) - rows["item"].nunique(),
    }
    wording = "{people:,} people voted."
    if figures["tied"]:
        wording += " They were tied on {tied:count post}."
    if len(lost):
        who = "all" if figures["outvoted"] == figures["people"] else "{outvoted:,} of these"
        wording += (
            " Keep only the majority's label on {decided:count post}, and {lost:,} of {votes:,} "
            "votes are thrown away: " + who + " {people:,} people would go unheard at least once."
        )
    else:
        wording += " Nobody was outvoted."
    wording += MEDIAN if dataset.scale.is_long else ""
    return Finding("room", wording, figures=figures, items=list(lost["item"].unique()))


def camps_finding(camps: RoomCamps | None) -> Finding:
    """Whether the room has camps."""
    if camps is None:
        wording = (
            "No camps can be shown: that takes two sides with {fewest} people or more on each."
        )
        return Finding("room camps", wording, verdict="untested", figures={"fewest": MIN_GROUP})
    sizes = [len(card.members) for card in camps.cards]
    return Finding(
        "room camps",
        "The room divides best into {k} camps, of {sizes:listed} people. " + CAMPS_MEAN[camps.kind],
        verdict="not found" if camps.kind == "none" else "found",
        figures={"k": len(sizes), "sizes": sizes},
    )


def group_finding(results: RoomResults, trait: str) -> Finding:
    """How often each group was outvoted. It describes this room, and tests nothing."""
    table = results.by_group(trait)
    if len(table) < 2:
        wording = "Comparing by {trait:quoted} takes two groups of {fewest}, and a few posts."
        return Finding("room groups", wording, trait=trait, figures={"fewest": MIN_GROUP})
    part = partial(Finding, "room groups", "{share:.0%} for {groups:quoted} ({people:.0f} people)")
    parts = [
        part(trait=trait, groups=[str(g)], figures=row.to_dict()) for g, row in table.iterrows()
    ]
    wording = "By {trait:quoted}, the share of votes that were outvoted is {parts:listed 12}."
    return combined("room groups", wording, parts)


def annotators_finding(results: RoomResults, poll: Poll) -> Finding | None:
    """Where the room's majority isn't the dataset's: the posts for a team to talk over."""
    differs = results.against(majority_labels(poll.dataset).dropna().to_dict())
    wording = "The room's majority matches the dataset's label on {same} of the {posts:count post}"
    return _comparison(wording + " on which neither was tied.", differs)


def model_finding(results: RoomResults, model: ModelVotes) -> Finding:
    """How often a model or a judge votes with the room."""
    wording = "{name:quoted} votes with the room's majority on {same} of the {posts:count post}"
    found = _comparison(wording + " that both decided.", results.against(model.labels), model)
    none = "{name:quoted} has no vote on any post that has a majority here."
    return found or Finding("room and others", none, figures={"name": model.name})


def _comparison(
    wording: str, differs: pd.Series, model: ModelVotes | None = None
) -> Finding | None:
    if differs.empty:
        return None
    figures = {"same": int((~differs).sum()), "posts": len(differs), "name": model and model.name}
    return Finding("room and others", wording, figures=figures, items=list(differs.index[differs]))


def _outvoted(standing: Standing, *, in_room: bool) -> Finding:
    """How often someone was outvoted: by their room, or else by the dataset's annotators."""
    posts = standing.posts
    if posts.empty:
        wording = "You voted on no post that enough others voted on, so nobody could outvote you."
        return Finding("standing", wording, verdict="untested")
    opening = "You were" if in_room else "Beside the dataset's annotators, you would have been"
    figures = {"outvoted": int(posts["outvoted"].sum()), "posts": len(posts)}
    wording = opening + " outvoted on {outvoted} of {posts:count post}."
    return Finding("standing", wording, figures=figures, items=list(posts.index[posts["outvoted"]]))


def _others(standing: Standing, voted: int, scale: Scale) -> Finding | None:
    """The same for the others, as a yardstick, and what doesn't count."""
    if standing.posts.empty:
        return None
    figures = {
        "share": standing.others_outvoted,
        "tied": int(standing.posts["tied"].sum()),
        "uncounted": voted - len(standing.posts),
    }
    wording = "Of the others' votes on those posts, {share:.0%} were outvoted."
    if figures["tied"]:
        wording += " On {tied:count post} the vote was tied, which outvotes nobody."
    if figures["uncounted"]:
        wording += " Too few voted on {uncounted:count other post} of yours."
    return Finding("standing", wording + (MEDIAN if scale.is_long else ""), figures=figures)


def _most_alone(standing: Standing, scale: Scale) -> Finding | None:
    if (item := standing.most_alone) is None:
        return None
    row = standing.posts.loc[item]
    who = "{alike:,}" if row["alike"] else "none"
    what = "anything near it" if scale.is_long else "the same"
    wording = f"You chose {{label:quoted}}, and {who} of the {{others:count other}} chose {what}."
    return Finding("most alone", wording, figures=row.to_dict(), items=[item])


def _nearest_camp(nearest: NearestCamp, scale: Scale) -> Finding:
    """The dataset's camp that someone is nearest, and what that camp is like."""
    camp = nearest.camp
    wording = (
        "Among the dataset's annotators, you are nearest Cluster {groups[0]} ({people:,} people)"
    )
    matches = ": {alike:,} of their {votes:count label} on these posts match yours."
    wording += "." if scale.kind == "ordinal" else matches  # a rating can be near, and not match
    figures = {"people": len(camp.members), "alike": nearest.alike, "votes": nearest.votes}
    where = Finding("nearest camp", wording, groups=[str(camp.number)], figures=figures)
    return _with_habits(where, camp, scale)


def _own_camp(camp: ClusterCard, kind: Kind, scale: Scale) -> Finding:
    """The room's camp that someone is in."""
    wording = "In this room you are nearest {name}, of {people:,} people"
    wording += ", though the room's camps could be chance." if kind == "none" else "."
    figures = {"name": camp_name(camp.number), "people": len(camp.members)}
    return _with_habits(Finding("nearest camp", wording, figures=figures), camp, scale)


def _with_habits(where: Finding, camp: ClusterCard, scale: Scale) -> Finding:
    habits = labelling_finding(camp, scale, in_prose=True)
    return combined(where.kind, "{parts[0]} {parts[1]}", [where, habits])
