"""The page's one verdict, and a card for each cluster."""

from functools import partial
from typing import Any

import streamlit as st

from dissensus.clustering.cards import ClusterCard, make_up
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import Verdict
from dissensus.data import DEMO, Dataset
from dissensus.data.wording import count, shorten
from dissensus.figures.style import cluster_colour
from dissensus.findings import cluster_cards as wording
from dissensus.findings import clusters as findings
from dissensus.findings import demo
from dissensus.findings.record import paragraph
from dissensus.importing.demo.simulation import planted_camps
from pages.clusters import analysis
from pages.widgets import cached, items, text, view
from pages.widgets.items import Items

IN_A_ROW = 4
POSTS, POST_LENGTH = 2, 240
STYLE = """
[class*="st-key-card-"] { border-top-width: 5px; padding: 0.5rem 0.7rem 0.2rem; gap: 0.3rem; }
[class*="st-key-card-"] p { font-size: 0.85rem; line-height: 1.3; margin: 0; }
[class*="st-key-card-"] div { margin-bottom: 0; }
[class*="st-key-card-"] h3 { font-size: 1rem; padding: 0; }
[class*="st-key-card-"] .post { white-space: normal; font-style: italic; padding-left: 0.5rem;
    border-left: 3px solid #8A949E; overflow: hidden; display: -webkit-box;
    -webkit-box-orient: vertical; -webkit-line-clamp: 3; }
"""


def show(dataset: Dataset, clustering: Clustering) -> Verdict | None:
    """The cards are drawn first. The verdict, and who is in each cluster, wait for the checks."""
    method, k = clustering.tree.method, clustering.k
    task = dataset.task if len(view.task_names()) > 1 else None
    lead = st.container(gap="xsmall")
    headline, advice = lead.empty(), lead.empty()
    if analysis.needs_checking(dataset, method, k):
        with headline:
            text.finding(findings.checking_finding(clustering).on_task(task))
    else:
        _show_lead(dataset, clustering, task, headline, advice)
    cards = analysis.cards(dataset, method, k)
    colours = (
        f".st-key-card-{n + 1} {{ border-top-color: {cluster_colour(n + 1)}; }}" for n in range(k)
    )
    st.html(f"<style>{STYLE}{''.join(colours)}</style>")
    places = []
    for start in range(0, len(cards), IN_A_ROW):
        row = st.columns(min(len(cards), IN_A_ROW), gap="xsmall")
        for card, column in zip(cards[start:], row, strict=False):
            with column.container(border=True, key=f"card-{card.number}", height="stretch"):
                places.append(_show_card(dataset, card))
    verdict = _show_lead(dataset, clustering, task, headline, advice)
    traits = findings.linked_traits(verdict)
    for card, place in zip(cards, places, strict=True):
        with place:
            text.say(wording.who_finding(card, make_up(dataset, card.members, traits)))
    if view.current().dataset == DEMO:
        with st.container(border=True):
            text.say(paragraph(*demo.planted_findings(clustering, planted_camps())))
    return verdict


def _show_lead(
    dataset: Dataset, clustering: Clustering, task: str | None, headline: Any, advice: Any
) -> Verdict | None:
    method = clustering.tree.method
    verdict = analysis.verdict_on(dataset, method, clustering.k)
    noise = findings.careless_finding(clustering, cached.read_annotators(dataset))
    with headline:
        text.finding(paragraph(findings.verdict_finding(clustering, verdict).on_task(task), noise))
    with advice:
        best = analysis.held_out(dataset, method).recommended_k
        text.say(findings.advice_finding(verdict, clustering.k, best))
    return verdict


def _show_card(dataset: Dataset, card: ClusterCard) -> Any:
    """Returns the place that is kept for who is in it."""
    st.subheader(
        f"Cluster {card.number}: {count(len(card.members), 'person', 'people')}", anchor=False
    )
    text.say(wording.labelling_finding(card, dataset.scale))
    who = st.empty()
    if view.current().dataset == DEMO:
        text.note(demo.planted_in_finding(card, planted_camps()))
    for item in card.posts.index[:POSTS]:
        post = dataset.items.at[item, "text"] if dataset.has_text else None
        words = shorten(post, POST_LENGTH) if isinstance(post, str) else f"Item {item}"
        items.quote(words)
        text.note(wording.post_finding(card, item, dataset.scale))
    if card.posts.empty:
        text.note("On no post with two labels from each side does their majority differ.")
    else:
        label = f"See {count(len(card.posts), 'post')}"
        items.button(label, partial(_posts, dataset, card), f"cluster-{card.number}")
    return who


def _posts(dataset: Dataset, card: ClusterCard) -> Items:
    title = f"The posts on which most of cluster {card.number} disagree with most of the others."
    return Items(title, dataset, card.posts.index, card.members)
