"""Findings on queues, routing, juries, and the words that sway a prediction."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes, item_disagreement
from dissensus.agreement.violations import harm
from dissensus.data import Dataset, Scale
from dissensus.evaluation.held_out import HeldOut
from dissensus.findings.record import Finding
from dissensus.models.voters import Voters
from dissensus.review.explanations import LONGEST_WEIGHED, Highlights
from dissensus.review.jury import PANEL, POOL, Verdict
from dissensus.review.queue import Receipt, is_contested
from dissensus.review.routing import Budget, Routing

HEAD = 0.2
STATES = ("decided", "escalated", "proposed", "disputed")
CLEAR_LEAD = 0.55  # of two sides; a smaller share is called a split
HIGH_DOUBT = 0.2
SLIGHT_GAP = 0.05  # of the votes, between a panel and the pool
MOST_NAMED = 3  # labels
UNFAMILIAR = (
    "This post is unlike those that the model learnt from, so its prediction is only a guess. A "
    "person should decide."
)


def ranking_finding(held_out: HeldOut) -> Finding:
    """Whether annotators really did disagree more on the posts that a model ranks first."""
    ranked = item_disagreement(held_out.dataset).iloc[held_out.by_uncertainty]
    size = max(round(HEAD * len(ranked)), 1)
    head, rest = ranked.iloc[:size].mean(), ranked.iloc[size:].mean()
    if np.isnan([head, rest]).any():
        wording = "Too few test posts have two labels to check this ranking against."
        return Finding("ranking", wording, verdict="untested")
    wording = (
        "The model picks the {posts:count test post} that it expects people to disagree on most. "
        "On those, two annotators "
    )
    if held_out.dataset.scale.kind == "ordinal":
        wording += "average {head:.1f} points apart, against {rest:.1f} on the other {others:,}."
    else:
        wording += "disagree {head:.0%} of the time, against {rest:.0%} on the other {others:,}."
    figures = {"posts": size, "others": len(ranked) - size, "head": head, "rest": rest}
    return Finding("ranking", wording, figures=figures, items=list(ranked.index[:size]))


def progress_finding(posts: pd.DataFrame, states: pd.Series, arrived: int = 0) -> Finding:
    """How far the work on a queue has come.

    Args:
        states: of each post that isn't waiting.
        arrived: how many posts came in, counting those that the policy dealt with alone.
    """
    waiting = posts[~posts.index.isin(states.index)]
    figures = {state: int((states == state).sum()) for state in STATES}
    figures |= {"posts": len(posts), "waiting": len(waiting)}
    figures |= waiting[["fine_but_uncertain", "unfamiliar"]].sum().to_dict()
    figures["arrived"] = arrived
    wording = "Of {posts:count post}"
    if arrived > len(posts):
        wording = "{arrived:count post} came in. Of the {posts:,} for people to review"
    figures["sample"] = int(posts["action"].ne("review").sum())
    if figures["sample"]:
        wording += " ({sample:,} of them only to check the policy)"
    wording += ": {decided:,} decided, {escalated:,} escalated and {waiting:,} waiting."
    if figures["proposed"] and figures["disputed"]:
        wording += " The rest need a second opinion ({proposed:,}), or settling ({disputed:,})."
    elif figures["proposed"]:
        wording += " A second opinion is due on {proposed:,} more."
    elif figures["disputed"]:
        wording += " Two reviewers disagree on {disputed:,} more, under Escalations."
    if figures["fine_but_uncertain"]:
        wording += (
            " Among those that the model wouldn't flag, {fine_but_uncertain:,} are close calls."
        )
    if figures["unfamiliar"]:
        wording += " It can only guess at {unfamiliar:count post} unlike those that it learnt from."
    return Finding("queue progress", wording, figures=figures)


def receipt_finding(receipt: Receipt) -> Finding:
    """What became of some posts that were given to a queue."""
    wording = "Queued {held:count post}."
    if receipt.allow or receipt.remove:
        wording = (
            "Of {new:count new post}, the policy allowed {allow:,}, removed {remove:,} and sent "
            "{review:,} to review."
        )
    if receipt.held > receipt.review:
        wording += " A random {checked:,} of the others will be reviewed too, as a check."
    if receipt.repeats:
        wording += " Left out {repeats:count post} that the queue already had."
    figures = receipt._asdict() | {"checked": receipt.held - receipt.review}
    figures["new"] = receipt.allow + receipt.review + receipt.remove
    return Finding("receipt", wording, figures=figures)


def opinion_findings(opinions: pd.DataFrame) -> list[Finding]:
    """What each reviewer said of one post, with any reason and note."""
    found = []
    for _, opinion in opinions.iterrows():
        wording = "{reviewer} said {label:quoted}"
        wording += " ({reason})" if pd.notna(opinion["reason"]) else ""
        wording += ": “{note}”." if pd.notna(opinion["note"]) else "."
        found.append(Finding("opinion", wording, figures=opinion.to_dict()))
    return found


def in_ten(share: float) -> str:
    """`about 5 in 10`, `under 1 in 10`, `over 9 in 10`."""
    if not 0.1 <= share <= 0.9:
        return "under 1 in 10" if share < 0.1 else "over 9 in 10"
    return f"about {round(10 * share)} in 10"


def post_findings(
    post: pd.Series, scale: Scale, flagged: Sequence[str], *, anonymous: bool = False
) -> list[Finding]:
    """A queued post's predicted majority and, if any label is flagged, its harm in words."""
    figures = post[["prediction", "harm"]].to_dict()
    wording = "Predicted majority: {prediction:quoted}."
    if "spread" in post:
        figures["spread"] = float(f"{post['spread']:.2g}")
        wording = "Predicted median: {prediction:quoted}, with votes about {spread:g} either side."
    findings = [Finding("prediction", wording, figures=figures)]
    if pd.isna(post["harm"]):
        return findings
    act = "would label it {flagged:either}" if len(flagged) <= MOST_NAMED else "would flag it"
    who = "people" if anonymous else "annotators"
    wording, share = "{share} " + who + " " + act + ".", in_ten(post["harm"]).capitalize()
    # Where people would agree and the model can't tell on what, the share isn't a split of votes.
    if post["unfamiliar"] or (
        post["doubt"] >= HIGH_DOUBT and not is_contested(post["uncertainty"], scale)
    ):
        wording, share = "The chance that an annotator " + act + " is {share}.", share.lower()
    figures = figures | {"flagged": flagged, "share": share}
    return [*findings, Finding("harm", wording, figures=figures)]


