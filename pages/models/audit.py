"""The audit of an outside judge, beside the dataset's other judges."""

from functools import partial

import pandas as pd
import streamlit as st

from dissensus.bias.audit import Audit, JudgeAudit, audit_judges
from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import count, quoted
from dissensus.figures.audit import judges_among_annotators, side_dots
from dissensus.figures.bars import interval_dots
from dissensus.findings import audit as findings
from dissensus.findings.record import paragraph
from dissensus.workspace.judge_run import JudgeRun
from pages.widgets import cached, items, state, text, verdicts, view
from pages.widgets.items import Items
from pages.widgets.show import chart, table


def of(run: JudgeRun, judges: list[JudgeRun]) -> Audit:
    """The audit of all the dataset's judges on what is in view; an error if it skips this one."""
    audit = _audit(view.dataset(), judges)
    if reason := audit.skipped.get(run.name):
        raise DissensusError(reason)
    return audit


def headline(audit: JudgeAudit) -> None:
    """The verdict, and the side that it takes."""
    verdicts.lead(findings.stand_in_finding(audit))
    if audit.side:
        text.warn(findings.side_finding(audit.side))


def show(audit: Audit, name: str) -> None:
    """The chart beside the answers, then the other judges, and how the answers were read."""
    own, dataset = audit.judges[name], audit.dataset
    left, right = st.columns([3, 2], gap="large")
    with right:
        for question, answers in findings.questions(audit, name).items():
            if not (own.side and answers[0].kind == "side"):  # that one leads the page
                points = "".join(f"\n- {text.literal(answer)}" for answer in answers)
                st.markdown(f"**{question}**{points}")
        _posts(own)
    with left:
        place, default = st.container(), next(iter(own.sides), None)
        trait = state.choose_trait("Groups by", dataset, default=default)
        if len(audit.annotators):
            with place:
                groups = dataset.groups(trait) if trait else None
                chart(judges_among_annotators(audit, groups), "judges")
                text.note(findings.CHART)
    if trait:
        _side(own, trait)
    if len(audit.judges) > 1:
        _ranking(audit)
    st.subheader("How it was tested", anchor=False)
    text.say(paragraph(*findings.answers_findings(own)))
    _unanswered(own, dataset)
    text.note(findings.stand_in_note(own))
    if len(own.stand_in.people):
        with st.expander("The judge against each annotator"):
            table(own.stand_in.people, "stand-in")


def _posts(own: JudgeAudit) -> None:
    name, dataset, posts = quoted([own.judge.name]), own.judged.dataset, own.failures.posts
    says = pd.DataFrame({"judge": own.judged.labels}, dataset.items.index)
    says = says.map(dataset.scale.labels.__getitem__)
    if (side := own.side) and side.posts:
        groups = dataset.groups(side.trait)
        outvoted = list(groups.index[groups == side.disfavoured])
        title = (
            f"Posts on which {name} goes against annotators whose {quoted([side.trait])} is "
            f"{quoted([side.disfavoured])}, and with those where it is {quoted([side.favoured])}."
        )
        found = partial(Items, title, dataset, side.posts, outvoted, says)
        items.button("The posts that show its side", found, "side")
    for kind, chosen in {"clear": posts["clear"], "contested": ~posts["clear"]}.items():
        if len(wrong := posts.index[chosen & posts["wrong"]]):
            title = f"The {kind} posts on which {name} differs from the majority."
            label = f"The {count(len(wrong), kind + ' post')} on which it differs"
            items.button(label, partial(Items, title, dataset, wrong, more=says), kind)


def _side(own: JudgeAudit, trait: str) -> None:
    side = own.sides[trait]
    if side is not own.side:
        text.say(findings.side_finding(side))
    if side.favoured is not None:
        chart(side_dots(side), "side")
        text.note(f"With 95% intervals. Corrected for trying {count(len(own.sides), 'trait')}.")
    if not own.judged.dataset.derived:
        text.link("clusters", "Save a clustering, to see which camp it sides with")


def _ranking(audit: Audit) -> None:
    st.subheader("Which is better?", anchor=False)
    text.say(findings.ranking_finding(audit.ranking))
    table(findings.audit_table(audit), "judges", verbatim=True)
    if ranking := audit.ranking:
        with st.expander("Every difference, with its interval"):
            title = "Agreement with people (kappa), on the posts that all answered"
            chart(interval_dots(ranking.judges, "kappa", title), "judge-ranking")
            table(ranking.differences, "judge-differences")


def _unanswered(own: JudgeAudit, dataset: Dataset) -> None:
    outcomes = own.outcomes[own.outcomes != "answered"].sort_values(ascending=False)
    if len(outcomes):
        wrote = pd.Series(own.judge.unreadable | own.judge.refusals, dtype="str", name="it_wrote")
        title = f"The posts that {quoted([own.judge.name])} gave no usable answer for."
        found = partial(Items, title, dataset, outcomes.index, more=outcomes.to_frame().join(wrote))
        items.button(f"The {count(len(outcomes), 'post')} without an answer", found, "unanswered")


@cached.cached("Auditing")
def _audit(dataset: Dataset, runs: list[JudgeRun]) -> Audit:
    return audit_judges(dataset, [cached.opened(run).judge for run in runs])
