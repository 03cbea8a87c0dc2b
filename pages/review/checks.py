"""Whether the policy keeps its guarantee on live posts, and whether the reviewers agree."""

import streamlit as st

from dissensus.data import Dataset
from dissensus.figures.models import daily_volumes
from dissensus.findings import quality as findings
from dissensus.findings.agreement import alpha_finding, diagnoses_finding
from dissensus.findings.record import Finding, paragraph
from dissensus.workspace.queue import Queue
from pages.review.reviewer import Reviewer
from pages.widgets import cached, items, text
from pages.widgets.items import Items
from pages.widgets.show import chart, percent, table


def warn_of_breaches(queue: Queue) -> None:
    """Above every tab, so that nobody has to go looking."""
    for breach in _breaches(queue.id, queue):
        text.warn(breach)


@st.cache_resource(ttl=60, max_entries=32, show_spinner=False)
def _breaches(key: str, _queue: Queue) -> list[Finding]:
    check = _queue.oversight().recent if _queue.settings.policy else None
    return findings.breaches(check.rates, check.policy) if check else []


def show(queue: Queue, reviewer: Reviewer) -> None:
    """The policy's live rates, the reviewers' agreement, and the volumes."""
    oversight = queue.oversight()
    st.subheader("Is the policy keeping its promise?", anchor=False)
    if check := oversight.recent:
        status = findings.guarantee_status(check.rates, check.policy)
        if (status.verdict == "found") != bool(_breaches(queue.id, queue)):
            _breaches.clear()
            st.rerun()
        text.finding(status)
        text.say(paragraph(*findings.rate_findings(check.rates)))
        text.say(paragraph(*findings.sample_term_findings(check)))
        text.note(findings.SAMPLE_NOTE)
    elif oversight.policy:
        text.inform("There is nothing to check until posts arrive.")
    else:
        text.inform("This queue has no policy, so people review every post.")

    st.subheader("Do the reviewers agree?", anchor=False)
    text.say(findings.second_opinions_finding(oversight))
    if oversight.reviewers:
        _reviewers(oversight.reviewers, reviewer)

    st.subheader("What has arrived", anchor=False)
    text.say(findings.volume_finding(oversight))
    if oversight.volumes["day"].nunique() > 1:
        chart(daily_volumes(oversight.volumes), "volumes")
    table(findings.history_table(oversight), "settings-history")
    text.note("Times are in UTC. The report, under Export on the Data page, has all this too.")


def _reviewers(labels: Dataset, reviewer: Reviewer) -> None:
    """As on the Agreement page. Each is compared with the others, since two make no majority."""
    everyone = cached.read_annotators(labels, own_vote=False)
    text.say(diagnoses_finding(everyone, "reviewer"))
    shown = everyone[["reading", "items", "raw_agreement", "kappa", "tendency"]]
    columns = {"raw_agreement": percent("Agrees with the other"), "items": {"label": "Posts"}}
    table(shown.dropna(axis=1, how="all").rename_axis("reviewer"), "reviewers", columns)
    alpha = cached.measure_agreement(labels, own_vote=False).alpha
    text.note(paragraph(alpha_finding(alpha), findings.PAIRS_NOTE))
    split = labels.items.index[labels.votes().max(axis=1) == 1]
    if len(split) and not reviewer.blurs_text:
        title = "The posts that two reviewers labelled differently."
        items.button("Read the posts they differ on", lambda: Items(title, labels, split), "split")
