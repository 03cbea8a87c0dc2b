"""The detected layout and the guessed columns, open to correction."""

from collections.abc import Sequence

import streamlit as st

from dissensus.importing.draft import Draft
from dissensus.importing.layouts import LAYOUTS
from dissensus.importing.recipe import EVERY_VALUE, NO_COLUMN
from pages.data.importer.choices import bound, correct
from pages.widgets import text

MEANINGS = {
    "item": "What was labelled: an id, several columns together, or the text itself.",
    "annotator": "Who labelled it.",
    "label": "What they chose. Each column becomes a task of its own.",
    "text": "The post. Only the models need it.",
    "context": "What the post replies to.",
    "split": "The dataset's own train, dev and test split.",
}


def choose_layout(layout: str | None) -> None:
    """The select box of layouts."""
    st.selectbox(
        "Layout",
        list(LAYOUTS),
        index=None if layout is None else 0,
        format_func=lambda name: LAYOUTS[name].TITLE,
        **bound("layout", layout),
    )


def choose(draft: Draft) -> None:
    """A control for the layout, and for each role that a column can have."""
    st.subheader("Columns", anchor=False)
    recipe, names = draft.recipe, list(draft.frame.columns)
    choose_layout(recipe.layout)
    if block := list(draft.long.columns):
        with st.expander(f"The {len(block):,} columns that hold labels"):
            options = [*block, *(name for name in draft.headings if name not in block)]
            st.multiselect("Label columns", options, **bound("columns", block))
    places = [*st.columns(3), *st.columns(3)]
    for place, (role, meaning) in zip(places, MEANINGS.items(), strict=True):
        value = getattr(recipe, role)
        if role in ("item", "label"):
            place.multiselect(
                role.capitalize(), names, help=meaning, wrap=False, **bound(role, list(value or ()))
            )
            continue
        place.selectbox(
            role.capitalize(),
            [NO_COLUMN, *names],
            index=None if value is None else 0,
            format_func=lambda name: name or "(none)",
            help=meaning,
            **bound(role, value),
        )
    for column, value in recipe.keep.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note(f"Using {kept(column, value)}.")
            st.button("Change", key=f"keep:{column}", on_click=correct, args=("keep", {}))
    _missing(draft)


def kept(column: str, value: str) -> str:
    """The rows that are used, in a few words: `round: 2`."""
    return f"{column}: {'all, merged' if value == EVERY_VALUE else value}"


def _missing(draft: Draft) -> None:
    codes = sorted({code for found in draft.missing.values() for code in found})
    text.note(f"Read as missing: {', '.join(['empty cells', *codes])}.")
    with st.expander("Change what is read as missing"):
        names = list(dict.fromkeys([*draft.missing, *draft.frame, *draft.profiles]))
        another = st.selectbox("Add a column", names[len(draft.missing) :], index=None, width=320)
        for name in [*draft.missing, *filter(None, [another])]:
            missing = draft.missing.get(name, [])

            def store(chosen: list[str], name: str = name) -> dict[str, Sequence[str]]:
                return {**draft.recipe.missing, name: chosen}

            commonest = draft.cells(name).value_counts().index[:200]
            options = list(dict.fromkeys([*missing, *commonest]))
            st.multiselect(
                text.literal(f"Missing in {name}"),
                options,
                placeholder="Only empty cells",
                **bound("missing", missing, store, name),
            )
