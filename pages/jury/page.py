"""Jury: what a panel of your choosing would say about a post."""

import streamlit as st

from dissensus.data.wording import count
from dissensus.findings.review import UNFAMILIAR, flips_finding, verdict_finding
from pages.jury import panel, post
from pages.widgets import cached, demo_model, items, state, text, verdicts, view
from pages.widgets.items import Items

NEXT_STEP = "Change the seats, or try another post."

dataset = view.dataset()
state.require_annotators(dataset)
state.require_text(dataset)
runs = [run for run in view.finished_runs() if len(run.card().voters) > 1]
if not runs:
    demo_model.offer("A jury takes a model that keeps annotators apart.")
    st.stop()
if not dataset.traits:
    text.needs("A panel is made up by trait or by cluster.", "clusters", "Save a clustering")

headline, flipped = st.container(), st.container(horizontal=True, vertical_alignment="center")
left, right = st.columns([1, 2], gap="large")
with left:
    run = view.choose_run(runs)
    dataset = view.dataset(run.spec.view)
    trait = panel.choose_trait(run, dataset)
    seats = panel.choose_seats(run, dataset, trait)

waiting, question = right.empty(), None
if st.session_state.get("jury:loaded") != run.id:  # the model takes seconds to load
    question = headline.empty()
    with question:
        text.finding(
            f'Would annotators with another "{trait}" judge a post differently? Below is the post '
            "that is likeliest to divide them. The model is working out each panel's verdict."
        )
    with waiting.container():
        post.preview(run, dataset, trait)
with right:
    listed = post.dividing_first(run, dataset, trait)
    st.session_state["jury:loaded"] = run.id
    waiting.empty()
    chosen = post.choose(run, listed)
    prediction = post.predict(run, dataset, trait, seats, chosen)
    post.show(run, dataset, chosen, prediction)
with question.container() if question else headline:
    if prediction.unfamiliar:
        text.warn(UNFAMILIAR)
    verdicts.lead(verdict_finding(prediction.verdict), NEXT_STEP)

# Last, since it predicts every test post.
with flipped:
    flips = panel.flips(run, dataset, trait, seats)
    tested = len(cached.results(run).held_out.dataset.items)
    finding = flips_finding(flips, tested, prediction.verdict.seats)
    text.say(finding)
    if len(flips):
        sides = flips[["panel", "pool"]].set_axis(["this_panel", "all_annotators"], axis=1)
        groups = dataset.groups(trait)
        seated = list(groups.index[groups.isin(prediction.verdict.seats.index)])
        items.button(
            f"The {count(len(flips), 'post')} that would flip",
            lambda: Items(str(finding), dataset, flips.index, seated, sides),
            "flips",
        )
