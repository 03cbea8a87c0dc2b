"""Every annotator, and one of them in full."""

from functools import partial

import pandas as pd
import streamlit as st

from dissensus.agreement.annotators import annotator_details
from dissensus.data.wording import number
from dissensus.figures.agreement import diagnosis_scatter
from dissensus.findings.agreement import diagnoses_finding, diagnosis_finding, kappa_finding
from pages.agreement import posts
from pages.agreement.analysis import Analysis
from pages.widgets import cached, items, text, view
from pages.widgets.show import percent, pick_row

TENDENCY = (
    "How readily they give the positive or higher label, in log-odds from the typical annotator "
    "(Rasch)."
)
COMPETENCE = (
    "How often they give an item's consensus label rather than guess (MACE). A consistent "
    "minority scores low too."
)

_details = cached.cached("Finding their peers")(annotator_details)


def show(analysis: Analysis) -> None:
    """The diagnoses of all annotators, lowest kappa first, with one picked."""
    everyone = cached.read_annotators(analysis.dataset, **vars(analysis.rules))
    analysis.say(diagnoses_finding(everyone))
    if everyone[["kappa", "follows_items"]].notna().all(axis=1).any():
        items.chart(
            diagnosis_scatter(everyone),
            "diagnoses",
            lambda point: posts.of_annotator(analysis, point["customdata"][0]),
        )
    ranked = everyone.sort_values(["kappa", "raw_agreement"]).dropna(axis=1, how="all")
    ranked.insert(0, "reading", ranked.pop("reading"))
    if analysis.trait:
        ranked.insert(1, "group", analysis.groups)
    text.note(
        "Click a mark for that annotator's posts, or pick a row to see more of them. Nobody is "
        "excluded unless you choose to. Data has checks for careless work, under Clean."
    )
    name = pick_row(ranked, "annotators", {"raw_agreement": percent("Raw agreement")}, height=280)
    with st.container(border=True):
        _one(analysis, everyone.loc[name])


def _one(analysis: Analysis, row: pd.Series) -> None:
    details = _details(analysis.dataset, row.name, analysis.rules)
    analysis.say(diagnosis_finding(row))
    their_posts = partial(posts.of_annotator, analysis)
    items.button("The posts on which they are outvoted", lambda: their_posts(row.name), "annotator")
    kappa, tendency, competence = st.columns(3)
    kappa.metric("Agreement with the majority (kappa)", number(row["kappa"]))
    with kappa:
        text.note(kappa_finding(row, (details.low, details.high)))
    tendency.metric("Tendency", number(row["tendency"]), help=TENDENCY)
    if analysis.dataset.scale.kind == "nominal":
        tendency.caption("It needs ordered labels. Order or binarise them when importing.")
    competence.metric("Competence", number(row["competence"]), help=COMPETENCE)
    if analysis.dataset.scale.is_long:
        competence.caption("On a scale this long, it would take a near miss for a guess.")

    if len(details.peers):
        st.markdown("**Who labels most like them**")
        items.table(details.peers, "peers", their_posts)
    else:
        text.note("Nobody who shares five items with them agrees with them beyond chance.")
    st.button(
        "Exclude this annotator",
        icon=":material/person_off:",
        on_click=view.exclude,
        args=(row.name,),
    )
