"""The Import tab: choose files, confirm how they were read, and save."""

import streamlit as st

from dissensus.agreement.items import texts_of
from dissensus.data import KEYS, DissensusError
from dissensus.data.wording import listing
from dissensus.figures.bars import label_bars
from dissensus.findings.audit import offer_finding
from dissensus.importing.build.datasets import Imported, build_import
from dissensus.importing.checks.attempts import choose_draft
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.judges import likely_judges
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Question, Recipe
from pages.data.importer import choices, files, form, questions, saving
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
            chosen, lambda recipe: build_import(choose_draft(chosen.annotations, recipe, *sides))
        )
        draft, imported = _read(chosen, choices.recipe())
        form.choose_columns(draft)
        form.choose_labels(draft, imported if isinstance(imported, Imported) else None)
        form.choose_traits(draft)
        if isinstance(imported, Exception):
            raise imported
    except Question as question:
        questions.ask(question)
        return
    _preview(imported)
    saving.save(imported, chosen)


def _read(chosen: files.Files, recipe: Recipe) -> tuple[Draft, Imported | DissensusError]:
    try:
        tables = chosen.annotations, chosen.annotators, chosen.items
        return _attempt(*tables, choices.with_traits(recipe, _draft(*tables, recipe)))
    except DissensusError as error:
        if not isinstance(error, Question) or error.field == "columns":
            form.choose_layout(recipe.layout)
            st.button("Undo my choices", on_click=choices.forget, disabled=recipe == Recipe())
        raise


@cached
def _draft(
    tables: list[Table], annotators: list[Table], items: list[Table], recipe: Recipe
) -> Draft:
    return choose_draft(tables, recipe, annotators, items)


@cached
def _attempt(
    tables: list[Table], annotators: list[Table], items: list[Table], recipe: Recipe
) -> tuple[Draft, Imported | DissensusError]:
    """The draft, and its import or the error. The draft is shown either way, to be corrected."""
    draft = _draft(tables, annotators, items, recipe)
    try:
        return draft, build_import(draft)
    except DissensusError as error:
        return draft, error


def _preview(imported: Imported) -> None:
    """The dataset's size and labels, what became of every row and column, and any warnings."""
    dataset = imported.dataset
    st.subheader("Preview", anchor=False)
    text.finding(f"{dataset.describe()}. The scale is {dataset.scale.describe()}.")
    if len(imported.tasks) > 1:
        names = [task.task for task in imported.tasks]
        text.say(f"That is the first of {len(names)} tasks: {listing(names, most=12)}.")
    for warning in imported.warnings:
        text.warn(warning)
    if offer := offer_finding(likely_judges(dataset)):
        text.inform(f"{offer} Save the dataset, then open Models.")
    left, right = st.columns(2)
    with left:
        chart(label_bars(dataset.label_shares().to_frame("Labels").T, dataset.scale), "labels")
    with right:
        table(imported.rows, "rows-read")
    table(imported.columns, "columns-read")
    sample = dataset.annotations[KEYS].head(5).join(texts_of(dataset), on="item")
    sample = sample.join(dataset.annotators, on="annotator", suffixes=("", " (trait)"))
    if len(sample):
        shown = sample.drop(columns="annotator") if dataset.anonymous else sample
        st.dataframe(shown, hide_index=True)
