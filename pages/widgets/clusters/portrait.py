"""A set of annotators: how they label, who they are, and where they part from the rest."""

import streamlit as st

from dissensus.clustering.clusters import Clustering
from dissensus.dataset import Dataset
from dissensus.wording import count, listing
from pages.widgets import text
from pages.widgets.clusters import analysis
from pages.widgets.show import download, table


def show_clusters(dataset: Dataset, clustering: Clustering) -> None:
    """One cluster at a time."""
    number = st.segmented_control(
        "Cluster",
        list(clustering.sizes.index),
        default=1,
        required=True,
        format_func=lambda n: f"Cluster {n} ({clustering.sizes[n]})",
        label_visibility="collapsed",
    )
    show(dataset, list(clustering.members(number)), "cluster")
    download(clustering.clusters.reset_index, "clusters", "Download everyone's cluster")


def show(dataset: Dataset, annotators: list[str], name: str) -> None:
    """The portrait of these annotators."""
    if len(annotators) == len(dataset.annotators):
        text.inform("That is everyone, so there is nobody to compare them with.")
        return
    portrait = analysis.portrait(dataset, annotators)
    text.finding(f"{portrait.strictness} {portrait.typically}")
    text.note(f"{count(len(annotators), 'annotator')}: {listing(annotators, most=40)}.")
    posts = portrait.posts
    if len(posts.items):
        text.say(
            f"Their majority parts from the rest on {len(posts.items):,} of the "
            f"{count(posts.compared, 'item')} on which both sides have one. The starkest first:"
        )
        table(posts.items, f"{name}-posts", height=300)
    else:
        text.say("Their majority parts from the rest on no item with two votes from each side.")
