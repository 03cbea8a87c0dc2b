"""What the labels mean: their names, order and positive side."""

import streamlit as st

from dissensus.agreement.majority import preview_cuts
from dissensus.data.dataset import Dataset
from dissensus.data.errors import DissensusError
from dissensus.data.wording import listing
from dissensus.importing.assemble import Imported
from dissensus.importing.draft import Draft
from dissensus.importing.labels import all_labels, chosen_order, found_labels, spelled_as
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import MOST_LABELS
from dissensus.importing.orders import propose_order
from dissensus.importing.recipe import Recipe
from dissensus.importing.shapes import MOST_GUESSED_LABELS
from dissensus.importing.tasks import find_tasks, label_columns
from dissensus.importing.values import all_numbers
from pages.data.importer.choices import bound, correct, cuts_input
from pages.widgets import text
from pages.widgets.show import percent, table

SEPARATORS = {
    None: "Detect",
    "": "No",
    "\n": "On separate lines",
    ",": "With commas",
    ";": "With semicolons",
    "|": "With bars",
}


def choose(draft: Draft, imported: Imported | None) -> None:
    """The controls for the first task's labels; other tasks follow where the choices fit."""
    recipe = draft.recipe
    if not recipe.label:
        return
    st.subheader("Labels", anchor=False)
    scale, recoding = st.container(), st.expander("Rename, abstain or multi-select")
    with recoding:
        st.selectbox(
            "Several choices in a cell",
            list(SEPARATORS),
            format_func=lambda mark: SEPARATORS.get(mark, mark),
            placeholder=SEPARATORS[None],
            width=320,
            **bound("multi_select", recipe.multi_select),
        )
    try:
        columns = label_columns(draft.frame, recipe, Ledger())
        found = found_labels(find_tasks(draft.frame, recipe, Ledger())[0].labels)
    except DissensusError:
        return  # the preview says why
    with recoding:
        _recode(all_labels(columns.values()), recipe)
    with scale:
        if recipe.label_bins or (len(found) > MOST_GUESSED_LABELS and all_numbers(found)):
            cuts_input("Cut the scores into bins that start at", "label_bins", recipe.label_bins)
        if 2 <= len(found) <= MOST_LABELS and imported:
            _scale(found, recipe, imported.before_binarising)
        elif recipe.order:
            _order(found, recipe)


def _recode(labels: list[str], recipe: Recipe) -> None:
    if len(labels) > 2 * MOST_GUESSED_LABELS:
        return
    renamed = list(dict.fromkeys(recipe.rename.get(label, label) for label in labels))
    st.multiselect(
        "Abstentions",
        renamed,
        help='Answers such as "unclear", which are counted but don\'t vote.',
        placeholder="None",
        **bound("abstain", [label for label in recipe.abstain if label in renamed]),
    )
    with st.container(horizontal=True):
        for label in labels:

            def store(name: str, label: str = label) -> dict[str, str]:
                names = {**recipe.rename, label: name.strip()}
                return {old: new for old, new in names.items() if new}

            st.text_input(
                text.literal(f"Rename {label}"),
                width=200,
                **bound("rename", recipe.rename.get(label, ""), store, label),
            )


def _scale(found: list[str], recipe: Recipe, dataset: Dataset) -> None:
    labels = list(dataset.scale.labels)
    positive = [label for label in spelled_as(recipe.positive or (), labels) if label in labels]
    if dataset.scale.kind == "binary":
        st.selectbox(
            "Positive label",
            labels,
            help="What is being looked for, such as hate or irony.",
            width=320,
            **bound("positive", positive[0] if positive else labels[1]),
        )
        return
    left, right = st.columns(2)
    with left:
        _order(found, recipe)
    if dataset.scale.kind == "nominal":
        title = "Binarise: the labels that count as positive"
        right.multiselect(
            title, labels, placeholder="Keep all labels", **bound("positive", positive)
        )
        return

    def and_above(lowest: str | None) -> list[str] | None:
        return labels[labels.index(lowest) :] if lowest else None

    with right:
        st.selectbox(
            "Binarise: positive from",
            labels[1:] if len(positive) < 2 or positive[0] != labels[0] else labels,
            index=None,
            placeholder="Keep all labels",
            **bound("positive", next(iter(positive), None), and_above),
        )
    if len(labels) <= MOST_GUESSED_LABELS and len(dataset.annotations):
        shares = {
            name: percent(name.replace("_", " ").capitalize())
            for name in ("positive_labels", "positive_majorities")
        }
        table(preview_cuts(dataset), "cuts", shares)
        text.note("A majority changes if it becomes a tie, or falls on the other side of the cut.")


def _order(found: list[str], recipe: Recipe) -> None:
    if recipe.label_bins:
        return
    proposal, order = propose_order(found), list(chosen_order(found, recipe))
    st.multiselect(
        "Order, low to high",
        list(dict.fromkeys([*order, *(proposal or found)])),
        help="Pick every label in order. Leave it empty if they are unordered categories.",
        placeholder="Unordered",
        wrap=len(found) <= MOST_GUESSED_LABELS,
        **bound("order", order),
    )
    if proposal and not order:
        label = text.literal(f"Use the order {listing(proposal, most=7)}")
        st.button(label, type="primary", on_click=correct, args=("ordinal", True))
