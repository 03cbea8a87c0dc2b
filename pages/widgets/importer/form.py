"""The guessed columns and scale, open to correction."""

import streamlit as st

from dissensus.importing.draft import Draft
from dissensus.importing.labels import default_positive, found_labels, propose_order
from dissensus.importing.limits import MOST_LABELS
from dissensus.importing.recipe import NO_COLUMN
from pages.widgets import text
from pages.widgets.importer.choices import bound, correct

REQUIRED = {
    "item": "What was labelled: an id, or the text itself.",
    "annotator": "Who labelled it.",
    "label": "What they chose.",
}
OPTIONAL = {
    "text": "The post. Only the models need it.",
    "context": "What the post replies to.",
    "split": "The dataset's own train, dev and test split.",
}


def columns(draft: Draft) -> None:
    """A select box for each role that a column can have."""
    st.subheader("Columns", anchor=False)
    names = list(draft.frame.columns)
    for roles, options in ((REQUIRED, names), (OPTIONAL, [NO_COLUMN, *names])):
        for place, (role, meaning) in zip(st.columns(3), roles.items(), strict=True):
            place.selectbox(
                role.capitalize(),
                options,
                index=None if getattr(draft.recipe, role) is None else 0,
                format_func=lambda name: name or "(none)",
                help=meaning,
                placeholder="Choose a column",
                **bound(role, getattr(draft.recipe, role)),
            )
    st.multiselect(
        "Annotator traits",
        draft.trait_options,
        help="Columns that describe the annotator, such as age or gender.",
        placeholder="None",
        **bound("traits", list(draft.recipe.traits or ()), tuple),
    )
    for column, codes in draft.missing.items():
        text.note(f"Read as missing in {column}: {', '.join(codes)}")


def scale(draft: Draft) -> None:
    """The positive label, or the order of the labels."""
    labels, recipe = draft.labels(), draft.recipe
    found = found_labels(labels)
    if not 2 <= len(found) <= MOST_LABELS:
        return
    st.subheader("Labels", anchor=False)
    if len(found) == 2:
        positive = recipe.positive[0] if recipe.positive else default_positive(labels)[0]
        st.selectbox(
            "Positive label",
            found,
            help="What is being looked for, such as hate or irony.",
            width=320,
            **bound("positive", positive, lambda label: (label,)),
        )
        return
    proposal = propose_order(found)
    left, right = st.columns(2)
    left.multiselect(
        "Order, low to high",
        proposal or found,
        help="Pick every label in order. Leave it empty if they are unordered categories.",
        placeholder="Unordered",
        **bound("order", list(recipe.order or ()), tuple),
    )
    if proposal and not recipe.order:
        label = text.literal(f"Use the order {' < '.join(proposal)}")
        left.button(label, on_click=correct, args=("order", proposal))
    right.multiselect(
        "Binarise: labels that count as positive",
        found,
        placeholder="Keep all labels",
        **bound("positive", list(recipe.positive or ()), tuple),
    )
