"""Review: the held-out posts that people would most disagree on."""

import streamlit as st

from dissensus.figures.stacked import label_bars
from dissensus.review.queue import queue_finding, review_queue, search, vote_shares, votes_by_group
from dissensus.wording import count
from pages.widgets import cached, highlights, state, text
from pages.widgets.show import chart, pick_row

dataset = state.page_dataset()
state.require_text(dataset)
runs = state.finished_runs(dataset)
if not runs:
    text.needs("Ranking posts takes a model trained on this dataset.", "models", "Train a model")

with_clusters = state.with_saved_clusterings(dataset)
headline = st.container()
left, middle, right = st.columns(3)
with middle:
    trait = (
        state.choose_trait("Actual votes by", with_clusters, none="Nobody")
        if with_clusters.traits
        else None
    )
with left:
    run = state.choose_run(runs)
words = right.text_input("Search", placeholder="Words in the post or its context", type="search")
held_out, panel = cached.results(run).held_out, run.card().panel
queue = review_queue(held_out)
with headline:
    text.finding(queue_finding(queue, dataset.scale))

queue = search(queue, words)
if queue.empty:
    text.inform("No held-out post has all of those words.")
    st.stop()

card = st.container(border=True)
text.note(f"{count(len(queue), 'held-out post')}, most uncertain first. Pick a row to read it.")
uncertainty = st.column_config.ProgressColumn(
    "Uncertainty",
    help="The expected variance of the votes: 0.25 is an even split between two labels.",
    format="%.3f",
    max_value=max(0.25, queue["uncertainty"].max()),
)
order = ["uncertainty", "text", "predicted_votes", "actual_votes", "item"]
item = pick_row(queue, "uncertain-posts", {"uncertainty": uncertainty}, column_order=order)

post = queue.loc[item]
words_column, votes_column = card.columns(2, gap="large")
with words_column:
    text.post(post["text"], post.get("context"))
    for group, votes in votes_by_group(with_clusters, item, trait).items() if trait else ():
        text.note(f"{group}: {votes}")
with votes_column:
    chart(label_bars(vote_shares(held_out, item), dataset.scale), "votes")
    if len(panel.voters) > 1:
        text.note(
            f"Predicted votes, each {panel.noun}'s likeliest label: {post['predicted_votes']}."
        )
    text.note(f"Actual votes: {post['actual_votes']}. Expected is the chance of each label.")
with card:
    if st.toggle("Show the words that drive it"):
        highlights.show(run, post["text"], post.get("context"))
