"""What a policy promises, what it takes, and who bears its mistakes."""

import math
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.agreement.violations import most_flagged, ties_are_violations
from dissensus.data import Dataset
from dissensus.evaluation.held_out import HeldOut
from dissensus.findings.bias import policy_term_findings
from dissensus.findings.groups import WHOSE
from dissensus.findings.record import Finding, Verdict
from dissensus.review.guarantee import PolicyChoice, Team
from dissensus.review.mistakes import OVERRULED, UNHEARD, Burden, burdens, mistakes_by_term
from dissensus.review.policy import Consequences, Policy
from dissensus.review.queue import assess

HARDLY_SAVES = 0.8  # of the posts, as the least that people must review
TIME_FOR_CHECKS = (
    "Your team's time is counted with the checks: two decisions for each post that it reviews, "
    "and one for each in a random sample of 5%."
)
BY_HAND = (
    "These thresholds were set by hand, so they carry no guarantee. Tuned until the figures look "
    "good, they will do a little worse on new posts."
)
BURDENS = {
    UNHEARD: ("flag a post", "lets it through"),
    OVERRULED: ("find a post fine", "removes it"),
}


def choice_findings(choice: PolicyChoice, team: Team | None = None) -> list[Finding]:
    """Whether the wishes can all be met, what to do if not, and what the model is fit for."""
    figures = {
        "reviewed": choice.reviewed,
        "least": choice.least_reviewed,
        "least_wrongful": choice.least_wrongful,
        "budget": choice.budget,
        "reachable": choice.most_missed_in_budget,
        "violations": choice.violations,
        "needed": choice.violations_needed,
        "missed": _percent(choice.policy.max_missed or 0),
        "wrongful": _percent(choice.policy.max_wrongful or 0),
    }
    if team:
        figures |= {"a_day": round(choice.reviewed * team.posts_a_day), "have": team.reviewers}
        figures |= {"of": team.posts_a_day, "need": team.reviewers_for(choice.least_reviewed)}
    wording = _feasible(choice, team) if choice.feasible else _infeasible(choice, team)
    verdict: Verdict = "found" if choice.feasible else "not found"
    findings = [Finding("policy choice", wording, verdict=verdict, figures=figures)]
    if choice.budget == 1:
        findings.append(
            Finding("fit for", "People have time to read every post, so it removes none.")
        )
    elif choice.least_reviewed >= HARDLY_SAVES and choice.violations >= choice.violations_needed:
        wording = "With these ceilings, the model is fit only for ordering a queue."
        findings.append(Finding("fit for", wording))
    elif not choice.policy.removes:
        wording = (
            "It removes nothing by itself: the test posts can't show that {wrongful} or fewer of "
            "its removals would be wrongful."
        )
        if choice.least_wrongful > (choice.policy.max_wrongful or 0):
            wording += " It could remove some with a ceiling of {least_wrongful:.0%}."
        findings.append(Finding("fit for", wording, figures=figures))
    return findings


def _feasible(choice: PolicyChoice, team: Team | None) -> str:
    if team:
        wording = (
            "Your team can run this. It would review about {a_day:,} of {of:count post} a day."
        )
    else:
        wording = "This can be done, if people review {reviewed:.0%} of the posts."
    if choice.policy.max_missed is not None and choice.reviewed - choice.least_reviewed >= 0.01:
        wording += (
            " Reviewing {least:.0%} of the posts would be enough for your limits on mistakes. "
            "It uses the spare time to catch more violations."
        )
    return wording


def _infeasible(choice: PolicyChoice, team: Team | None) -> str:
    wording = "These wishes can't all be met. "
    if math.isinf(choice.violations_needed):
        return wording + "No test can show that a model misses nothing, so no post is allowed."
    if choice.violations < choice.violations_needed:
        return wording + (
            "To show that it misses at most {missed} takes {needed:count violation} among the test "
            "posts, and there are {violations:,}. So no post is allowed unread. Raise the ceiling, "
            "label more posts, or test the model by k-fold."
        )
    if choice.budget is None:
        return wording + "No post can be allowed unread without missing over {missed}."
    if choice.policy.max_missed is None:
        wording += "The model can only guess at {least:.0%} of the posts, which people must review"
    else:
        wording += "To miss at most {missed} of violations, people must review {least:.0%} of posts"
    if team:
        wording += ", which takes {need:count reviewer} and not {have:,}."
    else:
        wording += ", not {budget:.0%}."
    if choice.most_missed_in_budget < 1:
        wording += " With the time that you have, it could miss up to {reachable:.0%}."
    return wording


