"""A question about the files, with the ways to read them side by side."""

from typing import Any

import streamlit as st

from dissensus.importing.recipe import Candidate, Question
from pages.data.importer import choices, form
from pages.widgets import text


def ask(question: Question) -> None:
    """The question, and its answers unless their select box is already on the page."""
    text.inform(str(question))
    if question.candidates:
        places = st.columns(len(question.candidates), border=True)
        for number, candidate in enumerate(question.candidates):
            with places[number]:
                _show(candidate, f"Use reading {number + 1}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for title, answer in _other_answers(question).items():
            st.button(text.literal(title), on_click=choices.correct, args=(question.field, answer))


def _show(candidate: Candidate, button: str) -> None:
    st.button(button, type="primary", on_click=choices.answer, args=(candidate.choices,))
    text.say(candidate.summary)
    for sentence in candidate.evidence:
        text.note(f"For: {sentence}")
    for sentence in candidate.objections:
        text.note(f"Against: {sentence}")
    if len(candidate.rows):
        st.dataframe(candidate.rows, hide_index=True)


def _other_answers(question: Question) -> dict[str, Any]:
    """For each further button, the value that it gives the recipe's field."""
    options = question.options
    if question.field == "columns":
        picked = st.multiselect("Label columns", options)
        return {"Use these columns": picked} if picked else {}
    if question.field == "sheet":
        return {**{name: name for name in options}, "All sheets together": options}
    if question.field == "keep" and not any("keep" in each.choices for each in question.candidates):
        keep = choices.recipe().keep
        return {
            form.describe_kept(name, value): {**keep, name: value}
            for name, value in (option.split("=", 1) for option in options)
        }
    return {}
