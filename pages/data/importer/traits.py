"""Which columns describe annotators, how they are grouped, and who may be recognised."""

from collections.abc import Sequence

import streamlit as st

from dissensus.importing.draft import Draft
from dissensus.importing.privacy import new_key
from dissensus.importing.values import all_numbers
from pages.data.importer.choices import bound, cuts_input


def choose(draft: Draft) -> None:
    """The traits, their bins and merges, and pseudonyms."""
    recipe = draft.recipe
    if not recipe.annotator:
        return
    st.subheader("Annotators", anchor=False)
    traits = list(recipe.traits or ())
    st.multiselect(
        "Traits",
        draft.trait_options,
        help="Columns that describe the annotator, such as age or gender.",
        placeholder="None",
        **bound("traits", traits),
    )
    st.toggle(
        "Replace annotators' ids with pseudonyms",
        help="The real ids aren't stored. A saved mapping gives the same pseudonyms next time, "
        "so keep it private.",
        **bound("pseudonym_key", bool(recipe.pseudonym_key), lambda on: new_key() if on else None),
    )
    if traits:
        with st.expander("Bin numbers, or merge small groups"):
            _grouping(draft, traits)


def _grouping(draft: Draft, traits: list[str]) -> None:
    recipe = draft.recipe
    numeric = [name for name in traits if all_numbers(draft.cells(name).dropna().unique())]
    codes = [name for name in numeric if name in recipe.categorical]
    st.number_input(
        "Merge groups with fewer annotators than",
        0,
        width=320,
        **bound("merge_below", recipe.merge_below),
    )
    if numeric:
        st.multiselect(
            "Numbers that are codes, not amounts",
            [n for n in numeric if n not in recipe.bins],
            **bound("categorical", codes),
        )
    with st.container(horizontal=True):
        for name in (name for name in numeric if name not in codes):

            def store(cuts: list[float], name: str = name) -> dict[str, Sequence[float]]:
                return {trait: at for trait, at in {**recipe.bins, name: cuts}.items() if at}

            cuts_input(f"Bins of {name} start at", "bins", recipe.bins.get(name, ()), store)