def guarantee_finding(policy: Policy, choice: PolicyChoice | None = None) -> Finding:
    """The ceilings that a policy was chosen for, or that it has none.

    Args:
        choice: what the policy came from, if it is new, to say when it is over the budget.
    """
    promises = []
    if policy.max_missed is not None:
        promises.append("it lets through at most {missed} of the violations")
    if policy.max_wrongful is not None and policy.removes:
        promises.append("at most {wrongful} of its removals are of fine posts")
    if not promises:
        no_ceiling = "No ceiling was set on missed violations, so it promises none."
        return Finding("guarantee", BY_HAND if policy.max_wrongful is None else no_ceiling)
    wording = "The guarantee, with 95% confidence and for posts like the test posts: "
    figures: dict[str, str | float] = {"missed": _percent(policy.max_missed or 0)}
    figures["wrongful"] = _percent(policy.max_wrongful or 0)
    wording += ", and ".join(promises) + "."
    if choice and choice.budget is not None and not choice.feasible:
        figures["reviewed"] = choice.reviewed
        wording = (
            "This policy needs more reviewers than you have, and its guarantee holds only if "
            "people review all that it sends them: {reviewed:.0%} of posts. " + wording
        )
    return Finding("guarantee", wording, figures=figures)


def mistake_findings(policy: Policy, held_out: HeldOut, dataset: Dataset) -> list[Finding]:
    """Who bears a policy's mistakes: groups of a dataset's annotators, or groups in the posts."""
    found = burden_findings(burdens(policy, held_out, dataset))
    if held_out.dataset.has_text:
        found += policy_term_findings(mistakes_by_term(policy.tried_on(held_out).posts))
    return found


def burden_findings(measured: Sequence[Burden]) -> list[Finding]:
    """Each group that clearly bears more of the mistakes, or one line that none does."""
    tested = [each for each in measured if not math.isnan(each.p)]
    if not tested:
        wording = "To see whose labels it overrules, it takes two groups of {smallest} annotators."
        untested = Finding("burden", wording, verdict="untested", figures={"smallest": MIN_GROUP})
        return [untested] if measured else []
    if found := sorted((each for each in tested if each.p <= LEVEL), key=lambda each: each.p):
        return [_burden(each, "found") for each in found]
    return [_burden(min(tested, key=lambda each: each.means.p), "not found")]


def _burden(burden: Burden, verdict: Verdict) -> Finding:
    (groups, worst, others, _), (they, it) = burden.means, BURDENS[burden.kind]
    row = groups.loc[worst]
    wording = "When"
    if verdict == "not found":
        wording = (
            "No group of annotators clearly bears more of its mistakes. The nearest, which may be "
            "chance: when"
        )
    wording += " the {size:count annotator} " + f"{WHOSE} {they}, the policy {it} "
    wording += (
        "{share:.0%} of the time ({low:.0%} to {high:.0%}), against {others:.0%} for the others."
    )
    return Finding(
        "burden",
        wording,
        verdict=verdict,
        trait=burden.trait,
        groups=[str(worst)],
        figures={"size": row["annotators"], "share": row["mean"], "others": others, "p": burden.p},
        interval=(row["low"], row["high"]),
        rests_on=list(burden.annotators),
        items=burden.items,
    )


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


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
            "Those counts leave out posts that split their annotators evenly, of which it removes "
            "{remove:,} and allows {allow:,}."
        )
        figures = tied.to_dict()
        if tied["remove"]:
            figures["wrongful"] = 1 - counts.at["remove", "violations"] / counts.loc["remove"].sum()
            wording += (
                " If your team would find those fine, {wrongful:.0%} of its removals are wrongful."
            )
        findings.append(Finding("tied posts", wording, figures=figures))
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
    wording = "Half or more of the" if ties_are_violations(dataset, flagged) else "Most"
    wording += (
        ' annotators flagged {missed:,} of the {uncertain:,} "fine, but uncertain" posts '
        "({share:.0%}), against {rest:.0%} of the {others:count other} that the model would pass."
    )
    figures |= {"rest": rest.mean(), "others": len(rest)}
    return Finding("uncertain passes", wording, figures=figures, items=list(uncertain.index))


def violation_note(dataset: Dataset, flagged: Collection[str]) -> str:
    """What a policy is judged against, under the dataset's tie rule."""
    if ties_are_violations(dataset, flagged):
        return "A violation is a post that half or more of its annotators flagged."
    return (
        "A violation is a post that most of its annotators flagged. An even split is neither a "
        "violation nor fine, so no guarantee covers it."
    )


def _mistakes(title: str, posts: pd.DataFrame, of: int, noun: str) -> Finding:
    figures = {"wrong": len(posts), "of": of, "noun": noun, "share": len(posts) / (of or np.nan)}
    finding = partial(Finding, title.lower(), figures=figures, items=list(posts.index))
    if not of:
        return finding(title + ": none, since there is no {noun}.", verdict="untested")
    low, high = scipy.stats.binomtest(len(posts), of).proportion_ci(method="wilson")
    wording = ": {wrong:,} of {of:count {noun}} ({share:.0%}; {low:.0%} to {high:.0%})."
    return finding(title + wording, interval=(low, high))