def doubt_finding(post: pd.Series) -> Finding:
    """The chance that a queued post's predicted majority is wrong."""
    figures = {"doubt": post["doubt"], "chance": in_ten(post["doubt"])}
    wording = "The chance that the model has the majority wrong is {chance}."
    return Finding("doubt", wording, figures=figures)


def split_finding(post: pd.Series, scale: Scale, item_effect: bool) -> Finding:
    """Whether people would split on a queued post, or the model just can't tell.

    Args:
        item_effect: whether the model has one. Without, it can't tell the two apart.
    """
    splits, in_doubt = is_contested(post["uncertainty"], scale), post["doubt"] >= HIGH_DOUBT
    if not (splits or in_doubt):
        wording = "People would mostly agree, and the model is fairly sure of their answer."
    elif not item_effect:
        wording = (
            "People may split on it, or the model may just not know. This run can't say which."
        )
    elif not splits:
        wording = "People would mostly agree, but the model can't tell what they would say."
    elif in_doubt:
        wording = "People really split on posts like it, and the majority could go either way."
    else:
        wording = "People really split on posts like it, but the majority is fairly clear."
    return Finding("split", wording, figures=post[["uncertainty", "doubt"]].to_dict())


def order_note(item_effect: bool) -> str:
    """How uncertainty differs from doubt, for a model with or without an item effect."""
    note = (
        "People may agree on a post that the model isn't sure of, and split on one whose majority "
        "is clear."
    )
    return note if item_effect else f"{note} This run can't tell the two apart."


def unfamiliar_finding(posts: int) -> Finding:
    """How many of some scored posts are unfamiliar, and what to do with them."""
    wording = (
        "The model can only guess at {posts:count post} unlike those that it learnt from, marked "
        'in the column "unfamiliar". A person should decide such posts.'
    )
    return Finding("unfamiliar posts", wording, figures={"posts": posts})


def votes_finding(votes: pd.DataFrame, scale: Scale) -> Finding | None:
    """How an item was really labelled, given its row of `Dataset.votes`; None if it has none."""
    [words] = describe_votes(votes, scale)
    finding = partial(Finding, "votes", figures={"votes": words}, items=list(votes.index))
    return finding("In the dataset, {votes}.") if words else None


