"""Whether a run is fit to use: what it finds, what it gets wrong, and what it is good for."""

import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from dissensus.agreement.violations import ties_are_violations
from dissensus.evaluation.fitness import FEWEST_POSTS, TOP, Fitness, Share, Use
from dissensus.evaluation.held_out import HeldOut
from dissensus.findings.record import Finding, Verdict

USES: dict[Use, str] = {
    "acting alone": "Acting alone",
    "ordering a queue": "Ordering a queue for people",
    "suggesting labels": "Suggesting labels to people",
    "nothing shown": "Nothing shown yet",
    "too few": "Too few posts to tell",
}
VERDICTS: dict[Use, Verdict] = {"nothing shown": "not found", "too few": "untested"}
MOST_NAMED = 3  # labels
BARE_LABEL = re.compile(r"[-+.\d]+|yes|no|true|false", re.IGNORECASE)  # it needs its task's name
ACTS_ALONE = "On posts like these it can act alone, if you can accept that many mistakes."
MORE = " Label more posts, or test it by k-fold, which tests it on every post in turn."


def fitness_finding(run: str, fitness: Fitness, held_out: HeldOut) -> Finding:
    """The first thing to say of a run: its counts, and what follows. `fitness_note` has the rest.

    Args:
        held_out: what its fitness was measured on.
    """
    figures: dict[str, Any] = vars(fitness) | {"run": run, "fewest": FEWEST_POSTS}
    if fitness.flagged:
        main, described = fitness.found, _violations(fitness, held_out)
        wording = _flagging(fitness, described) + " " + _advice_on_flagging(fitness)
    else:
        main, wording = fitness.right, _labelling(fitness) + " " + _advice_on_labelling(fitness)
    figures |= {"last": fitness.flagged[-1:], "task": held_out.dataset.task}
    figures["seldom"] = [
        Finding(
            "label found",
            "{label:quoted} ({found.count:,} of {found.of:count post})",
            figures={"label": label, "found": found},
        )
        for label, found in fitness.seldom_found.items()
    ]
    return Finding(
        "fitness",
        wording,
        verdict=VERDICTS.get(fitness.use, "found"),
        figures=figures,
        interval=(main.low, main.high) if main.of else None,
    )


def fitness_note(fitness: Fitness, held_out: HeldOut) -> Finding:
    """The evidence for the advice: the intervals, the top fifth, and which posts were counted."""
    shares = [share for share in fitness.by_repeat if not math.isnan(share)]
    figures: dict[str, Any] = vars(fitness) | {"top": TOP}
    wording = ""
    if fitness.found.of:
        wording += (
            "The fifth of the posts that it ranks highest holds {in_top_fifth.count:,} of the "
            "{in_top_fifth.of:,} to find ({in_top_fifth.share:.0%}, likely "
            + _range("in_top_fifth")
            + "), where a random fifth holds {top:.0%}. On more posts like these, it would likely "
            "find " + _range("found")
        )
        wrong = ", and " + _range("wrong_flags") + " of its flags would be wrong"
        wording += wrong + ". " if fitness.wrong_flags.of else ". "
    elif fitness.wrong_flags.of:
        wording += "Likely " + _range("wrong_flags") + " of its flags would be wrong. "
    elif not fitness.flagged and fitness.right.of:
        wording += "On more posts like these, it would likely be right on " + _range("right")
        wording += ", and guessing on " + _range("guessing") + ". "
    wording += "It was tested on {posts:count post} "
    if held_out.judge:
        wording += "that it answered."
    else:
        wording += "kept out of training, with the predictions that it gives by default."
    wording += " Ranges are 95% intervals."
    if fitness.undecided:
        wording += " Posts with no majority ({undecided:,}) count as neither right nor wrong."
    if held_out.unseen:
        wording += " The majority is that of all the annotators, not only the unseen ones."
    if len(fitness.by_repeat) > 1 and shares:
        figures |= {"repeats": len(fitness.by_repeat), "least": min(shares), "most": max(shares)}
        wording += " This is the first of {repeats} repeats; over all of them, it "
        wording += "finds" if fitness.flagged else "is right on"
        wording += " from {least:.0%} to {most:.0%}."
    return Finding("fitness note", wording, figures=figures)


