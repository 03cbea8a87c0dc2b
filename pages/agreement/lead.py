"""The first screen: who is outvoted, what to do about it, and the bars and a post that show it."""

import streamlit as st

from dissensus.agreement.item_lists import list_items, short_example
from dissensus.data.wording import count, quoted
from dissensus.figures import agreement as figures
from dissensus.findings.agreement import histogram_note, median_finding
from dissensus.findings.outvoted import lead_findings, outvoted_finding
from dissensus.findings.record import Finding
from dissensus.findings.release import release_verdict
from pages.agreement import posts
from pages.agreement.analysis import Analysis
from pages.widgets import buttons, items, text
from pages.widgets.show import download


def show_verdict(analysis: Analysis) -> Finding:
    """The finding and the advice. Returns the finding that leads."""
    outvoting, place = analysis.outvoting, st.empty()
    overall = outvoted_finding(outvoting)
    # The tests take a moment the first time. Later, this would only make the lead flicker.
    if st.session_state.get("agreement:tested") != analysis.dataset.cache_key:
        with place:
            analysis.say(overall)
    lead = lead_findings(overall, analysis.gap)
    with place:
        analysis.say(*lead)
    verdict = release_verdict(analysis.release)
    st.session_state["agreement:tested"] = analysis.dataset.cache_key
    if not analysis.dataset.confidential:
        with st.container(gap="xxsmall"):
            text.say(verdict.on_task(analysis.task))
            buttons.export(analysis.release.form, "agreement", type="tertiary")
    if median := median_finding(analysis.dataset):
        text.note(median)
    return lead[0]


def show_evidence(analysis: Analysis, lead: Finding) -> None:
    """Side by side: the outvoted votes, the histograms of kappa, and a post."""
    label, group = lead.figures.get("label"), next(iter(lead.groups), None)
    parts = [lambda: _show_outvoted(analysis, label)] if label is not None else []
    if len(analysis.agreement.kappa) and not analysis.dataset.confidential:
        parts.append(lambda: _show_histograms(analysis))
    if label is not None:
        parts.append(lambda: _show_post(analysis, label, group))
    if parts:
        for column, draw in zip(st.columns(len(parts)), parts, strict=True):
            with column.container(gap="xsmall"):
                draw()


def _show_outvoted(analysis: Analysis, first: str | None) -> None:
    table, heading = analysis.outvoting.labels, "Which labels are outvoted"
    if (groups := analysis.groups) is not None:
        table, heading = analysis.outvoted_by_group, f"Outvoted, by {quoted([groups.name])}"
    st.markdown(f"**{text.literal(heading)}**")
    figure = figures.outvoted_bars(table, first)
    items.chart(figure, "outvoted", lambda bar: posts.outvoted(analysis, *bar["customdata"]))
    left_out = len(table) - sum(len(bars.x) for bars in figure.data)
    ties = " Tied posts aren't counted." if analysis.rules.ties == "drop" else ""
    text.note(
        f"Click any bar for its posts.{ties}"
        + (f" The download has {count(left_out, 'more bar')}." if left_out else "")
    )
    download(table.reset_index, "outvoted")


def _show_histograms(analysis: Analysis) -> None:
    result, note = analysis.agreement, histogram_note(analysis.agreement.chance_kappa)
    st.markdown("**Agreement with the majority**")
    if analysis.trait:
        figure = figures.kappa_by_group(analysis.split.kappas, result.chance_kappa)
        if len(analysis.split.kappas.groups) > figures.MOST_ROWS:
            note += f" These are the {figures.MOST_ROWS} largest groups."
    else:
        figure = figures.kappa_histogram(result.kappa, result.chance_kappa)
    name = "kappa-by-group" if analysis.trait else "kappa"
    items.chart(figure, name, lambda bar: posts.of_bar(analysis, bar["x"], bar["customdata"][0]))
    text.note(note)


def _show_post(analysis: Analysis, label: str | None, group: str | None) -> None:
    found = posts.outvoted(analysis, label, group)
    item = short_example(analysis.dataset, found.ids)
    votes = list_items(analysis.dataset, [item], annotators=found.annotators).iloc[0]
    heading = f"A post where {quoted([label])} was outvoted"
    st.markdown(f"**{text.literal(heading)}**")
    with st.container(border=True):
        items.post(analysis.dataset, item)
        theirs = (
            f"In the group {quoted([group])}, {votes['their_votes']}. In all, " if group else ""
        )
        text.note(f"{theirs}{votes['votes']}.")
    items.button(f"See {count(len(found.ids), 'such post')}", lambda: found, "outvoted")
