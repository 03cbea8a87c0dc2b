"""The page's one verdict, and a card for each cluster."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dissensus.clustering.cards import ClusterCard, camps_among, make_up
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import Verdict
from dissensus.data import DEMO, Dataset
from dissensus.data.wording import count, shorten
from dissensus.figures.style import cluster_colour
from dissensus.findings import cluster_cards as wording
from dissensus.findings import clusters as findings
from dissensus.findings import demo
from dissensus.findings.record import Finding, paragraph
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
    """While the checks run, the cards give only what holds whatever the verdict."""
    method, k = clustering.tree.method, clustering.k
    task = view.task_to_name(dataset.task)
    lead = st.container(gap="xsmall")
    headline, advice = lead.empty(), lead.empty()
    places = _lay_out(clustering)
    if analysis.needs_checking(dataset, method, k):
        with headline:
            text.finding(findings.checking_finding(clustering).on_task(task))
        for card, place in zip(analysis.cards(dataset, method, k, []), places, strict=True):
            with place.container(gap="xxsmall"):
                _show_card(dataset, card)
    verdict, annotators = analysis.verdict_on(dataset, method, k), cached.read_annotators(dataset)
    meaning = findings.verdict_finding(clustering, verdict, dataset.scale).on_task(task)
    with headline:
        text.finding(paragraph(meaning, findings.careless_finding(clustering, annotators)))
    with advice:
        best = analysis.held_out(dataset, method).recommended_k
        text.say(findings.advice_finding(clustering, verdict, best))
    cards = analysis.cards(dataset, method, k, camps_among(clustering, verdict, annotators))
    traits = findings.linked_traits(verdict)
    for card, place in zip(cards, places, strict=True):
        with place.container(gap="xxsmall"):
            _show_card(
                dataset, card, wording.who_finding(card, make_up(dataset, card.members, traits))
            )
            _offer_posts(dataset, card)
    if view.current().dataset == DEMO:
        with st.container(border=True):
            text.say(paragraph(*demo.planted_findings(clustering, planted_camps())))
    return verdict


def _lay_out(clustering: Clustering) -> list[DeltaGenerator]:
    """A frame and a heading for each card. Returns the places for the rest."""
    sizes = list(clustering.sizes.items()) if clustering.k > 1 else []
    colours = (f".st-key-card-{n} {{ border-top-color: {cluster_colour(n)}; }}" for n, _ in sizes)
    st.html(f"<style>{STYLE}{''.join(colours)}</style>")
    places = []
    for start in range(0, len(sizes), IN_A_ROW):
        row = st.columns(min(len(sizes), IN_A_ROW), gap="xsmall")
        for (number, size), column in zip(sizes[start:], row, strict=False):
            frame = column.container(border=True, key=f"card-{number}", height="stretch")
            frame.subheader(f"Cluster {number}: {count(size, 'person', 'people')}", anchor=False)
            places.append(frame.empty())
    return places


def _show_card(dataset: Dataset, card: ClusterCard, who: Finding | None = None) -> None:
    text.say(wording.labelling_finding(card, dataset.scale))
    if who:
        text.say(who)
    if view.current().dataset == DEMO:
        text.note(demo.planted_in_finding(card, planted_camps()))
    for item in card.posts.index[:POSTS]:
        post = dataset.items.at[item, "text"] if dataset.has_text else None
        items.quote(shorten(post, POST_LENGTH) if isinstance(post, str) else f"Item {item}")
        text.note(wording.post_finding(card, item, dataset.scale))


def _offer_posts(dataset: Dataset, card: ClusterCard) -> None:
    if card.posts.empty:
        text.note("On no post with two labels from each side does their majority differ.")
    else:
        label = f"See {count(len(card.posts), 'post')}"
        items.button(label, partial(_posts, dataset, card), f"cluster-{card.number}")


def _posts(dataset: Dataset, card: ClusterCard) -> Items:
    title = f"The posts on which most of cluster {card.number} disagree with most of the others."
    return Items(title, dataset, card.posts.index, card.members)
