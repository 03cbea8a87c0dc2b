"""What the checks on a queue show: of its policy, and of its reviewers."""

import math
from collections import defaultdict
from functools import partial

import pandas as pd

from dissensus.findings.bias import policy_term_findings
from dissensus.findings.record import Finding
from dissensus.review.mistakes import mistakes_by_term
from dissensus.review.policy import ACTIONS, Policy
from dissensus.review.quality import RECENT_DAYS, Estimate, LiveCheck, LiveRates, Oversight

NO_REASON = "(none given)"
FEWEST_OVERTURNED = 3  # before a warning, so that one reviewer's slip raises none
SAMPLE_NOTE = (
    f"These rates are for the last {RECENT_DAYS} days of posts under the present policy, with 95% "
    "intervals. A post from a time when fewer were sampled counts for more. Reviewers can be "
    "wrong too, so where second opinions are on, a decision against the policy always gets one."
)
PAIRS_NOTE = (
    "Contested posts get second opinions more often, so reviewers agree more on the queue as a "
    "whole."
)
MISTAKES = {"allow": "missed violations", "remove": "wrongful removals"}
TOO_MANY = {
    "allow": "The policy is letting through {value:.0%} of the violations",
    "remove": "Of the policy's removals, {value:.0%} are of fine posts",
}


def volume_finding(oversight: Oversight) -> Finding:
    """How many posts a queue has received, and what was done with them."""
    volumes = oversight.volumes
    if volumes.empty:
        return Finding("volumes", "No post has arrived yet.")
    figures = volumes.groupby("action")["posts"].sum().reindex(ACTIONS, fill_value=0).to_dict()
    figures |= {
        "posts": volumes["posts"].sum(),
        "days": volumes["day"].agg(["min", "max"]).tolist(),
    }
    wording = "The queue received {posts:count post} "
    wording += "on {days[0]}." if volumes["day"].nunique() == 1 else "from {days[0]} to {days[1]}."
    if figures["review"] < figures["posts"]:
        wording += (
            " Its policy allowed {allow:,}, removed {remove:,} and sent {review:,} to people."
        )
    return Finding("volumes", wording, figures=figures)


def breaches(rates: LiveRates, policy: Policy) -> list[Finding]:
    """A warning for each ceiling that the live posts have clearly passed."""
    return [
        Finding(
            "guarantee broken",
            TOO_MANY[action] + " ({low:.0%} to {high:.0%}), over its ceiling of {ceiling:.4g}%. "
            "Today's posts, or the team's judgement, may differ from the test posts'. Choose a "
            "stricter policy, or add the decisions to the dataset and train again.",
            verdict="found",
            figures={"value": rate.value, "ceiling": 100 * ceiling},
            interval=(rate.low, rate.high),
        )
        for action, (rate, ceiling) in _ceilings(rates, policy).items()
        if rate.low > ceiling and rates.overturned[action] >= FEWEST_OVERTURNED
    ]


def guarantee_status(rates: LiveRates, policy: Policy) -> Finding:
    """Whether the sample shows the guarantee to hold, to be broken, or neither yet."""
    finding, ceilings = partial(Finding, "guarantee status"), _ceilings(rates, policy)
    if not ceilings:
        return finding("This policy has no ceiling that a sample could check.", verdict="untested")
    if breaches(rates, policy):
        return finding("The policy is breaking its guarantee on live posts.", verdict="found")
    if all(rate.high <= ceiling for rate, ceiling in ceilings.values()):
        return finding("The policy is keeping its guarantee on live posts.", verdict="not found")
    limits = defaultdict(list)  # by the sentence that is true of them
    for action, (rate, ceiling) in ceilings.items():
        if rate.high <= ceiling:
            sentence = "The policy is keeping {}."
        elif rate.value > ceiling:
            sentence = "So far the policy is over {}, but that may be chance."
        else:
            sentence = "It is too early to tell if the policy keeps {}."
        limits[sentence].append(f"{100 * ceiling:.4g}% on {MISTAKES[action]}")
    sentences = []
    for sentence, each in limits.items():
        noun = "ceiling" if len(each) == 1 else "ceilings"
        sentences.append(sentence.format(f"its {noun} of {' and '.join(each)}"))
    sentences.append("The answer gets firmer as more posts are sampled and decided.")
    return finding(" ".join(sentences), verdict="untested")


