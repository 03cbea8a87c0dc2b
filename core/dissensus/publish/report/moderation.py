"""The report on policies and queues, for an auditor. It names no reviewer and quotes no post."""

from collections.abc import Iterator

import pandas as pd

from dissensus.agreement.annotators import read_annotators
from dissensus.agreement.kappa import measure_agreement
from dissensus.data.wording import quoted
from dissensus.findings import policy as policies
from dissensus.findings import quality
from dissensus.findings.agreement import alpha_finding, diagnoses_finding
from dissensus.findings.review import progress_finding
from dissensus.publish.report.blocks import Block, Bullets, Column, Table, Text, or_why_not
from dissensus.publish.report.inputs import FinishedRun, ReportInputs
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
    for run in (*inputs.runs, *inputs.judges, *inputs.earlier_runs):
        for name, policy in run.policies:
            yield Text(f"Policy {quoted([name])} of {quoted([run.name])}", "heading")
            yield from or_why_not(_policy(inputs, run, policy))


def _queue(oversight: Oversight) -> Iterator[Block]:
    if oversight.policy:
        yield Text(policies.guarantee_finding(oversight.policy))
    if check := oversight.recent:
        status = quality.guarantee_status(check.rates, check.policy)
        yield Text([status, *quality.breaches(check.rates, check.policy)], "finding")
        yield Text(quality.rate_findings(check.rates))
        yield Text(quality.SAMPLE_NOTE, "note")
        if by_term := quality.sample_term_findings(check):
            yield Bullets(
                "Mistakes in the random sample, by the groups that posts mention", by_term
            )
    for name, policy in oversight.policies:
        rates = oversight.rates(policy)
        shown = check.rates.posts.sum() if check and policy == check.policy else 0
        if rates.posts.sum() > shown:
            yield Bullets(f"All the posts under {quoted([name])}", quality.rate_findings(rates))

    yield Text(quality.volume_finding(oversight), "finding")
    history = quality.history_table(oversight)
    yield Table.of(history, "Since (UTC)", **{name: Column(name.capitalize()) for name in history})
    if len(oversight.volumes):
        counts = {action: Column.counts(title) for action, title in ROUTES.items()}
        yield Table.of(_volumes(oversight), "When", **counts)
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
    if found := policies.mistake_findings(policy, held_out, run.view.apply(inputs.whole)):
        yield Bullets("Who bears its mistakes on the test posts", found)