def fitness_table(runs: Mapping[str, Fitness]) -> pd.DataFrame:
    """Runs side by side in words, with a column for each count that their advice rests on."""
    rows = {}
    for name, each in runs.items():
        shares = {"Majority right": each.right}
        if each.flagged:
            shares = {
                "Posts found": each.found,
                "Wrong flags": each.wrong_flags,
                "Found by reviewing a fifth": each.in_top_fifth,
            }
        rows[name] = {title: _cell(share) for title, share in shares.items()}
        rows[name]["Good for"] = USES[each.use]
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Run")


def _cell(share: Share) -> str:
    return f"{share.count:,} of {share.of:,} ({share.share:.0%})" if share.of else "0 of 0"


def _range(name: str) -> str:
    """The wording for the interval of the `Share` among the figures that has this name."""
    return "{X.low:.0%} to {X.high:.0%}".replace("X", name)


def _violations(fitness: Fitness, held_out: HeldOut) -> str:
    """The wording for what makes a post a violation. It names the labels, which may be harmless."""
    dataset, flagged = held_out.dataset, fitness.flagged
    labels = "{flagged:either}"
    places = [dataset.scale.labels.index(label) for label in flagged]
    in_a_row = dataset.scale.kind == "ordinal" and places[-1] - places[0] < len(places)
    if len(flagged) > MOST_NAMED and in_a_row:
        labels = "from {flagged[0]:quoted} to {last:quoted}"
    if BARE_LABEL.fullmatch(flagged[0]) and dataset.task.casefold() != "label":
        labels += " for {task:quoted}"
    if dataset.annotations.empty:
        return "labelled " + labels
    if ties_are_violations(dataset, flagged):
        return "that half or more of the annotators labelled " + labels
    return "that most annotators labelled " + labels


def _flagging(fitness: Fitness, violations: str) -> str:
    wrong, wording = fitness.wrong_flags, "The model {run:quoted} "
    if fitness.found.of:
        wording += "finds {found.count:,} of the {found.of:count test post} "
        wording += violations + " ({found.share:.0%})"
    else:
        wording += "had nothing to find: there is no test post " + violations
    if not wrong.of:
        return wording + ". It flags no post" + (", ties aside." if fitness.undecided else ".")
    verb = "is" if 1 in (wrong.count, wrong.of) else "are"
    wording += ", and {wrong_flags.count:,} of its {wrong_flags.of:count flag} " + verb
    return wording + " wrong ({wrong_flags.share:.0%})."


def _advice_on_flagging(fitness: Fitness) -> str:
    if fitness.use == "acting alone":
        return ACTS_ALONE
    if fitness.use == "ordering a queue":
        return "Use it to order a queue for people to review, not to act alone."
    if fitness.use == "nothing shown":
        return (
            "It isn't yet shown to be good for acting alone, or even for ordering a queue. Label "
            "more posts, or train another model."
        )
    scarce = "such posts" if fitness.found.of < FEWEST_POSTS else "other posts"
    return "There are too few " + scarce + " to tell what it is good for: it takes {fewest}." + MORE


def _labelling(fitness: Fitness) -> str:
    if not fitness.right.of:
        return "The model {run:quoted} had nothing to predict: no test post has a majority label."
    wording = (
        "The model {run:quoted} predicts the majority label of {right.count:,} of "
        "{right.of:count test post} ({right.share:.0%}), where always guessing {commonest:quoted} "
        "would get {guessing.count:,} right ({guessing.share:.0%})."
    )
    return wording + (" It seldom finds {seldom:listed 4}." if fitness.seldom_found else "")


def _advice_on_labelling(fitness: Fitness) -> str:
    if fitness.use == "acting alone":
        return ACTS_ALONE
    if fitness.use == "suggesting labels":
        return "Use it to suggest labels that people check, not to label posts alone."
    if fitness.use == "nothing shown":
        return "It isn't yet shown to do better than that guess, so don't rely on it."
    return (
        "There are too few posts to tell what it is good for: it takes {fewest} with the commonest "
        "label, and {fewest} with others." + MORE
    )
