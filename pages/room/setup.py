"""Before a room opens: its posts, its questions, and the model that votes too."""

from functools import partial

import streamlit as st

from dissensus.agreement.items import describe_votes
from dissensus.data import Dataset
from dissensus.data.wording import count
from dissensus.findings.room import CONTENT_NOTE, usual_question
from dissensus.review.poll import MOST_POSTS, ModelVotes, Poll, readable_posts
from dissensus.server.room.presenter import Presenter
from dissensus.server.room.voting import Prompts
from pages.room import analysis
from pages.widgets import items, state, text, view

MOST_OFFERED = 200  # posts, in the list to add from
USUAL_TRAITS = [("Ever targeted online", "yes, no"), ("Age", "under 45, 45 or over")]
TRAITS_HELP = "People may leave these out. An answer that fewer than five give is never shown."


def show(presenter: Presenter) -> None:
    """Everything has a default, so one click opens the room."""
    dataset = view.dataset()
    state.require_text(dataset, "People vote on")
    text.finding(
        "Everyone votes on the same posts from their phones, with no account. Then each learns how "
        "often the room outvoted them."
    )
    key = f"room:posts:{dataset.cache_key}"
    posts = st.session_state.setdefault(key, list(analysis.usual_posts(dataset)))
    pressed = st.button("Open the room", type="primary", icon=":material/qr_code:")
    problem = st.container()
    left, right = st.columns([3, 2], gap="large")
    with right:
        st.subheader("What the phones ask", anchor=False)
        question = st.text_input("Question", usual_question(dataset), max_chars=200)
        note = st.text_area("Content note", CONTENT_NOTE, max_chars=600)
        traits = _choose_traits()
        model = _choose_model(dataset, posts)
    with left:
        _choose_posts(dataset, posts)
    if pressed:
        with problem, text.errors_as_messages():
            poll = Poll.of(dataset, posts, analysis.camps(dataset), model)
            presenter.open(poll, Prompts(question, note, traits))
            st.session_state["room:view"] = view.wanted()
            st.rerun()


def _choose_posts(dataset: Dataset, posts: list[str]) -> None:
    """Changes the list in place."""
    st.subheader(f"The {count(len(posts), 'post')}", anchor=False)
    text.note("These divided the dataset's annotators. For other data, choose it in the sidebar.")
    votes = describe_votes(dataset.votes().loc[posts], dataset.scale)
    with st.expander("Read and change the posts. The audience shouldn't see them yet"):
        for post in posts:
            with st.container(
                border=True, horizontal=True, vertical_alignment="center", wrap=False
            ):
                with st.container(gap="xxsmall"):
                    items.post(dataset, post)
                    text.note(votes[post])
                st.button("Remove", f"room:remove:{post}", on_click=posts.remove, args=(post,))
        if len(posts) < MOST_POSTS:
            _add_post(dataset, posts)


def _add_post(dataset: Dataset, posts: list[str]) -> None:
    others = readable_posts(dataset).drop(posts)
    if words := st.text_input("Search the other posts").strip():
        others = others[others["text"].str.contains(words, case=False, regex=False)]
    st.selectbox(
        "Add a post",
        others.index[:MOST_OFFERED],
        format_func=partial(items.option, others, length=120),
        index=None,
        **state.bound("room:add", None, posts.append),
    )


def _choose_traits() -> dict[str, list[str]]:
    traits = {}
    for number, (trait, answers) in enumerate(USUAL_TRAITS, start=1):
        left, right = st.columns(2)
        trait = left.text_input(f"About you, {number}", trait, 60, help=TRAITS_HELP).strip()
        answers = right.text_input(f"Answers {number}, between commas", answers, 300)
        if trait:
            traits[trait] = [each.strip() for each in answers.split(",") if each.strip()]
    text.note("Empty a question to leave it out.")
    return traits


def _choose_model(dataset: Dataset, posts: list[str]) -> ModelVotes | None:
    if not (models := analysis.models(dataset)):
        text.link("models", "Train or audit a model, to see how it votes")
        return None
    options = [*models, None]
    name = st.selectbox("Model or judge that votes too", options, format_func=lambda n: n or "None")
    if name is None:
        return None
    model = models[name]()
    if silent := len(set(posts) - set(model.labels)):
        text.note(
            f"It has no vote on {count(silent, 'post')} that it learnt from or didn't answer."
        )
    return model