def rate_findings(rates: LiveRates) -> list[Finding]:
    """The misses, the wrongful removals and the prevalence, each with the sample behind it."""
    found = []
    if rates.posts["allow"]:
        wording = "Reviewers flagged {wrong:,} of {checked:count sampled post} that it allowed."
        if not math.isnan(rates.missed.value):
            wording += " It misses about {value:.0%} of the violations"
            wording += " ({low:.0%} to {high:.0%})."
        found.append(_rate("allow", wording, rates.missed, rates.violations["allow"], rates))
    if rates.posts["remove"]:
        wording = (
            "Reviewers found {wrong:,} of {checked:count sampled removal} fine. About {value:.0%} "
            "of all its removals are wrongful ({low:.0%} to {high:.0%})."
        )
        wrong = rates.checked["remove"] - rates.violations["remove"]
        found.append(_rate("remove", wording, rates.wrongful, wrong, rates))
    if not math.isnan((rate := rates.prevalence).value):
        wording = "Reviewers would flag about {value:.0%} of all {posts:count post}"
        wording += " ({low:.0%} to {high:.0%})."
        figures = {"value": rate.value, "posts": rates.posts.sum()}
        found.append(Finding("prevalence", wording, figures=figures, interval=rate[1:]))
    return found


def sample_term_findings(check: LiveCheck) -> list[Finding]:
    """Whether the mistakes in the random sample fall on posts that mention some group."""
    return policy_term_findings(mistakes_by_term(check.sample))


def second_opinions_finding(oversight: Oversight) -> Finding:
    """How often a second reviewer disagreed, and how many of those posts are decided now."""
    disputed = oversight.pairs.query("action == 'disputed'").index
    settled = oversight.standing["state"].reindex(disputed) == "decided"
    figures = {"disputed": len(disputed), "settled": settled.sum()}
    if not (pairs := len(oversight.pairs)):
        return Finding("second opinions", "No post has had a second opinion.", verdict="untested")
    wording = "Two reviewers decided {pairs:count post} blind, and disagreed on {disputed:,}."
    if figures["settled"]:
        wording += " The team has settled {settled:,} of those."
    return Finding("second opinions", wording, figures=figures | {"pairs": pairs})


def decisions_table(oversight: Oversight) -> pd.DataFrame:
    """How many posts were finally given each label, by what the policy did and by the reason."""
    decided = oversight.standing.query("state == 'decided'").join(oversight.posts["action"])
    decided = decided.fillna({"reason": NO_REASON})
    return decided.groupby(["label", "action", "reason"]).size().rename("posts").reset_index()


def history_table(oversight: Oversight) -> pd.DataFrame:
    """Each change of settings: `since` when, the `policy`, its `rule`, and the `checks`."""
    rows = []
    for since, settings, policy in oversight.periods:
        checks = [f"a random sample of {100 * settings.sample:g}%"] if policy else []
        if settings.second_opinions is not None:
            share = 100 * settings.second_opinions
            checks.append(f"second opinions on contested posts and {share:g}% of the others")
        rule = policy.describe() if policy else "People review every post."
        when = since[:16].replace("T", " ")
        rows.append([when, settings.policy or "none", rule, "; ".join(checks) or "none"])
    return pd.DataFrame(rows, columns=["since", "policy", "rule", "checks"]).set_index("since")


def _ceilings(rates: LiveRates, policy: Policy) -> dict[str, tuple[Estimate, float]]:
    """Each rate with its ceiling, by the action whose mistakes it counts."""
    found = {}
    if policy.max_missed is not None:
        found["allow"] = rates.missed, policy.max_missed
    if policy.max_wrongful is not None and rates.posts["remove"]:
        found["remove"] = rates.wrongful, policy.max_wrongful
    return found


def _rate(action: str, wording: str, rate: Estimate, wrong: int, rates: LiveRates) -> Finding:
    figures = {"value": rate.value, "wrong": wrong, "checked": rates.checked[action]}
    figures["posts"] = rates.posts[action]
    figures["done"] = "allowed" if action == "allow" else "removed"
    if not figures["checked"]:
        wording = "None of the {posts:count post} that the policy {done} has been checked yet."
        return Finding("live rate", wording, verdict="untested", figures=figures)
    return Finding("live rate", wording, figures=figures, interval=rate[1:])
