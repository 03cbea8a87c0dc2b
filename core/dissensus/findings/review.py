"""What queues, policies, juries and a post's words come to."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.items import describe_votes, item_disagreement
from dissensus.agreement.violations import harm, most_flagged
from dissensus.data import Dataset, Scale
from dissensus.evaluation.held_out import HeldOut
from dissensus.findings.record import Finding
from dissensus.models.voters import Voters
from dissensus.review.explanations import LONGEST_WEIGHED, Highlights
from dissensus.review.jury import PANEL, POOL, Verdict
from dissensus.review.policy import Consequences
from dissensus.review.queue import assess
from dissensus.review.routing import Budget, Routing

HEAD = 0.2
CLEAR_LEAD = 0.55  # of two sides; a smaller share is called a split
# People split on a post whose uncertainty is this share of that of votes cast at random, or more.
# Between two labels, that is a vote of four to one or closer.
SPLIT = 0.64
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


def progress_finding(posts: pd.DataFrame, states: pd.Series) -> Finding:
    """How far the work on a queue has come, given the state of each post that isn't waiting."""
    waiting = posts[["fine_but_uncertain", "unfamiliar"]].drop(states.index)
    figures = {state: int((states == state).sum()) for state in ("decided", "escalated")}
    figures |= {"posts": len(posts), "waiting": len(waiting)} | waiting.sum().to_dict()
    wording = (
        "Of {posts:count post}: {decided:,} decided, {escalated:,} escalated and {waiting:,} "
        "waiting."
    )
    if figures["fine_but_uncertain"]:
        wording += (
            " Among those that the model wouldn't flag, {fine_but_uncertain:,} are close calls."
        )
    if figures["unfamiliar"]:
        wording += " It can only guess at {unfamiliar:count post} unlike those that it learnt from."
    return Finding("queue progress", wording, figures=figures)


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
    if post["unfamiliar"] or (post["doubt"] >= HIGH_DOUBT and not _splits(post, scale)):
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
    splits, in_doubt = _splits(post, scale), post["doubt"] >= HIGH_DOUBT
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
        "{caught[3]:.0%} of the model's {errors:count error} (likely {low:.0%} to {high:.0%}). "
        "Picking those that people would disagree on most catches {caught[0]:.0%}, and random "
        "picks {caught[2]:.0%}."
    )
    if len(routing.by_softmax):
        wording += " Going by the majority baseline's confidence catches {caught[1]:.0%} of "
        wording += "them." if clear else "them, which is too close to the first way to call."
    if not np.isnan(at.baseline_alone):
        wording += " Of the baseline's own errors, its confidence catches {baseline_alone:.0%}."
    sizes = {"posts": len(routing.wrong), "errors": routing.wrong.sum()}
    return Finding(
        "routing",
        wording,
        verdict="found" if clear else "not found",
        figures=at._asdict() | sizes | {"caught": at.caught.tolist()},
        interval=at.doubt_interval,
    )


def policy_findings(tried: Consequences) -> list[Finding]:
    """The work that a policy leaves to people, both kinds of mistake, and any tied posts."""
    counts, size = tried.counts, len(tried.posts)
    reviewed, removed = counts.loc["review"].sum(), counts.loc["remove"].drop("tied").sum()
    wording = "Of {posts:count test post}, this policy sends {reviewed:,} to review ({share:.0%})."
    figures = {"posts": size, "reviewed": reviewed, "share": reviewed / size}
    figures["unfamiliar"] = int(tried.posts["unfamiliar"].sum())
    if figures["unfamiliar"]:
        wording += " That includes {unfamiliar:,} unlike the posts that the model learnt from."
    violations = counts["violations"].sum()
    findings = [
        Finding("review load", wording, figures=figures),
        _mistakes("Wrongful removals", tried.wrongful_removals, removed, "removal"),
        _mistakes("Missed violations", tried.missed_violations, violations, "violation"),
    ]
    if (tied := counts["tied"].drop("review")).any():
        wording = (
            "Those counts leave out tied posts, of which it removes {remove:,} "
            "and allows {allow:,}."
        )
        findings.append(Finding("tied posts", wording, figures=tied.to_dict()))
    return findings


def misses_finding(held_out: HeldOut, flagged: tuple[str, ...]) -> Finding | None:
    """Whether "fine, but uncertain" posts are missed violations more often than other fine ones."""
    dataset = held_out.dataset
    posts = assess(held_out.prediction.pool, dataset.scale, flagged).set_axis(dataset.items.index)
    posts["missed"] = most_flagged(dataset, flagged) == 1
    fine = posts[~posts["prediction"].isin(flagged)]
    uncertain, rest = (fine["missed"][fine["fine_but_uncertain"] == kind] for kind in (True, False))
    if uncertain.empty or rest.empty:
        return None
    figures = {"missed": uncertain.sum(), "uncertain": len(uncertain), "share": uncertain.mean()}
    wording = "Half or more of the" if _ties_are_violations(dataset, flagged) else "Most"
    wording += (
        ' annotators flagged {missed:,} of the {uncertain:,} "fine, but uncertain" posts '
        "({share:.0%}), against {rest:.0%} of the {others:count other} that the model would pass."
    )
    figures |= {"rest": rest.mean(), "others": len(rest)}
    return Finding("uncertain passes", wording, figures=figures, items=list(uncertain.index))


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


def violation_note(dataset: Dataset, flagged: Collection[str]) -> str:
    """What a policy is judged against, under the dataset's tie rule."""
    most = "half or more" if _ties_are_violations(dataset, flagged) else "most"
    return f"A violation is a post that {most} of its annotators flagged."


def _ties_are_violations(dataset: Dataset, flagged: Collection[str]) -> bool:
    return dataset.ties == "positive" and dataset.scale.positive in flagged


def _mistakes(title: str, posts: pd.DataFrame, of: int, noun: str) -> Finding:
    figures = {"wrong": len(posts), "of": of, "noun": noun, "share": len(posts) / (of or np.nan)}
    finding = partial(Finding, title.lower(), figures=figures, items=list(posts.index))
    if not of:
        return finding(title + ": none, since there is no {noun}.", verdict="untested")
    low, high = scipy.stats.binomtest(len(posts), of).proportion_ci(method="wilson")
    wording = ": {wrong:,} of {of:count {noun}} ({share:.0%}; {low:.0%} to {high:.0%})."
    return finding(title + wording, interval=(low, high))


def _splits(post: pd.Series, scale: Scale) -> bool:
    at_random = scale.variance(np.full(len(scale), 1 / len(scale)))
    return bool(post["uncertainty"] >= SPLIT * at_random)


def _if_close(shares: pd.Series) -> str:
    first, second = shares.nlargest(2)
    return ", though only just" if first < CLEAR_LEAD * (first + second) else ""
