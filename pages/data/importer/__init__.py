"""The Import tab: choose files, confirm how they were read, and save."""

from typing import Any

import streamlit as st

from dissensus.data.errors import DissensusError
from dissensus.importing.assemble import Imported, assemble
from dissensus.importing.draft import Draft, draft_import
from dissensus.importing.layouts import LAYOUTS
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.table import Table
from pages.data.importer import choices, columns, files, labels, preview, traits
from pages.widgets import text

# A recipe holds dictionaries, and tables are large: both are known by something simpler.
remembered = st.cache_resource(
    scope="session",
    max_entries=3,
    show_spinner="Checking the rows…",
    hash_funcs={Recipe: Recipe.to_json, Table: lambda table: table.serial},
)


def show() -> None:
    """The whole import, top to bottom. A question stops it until it is answered."""
    try:
        chosen = files.choose()
        if not chosen:
            return
        files.describe(chosen.annotations)
        draft, imported = _read(chosen, choices.recipe())
        columns.choose(draft)
        labels.choose(draft, imported if isinstance(imported, Imported) else None)
        traits.choose(draft)
        if isinstance(imported, Exception):
            raise imported
    except Question as question:
        _ask(question)
        return
    preview.show(imported)
    preview.save(imported, chosen.name)


def _read(chosen: files.Files, recipe: Recipe) -> tuple[Draft, Imported | DissensusError]:
    try:
        return _attempt(chosen.annotations, chosen.annotators, chosen.items, recipe)
    except DissensusError as error:
        if not isinstance(error, Question) or error.field == "columns":
            columns.choose_layout(recipe.layout)
            st.button("Undo my choices", on_click=choices.forget)
        raise


@remembered
def _attempt(
    tables: list[Table], annotators: list[Table], items: list[Table], recipe: Recipe
) -> tuple[Draft, Imported | DissensusError]:
    """A draft that can't be assembled is still shown, so that it can be corrected."""
    draft = draft_import(tables, recipe, annotators, items)
    try:
        return draft, assemble(draft)
    except DissensusError as error:
        return draft, error


def _ask(question: Question) -> None:
    """The question, and its answers unless their select box is already on the page."""
    text.inform(str(question))
    if question.field == "columns":
        picked = st.multiselect("Label columns", question.options)
        answers = {"Use these columns": picked} if picked else {}
    else:
        answers = _answers(question)
    with st.container(horizontal=True):
        for title, answer in answers.items():
            st.button(text.literal(title), on_click=choices.correct, args=(question.field, answer))


def _answers(question: Question) -> dict[str, Any]:
    """For each button, the value that it gives the recipe's field."""
    options = question.options
    if question.field == "layout":
        return {LAYOUTS[name].TITLE: name for name in options}
    if question.field == "sheet":
        return {**{name: name for name in options}, "All sheets together": options}
    if question.field == "keep":
        keep = choices.recipe().keep
        return {
            columns.kept(name, value): {**keep, name: value}
            for name, value in (option.split("=", 1) for option in options)
        }
    return {}
