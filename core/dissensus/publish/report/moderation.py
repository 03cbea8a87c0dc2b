"""The report on policies and queues, for an auditor. It names no reviewer and quotes no post."""

from collections.abc import Iterator

import pandas as pd

from dissensus.agreement.annotators import read_annotators
from dissensus.agreement.kappa import measure_agreement
from dissensus.data.wording import quoted
from dissensus.findings import policy as policies
from dissensus.findings import quality
from dissensus.findings.agreement import alpha_finding, diagnoses_finding
from dissensus.findings.bias import policy_term_findings
from dissensus.findings.review import progress_finding
from dissensus.publish.report.blocks import Block, Bullets, Column, Table, Text, or_why_not
from dissensus.publish.report.inputs import FinishedRun, ReportInputs
from dissensus.review.mistakes import burdens, mistakes_by_term
from dissensus.review.policy import ACTIONS, Policy
from dissensus.review.quality import Oversight

MOST_DAYS = 31  # of volumes; a longer stretch is given by month
ROUTES = {"allow": "Allowed", "review": "Sent to people", "remove": "Removed"}


def moderation_section(inputs: ReportInputs) -> Iterator[Block]:
    """Each queue's record, then what each policy promised and did on the test posts."""
    for oversight in inputs.queues:
        yield Text(
            f"Queue {quoted([oversight.queue])}, scored by {quoted([oversight.run])}", "heading"
        )
        yield from or_why_not(_queue(oversight))
    for run in (*inputs.runs, *inputs.judges):
        for name, policy in run.policies:
            yield Text(f"Policy {quoted([name])} of {quoted([run.name])}", "heading")
            yield from _policy(inputs, run, policy)


def _queue(oversight: Oversight) -> Iterator[Block]:
    yield Text(quality.volume_finding(oversight), "finding")
    history = quality.history_table(oversight)
    yield Table.of(history, "Since (UTC)", **{name: Column(name.capitalize()) for name in history})
    if len(oversight.volumes):
        counts = {action: Column.counts(title) for action, title in ROUTES.items()}
        yield Table.of(_volumes(oversight), "When", **counts)
    if oversight.policy and (rates := oversight.recent_rates):
        status = quality.guarantee_status(rates, oversight.policy)
        yield Text([status, *quality.breaches(rates, oversight.policy)], "finding")
        yield Text(quality.rate_findings(rates))
        yield Text(quality.SAMPLE_NOTE, "note")
    for name, policy in oversight.policies:
        rates = oversight.rates(policy)
        recent = oversight.recent_rates if policy == oversight.policy else None
        if rates.posts.sum() > (recent.posts.sum() if recent else 0):
            yield Bullets(f"All the posts under {quoted([name])}", quality.rate_findings(rates))
    if by_term := policy_term_findings(mistakes_by_term(oversight.checked_posts)):
        yield Bullets("Mistakes in the random sample, by the groups that posts mention", by_term)

    progress = progress_finding(
        oversight.posts, oversight.standing["state"], oversight.volumes["posts"].sum()
    )
    yield Text([progress, quality.second_opinions_finding(oversight)])
    if len(decided := quality.decisions_table(oversight)):
        decided = decided.assign(action=decided["action"].map(ROUTES)).set_index("label")
        columns = {"action": Column("By the policy"), "reason": Column("Reason")}
        yield Table.of(decided, "People decided", **columns, posts=Column.counts("Posts"))
    if labels := oversight.reviewers:
        alpha = alpha_finding(measure_agreement(labels, own_vote=False).alpha)
        diagnoses = diagnoses_finding(read_annotators(labels, own_vote=False), "reviewer")
        yield Text([alpha, diagnoses, quality.PAIRS_NOTE], "note")


def _volumes(oversight: Oversight) -> pd.DataFrame:
    volumes = oversight.volumes
    when = volumes["day"] if volumes["day"].nunique() <= MOST_DAYS else volumes["day"].str[:7]
    table = volumes.groupby([when, "action"])["posts"].sum().unstack(fill_value=0)
    return table.reindex(columns=ACTIONS, fill_value=0)


def _policy(inputs: ReportInputs, run: FinishedRun, policy: Policy) -> Iterator[Block]:
    held_out = run.results.held_out
    tried = policy.tried_on(held_out)
    yield Text([policy.describe(), policies.guarantee_finding(policy)])
    violation = policies.violation_note(held_out.dataset, policy.flagged)
    yield Text([*policies.policy_findings(tried), violation])
    found = policies.burden_findings(burdens(policy, held_out, run.view.apply(inputs.whole)))
    if held_out.dataset.has_text:
        found += policy_term_findings(mistakes_by_term(tried.posts))
    if found:
        yield Bullets("Who bears its mistakes on the test posts", found)