def similar_finding(post: pd.Series) -> Finding:
    """How one of the `SimilarPosts` was labelled, and how near it is."""
    wording = "{votes}." if post["votes"] else "Labelled {label}."
    wording += " Similarity {similarity:.2f}."
    return Finding("similar post", wording, figures=post.to_dict(), items=[str(post.name)])


def highlights_finding(result: Highlights) -> Finding:
    """The prediction and the disagreement that a post's words add up to."""
    wording = "The {about} is {prediction:.2f}."
    if result.label is not None:
        wording = "The model gives {label:quoted} {prediction:.0%} of the votes."
    wording += (
        " It puts the disagreement at {disagreement:.2f}, where 0 is none and 0.25 is an even "
        "split between two opposite labels."
    )
    first, last = result.passage or (0, len(result.text))
    if result.passage:
        wording = "This long post is judged by its most severe passage, shown here. " + wording
    if last - first > LONGEST_WEIGHED:
        wording += " Only the first {longest:,} characters are weighed."
    names = "about", "label", "prediction", "disagreement"
    figures = {name: getattr(result, name) for name in names}
    return Finding("highlights", wording, figures=figures | {"longest": LONGEST_WEIGHED})


def words_finding(result: Highlights, measure: str, slight: float) -> Finding:
    """The key to a post's colours, which says if all words move the measure under `slight`."""
    most = result.pieces[measure].abs().max()
    if measure == "disagreement":
        wording = "Orange words make the model expect more disagreement, and blue ones less."
    elif result.label is None:
        wording = "Orange words push the model toward higher labels, and blue ones toward lower."
    else:
        wording = "Orange words push the model toward {label:quoted}, and blue ones away from it."
    if most < slight:
        wording += " Here no word matters much on its own."
    figures = {"measure": measure, "most": most, "label": result.label}
    return Finding("words", wording, figures=figures)


def routing_finding(routing: Routing, at: Budget) -> Finding:
    """The errors that a review budget catches. The verdict is on doubt against softmax."""
    clear = at.doubt_lead[0] * at.doubt_lead[1] > 0
    wording = (
        "Reviewing the {reviewed:,} of {posts:count post} that it is least sure of catches "
        "{caught[doubt]:.0%} of the model's {errors:count error} (likely {low:.0%} to {high:.0%}). "
        "Picking those that people would disagree on most catches {caught[uncertainty]:.0%}, and "
        "random picks {caught[random]:.0%}."
    )
    if len(routing.by_softmax):
        wording += " Going by the majority baseline's confidence catches {caught[softmax]:.0%} of "
        wording += "them." if clear else "them, which is too close to the first way to call."
    if not np.isnan(at.baseline_alone):
        wording += " Of the baseline's own errors, its confidence catches {baseline_alone:.0%}."
    sizes = {"posts": len(routing.wrong), "errors": routing.wrong.sum()}
    caught = dict(zip(("uncertainty", "softmax", "random", "doubt"), at.caught, strict=True))
    return Finding(
        "routing",
        wording,
        verdict="found" if clear else "not found",
        figures=at._asdict() | sizes | {"caught": caught},
        interval=at.doubt_interval,
    )


def verdict_finding(verdict: Verdict) -> Finding:
    """A panel's verdict beside that of all the annotators."""
    shares, label, pool_label = verdict.shares, verdict.label, verdict.pool_label
    figures = {"size": verdict.seats.sum(), "label": label, "pool_label": pool_label}
    figures |= {"share": shares.at[PANEL, label], "pool_share": shares.at[POOL, pool_label]}
    seated = verdict.seats.index
    panel = "panel of {size:count annotator}"
    if seated.name is not None:
        one = " whose {trait:quoted} is {groups:quoted}"
        panel += one if len(seated) == 1 else " from {kinds} groups by {trait:quoted}"
    if verdict.medians:
        wording = (
            "The model predicts that on a " + panel + ", the median vote would be {label:quoted}. "
        )
        wording += "Among all annotators it would be {pool_label:quoted}."
    else:
        wording = "The model predicts that a " + panel + " would call this post {label:quoted}"
        wording += _if_close(shares.loc[PANEL]) + " ({share:.0%} of its votes). "
        wording += "All annotators together would "
        wording += "agree" if pool_label == label else "call it {pool_label:quoted}"
        wording += _if_close(shares.loc[POOL]) + " ({pool_share:.0%})."
    if (shares.loc[PANEL] - shares.loc[POOL]).abs().sum() / 2 < SLIGHT_GAP:
        wording += " So here this panel's votes hardly differ from everyone's."
    figures["kinds"] = len(seated)
    return Finding("verdict", wording, trait=seated.name, groups=list(seated), figures=figures)


