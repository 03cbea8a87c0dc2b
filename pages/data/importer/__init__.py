"""The Import tab: choose files, confirm how they were read, and save."""

from typing import Any

import streamlit as st

from dissensus.agreement.items import texts_of
from dissensus.data import KEYS, DissensusError
from dissensus.data.wording import listing
from dissensus.figures.bars import label_bars
from dissensus.importing.build.datasets import Imported, build_import
from dissensus.importing.guesses.draft import Draft, draft_import
from dissensus.importing.guesses.layouts import LAYOUTS
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Question, Recipe
from pages.data.importer import choices, files, form, saving
from pages.widgets import text
from pages.widgets.show import chart, table

# A recipe holds dictionaries, and tables are large: both are hashed by a short key.
cached = st.cache_resource(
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
        sides = chosen.annotators, chosen.items
        saving.choose_dataset(
            chosen, lambda recipe: build_import(draft_import(chosen.annotations, recipe, *sides))
        )
        draft, imported = _read(chosen, choices.recipe())
        form.choose_columns(draft)
        form.choose_labels(draft, imported if isinstance(imported, Imported) else None)
        form.choose_traits(draft)
        if isinstance(imported, Exception):
            raise imported
    except Question as question:
        _ask(question)
        return
    _preview(imported)
    saving.save(imported, chosen)


def _read(chosen: files.Files, recipe: Recipe) -> tuple[Draft, Imported | DissensusError]:
    try:
        return _attempt(chosen.annotations, chosen.annotators, chosen.items, recipe)
    except DissensusError as error:
        if not isinstance(error, Question) or error.field == "columns":
            form.choose_layout(recipe.layout)
            st.button("Undo my choices", on_click=choices.forget)
        raise


@cached
def _attempt(
    tables: list[Table], annotators: list[Table], items: list[Table], recipe: Recipe
) -> tuple[Draft, Imported | DissensusError]:
    """The draft, and its import or the error. The draft is shown either way, to be corrected."""
    draft = draft_import(tables, recipe, annotators, items)
    try:
        return draft, build_import(draft)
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
        return {LAYOUTS[name].title: name for name in options}
    if question.field == "sheet":
        return {**{name: name for name in options}, "All sheets together": options}
    if question.field == "keep":
        keep = choices.recipe().keep
        return {
            form.describe_kept(name, value): {**keep, name: value}
            for name, value in (option.split("=", 1) for option in options)
        }
    return {}


def _preview(imported: Imported) -> None:
    """The dataset's size and labels, what became of every row, and any warnings."""
    dataset = imported.dataset
    st.subheader("Preview", anchor=False)
    text.finding(f"{dataset.describe()}. The scale is {dataset.scale.describe()}.")
    if len(imported.tasks) > 1:
        names = [task.task for task in imported.tasks]
        text.say(f"That is the first of {len(names)} tasks: {listing(names, most=12)}.")
    for warning in imported.warnings:
        text.warn(warning)
    left, right = st.columns(2)
    with left:
        chart(label_bars(dataset.label_shares().to_frame("Labels").T, dataset.scale), "labels")
    with right:
        table(imported.rows, "rows-read")
    sample = dataset.annotations[KEYS].head(5).join(texts_of(dataset), on="item")
    if len(sample):
        st.dataframe(
            sample.join(dataset.annotators, on="annotator", suffixes=("", " (trait)")),
            hide_index=True,
        )
