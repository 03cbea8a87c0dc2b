"""The Import tab: choose files, confirm how they were read, and save."""

import streamlit as st

from dissensus.errors import DissensusError
from dissensus.importing.assemble import Imported, assemble
from dissensus.importing.draft import Draft, draft_import
from dissensus.importing.layouts import LAYOUTS
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.table import Table
from pages.widgets import text
from pages.widgets.importer import choices, columns, files, labels, preview, traits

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
        if not isinstance(error, Question):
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
    text.inform(str(question))
    if question.field not in ("layout", "sheet", "keep"):
        return  # its select box is already on the page
    with st.container(horizontal=True):
        for option in question.options:
            title = LAYOUTS[option].TITLE if question.field == "layout" else option
            title = (
                title.replace("=*", ": all, merged").replace("=", ": ")
                if question.field == "keep"
                else title
            )
            answer = dict([option.split("=", 1)]) if question.field == "keep" else option
            st.button(text.literal(title), on_click=choices.correct, args=(question.field, answer))