def range_finding(verdict: Verdict) -> Finding:
    """How far a verdict depends on who is drawn. The range is at 90%, so it is a figure."""
    wording = "In nine of ten such panels, "
    if verdict.medians:
        wording += "the median would be from {range[0]:quoted} to {range[1]:quoted}."
    else:
        wording += "{label:quoted} would get {range[0]:.0%} to {range[1]:.0%} of the votes."
    ends, seated = verdict.medians or tuple(verdict.ranges.loc[verdict.label]), verdict.seats.index
    figures = {"label": verdict.label, "range": ends}
    return Finding("panel range", wording, trait=seated.name, groups=list(seated), figures=figures)


def flips_finding(flips: pd.DataFrame, of: int, seats: pd.Series) -> Finding:
    """How many outcomes a panel with these seats would change, and mostly which way."""
    figures = {"flipped": len(flips), "posts": of}
    wording = "This panel would decide all {posts:count test post} as all annotators would."
    if len(flips):
        labels, times = next(iter(flips.value_counts(["pool", "panel"]).items()))
        figures |= {"labels": labels, "times": times}
        wording = "This panel would flip {flipped:,} of {posts:count test post}, "
        wording += "{times:,} of them " if times < len(flips) else ""
        wording += "from {labels[0]:quoted} to {labels[1]:quoted}."
    finding = partial(Finding, "flips", trait=seats.index.name, groups=list(seats.index))
    return finding(wording, figures=figures, items=list(flips.index))


def sides_findings(shares: pd.DataFrame, scale: Scale, flagged: Collection[str]) -> list[Finding]:
    """The groups that would mostly flag a post, pass it or split; else those for each label.

    Args:
        shares: groups × labels. The index is named after the trait.
    """
    who = "annotators whose {trait:quoted} is {groups:either}"
    if flagged:
        share = pd.Series(harm(shares.to_numpy(), scale, flagged), shares.index, float).round(2)
        clear = [share >= CLEAR_LEAD, share <= round(1 - CLEAR_LEAD, 2)]
        sides = np.select(clear, ["flag", "pass"], "split")
        share = share.where(sides != "pass", 1 - share)
    else:
        share, sides = shares.max(axis=1), shares.idxmax(axis=1).to_numpy()
    finding, findings = partial(Finding, "side", trait=shares.index.name or "group"), []
    for side, own in share.groupby(sides):
        if not flagged:
            wording = "The " + who + " lean to {side:quoted} ({each:listed})."
        elif side == "split":
            wording = "The " + who + " would split ({each:listed} would flag it)."
        else:
            wording = "Most " + who + " would {side} it ({each:listed})."
        figures = {"side": side, "shares": own.tolist(), "each": [f"{one:.0%}" for one in own]}
        findings.append(finding(wording, groups=list(own.index), figures=figures))
    return findings


def majority_note(voters: Voters, scale: Scale) -> str:
    """How this model's predicted majority is decided."""
    if voters.by_vote and scale.is_long:
        return f"This run takes the median of one predicted label from each {voters.noun}."
    if voters.by_vote:
        return (
            f"This run takes a vote: each {voters.noun} casts one predicted label. So its votes "
            "look more one-sided than people's would, and can differ from the chance that an "
            "annotator flags the post."
        )
    winner = "median of the" if scale.kind == "ordinal" else "label with the most"
    note = f"The predicted majority is the {winner} expected votes."
    if voters.workloads:
        note += " Among all annotators, each counts by how many posts they labelled."
    return note


def error_note(dataset: Dataset) -> str:
    """What routing counts as an error, under the dataset's tie rule."""
    tie = "is never one" if dataset.ties == "drop" else f'counts as "{dataset.scale.positive}"'
    wrong = "isn't the actual one"
    if dataset.scale.is_long:
        wrong = "is more than a tenth of the scale from the actual one"
    return f"An error is a predicted majority that {wrong}. A tied post {tie}."


def _if_close(shares: pd.Series) -> str:
    first, second = shares.nlargest(2)
    return ", though only just" if first < CLEAR_LEAD * (first + second) else ""
