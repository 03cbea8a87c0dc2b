"""Jury: what a panel of your choosing would say about a post."""

import streamlit as st

from dissensus.data.wording import shorten
from dissensus.figures.bars import label_bars
from dissensus.findings.models import new_posts_note
from dissensus.findings.review import UNFAMILIAR, flips_finding, majority_note, verdict_finding
from dissensus.review.jury import Jury, eligible, held_out_flips
from dissensus.review.scoring import is_unfamiliar
from pages.widgets import cached, state, text, view
from pages.widgets.show import chart, percent, table

MOST_GROUPS, POSTS_LISTED, SEATS = 12, 500, 12

dataset = view.dataset()
state.require_annotators(dataset)
state.require_text(dataset)
runs = [run for run in view.finished_runs() if len(run.card().voters) > 1]
if not runs:
    text.needs("A jury takes a model that keeps annotators apart.", "models", "Train a model")
if not dataset.traits:
    text.needs("A panel is made up by trait or by cluster.", "clusters", "Save a clustering")

headline = st.container()
left, right = st.columns([1, 2], gap="large")
with left:
    run = view.choose_run(runs)
    dataset = view.dataset(run.spec.view)
    trait = state.choose_trait("Seats by", dataset) or ""
    groups = dataset.groups(trait)
    voters = run.card().voters
    sizes = eligible(voters, groups).value_counts(sort=False)
    for card in run.cards()[1 : run.spec.splitting.fits_a_repeat]:  # every fold must seat a group
        sizes = sizes[sizes.index.isin(eligible(card.voters, groups))]
    sizes = sizes[sizes > 0].nlargest(MOST_GROUPS).sort_index()
    seats, even = {}, max(SEATS // max(len(sizes), 1), 1)
    for name, size in sizes.items():
        label = text.literal(f"{name} ({size:,} in the pool)")
        seats[name] = st.number_input(label, 0, 100, even, key=f"seats:{trait}:{name}")

with right:
    held_out = cached.results(run).held_out
    posts = held_out.dataset.items
    item = st.selectbox(
        "Pick a held-out post",
        posts.index[held_out.by_uncertainty[:POSTS_LISTED]],
        format_func=lambda item: f"{shorten(posts.at[item, 'text'], 90)} ({item})",
    )
    typed = st.text_input("Or type one").strip()
    context = None if typed else posts.loc[item].dropna().get("context")
    post = typed or posts.at[item, "text"]
    model = cached.opened(run).model_for(None if typed else item)
    with st.spinner("Seating the panel…"):
        jury = Jury(model, groups, seats)
        verdict, unfamiliar = jury.verdict(post, context), is_unfamiliar(model, post, context)
        flips = held_out_flips(cached.opened(run).models_for(posts), groups, seats)
    with st.container(border=True):
        text.post(post, context)
        chart(label_bars(verdict.shares, dataset.scale), "verdict")
    text.note("These are a model's predictions for annotators in this pool, not people's votes.")
    if which := new_posts_note(run.spec.splitting):
        text.note(which)
    text.note(majority_note(voters, dataset.scale))
    if (noun := voters.noun) != "annotator":
        text.note(f"This run knows each annotator only by their {noun}.")
        if voters.by_vote:
            text.note(f"A panel has a vote for each seat, but the whole pool one for each {noun}.")

with headline:
    if unfamiliar:
        text.warn(UNFAMILIAR)
    text.finding(verdict_finding(verdict))
text.say(flips_finding(flips, len(posts), jury.seats))
if len(flips):
    table(flips, "flips", {"gap": percent("Votes moved")})
