"""What the user has corrected in the import so far. Everything else is guessed afresh."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from dissensus.data import DissensusError
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.recipe import ROLES, Recipe
from dissensus.importing.values import read_cuts
from pages.widgets import state, text

LABELS = ("order", "ordinal", "positive", "label_bins")
COLUMNS = (*ROLES, "missing", "keep")
OF_LABEL = (*LABELS, "rename", "abstain", "multi_select")

# Choices that no longer make sense once another has changed.
DEPENDENTS = {
    **dict.fromkeys(("separator", "header", "sheet"), ("layout", "columns", *COLUMNS, *OF_LABEL)),
    **dict.fromkeys(("encoding", "layout"), ("columns", *COLUMNS, *OF_LABEL)),
    "columns": OF_LABEL,
    "label": OF_LABEL,
    "multi_select": (*LABELS, "rename", "abstain"),
    "rename": (*LABELS, "abstain"),
    "abstain": LABELS,
    "label_bins": ("order", "ordinal", "positive"),
    "order": ("ordinal", "positive"),
}


def start_from(saved: Recipe) -> None:
    """Set the recipe that corrections are made to."""
    st.session_state["import:saved"] = saved


def recipe() -> Recipe:
    """The saved mapping, if any, with the corrections."""
    chosen = replace(st.session_state["import:saved"], **_corrections())
    free = chosen.traits and [name for name in chosen.traits if name not in chosen.columns_for()]
    return replace(chosen, traits=free)


def with_traits(chosen: Recipe, draft: Draft) -> Recipe:
    """A recipe with the traits that were added to or removed from its draft's, and their bins.

    A choice about a column that can't be a trait at present is kept, but left out of the recipe.
    """
    wanted = dict.fromkeys(draft.recipe.traits or (), True) | _trait_choices()
    traits = [name for name in wanted if wanted[name] and name in draft.trait_options]
    kept = {name.casefold() for name in traits}
    return replace(
        chosen,
        traits=traits if _trait_choices() else chosen.traits,
        bins={name: cuts for name, cuts in chosen.bins.items() if name.casefold() in kept},
        categorical=[name for name in chosen.categorical if name.casefold() in kept],
    )


def as_applied(used: Recipe) -> Recipe:
    """The user's choices, with those on traits as they stood in the recipe that was used."""
    chosen = replace(recipe(), bins=used.bins, categorical=used.categorical)
    return replace(chosen, traits=used.traits) if _trait_choices() else chosen


def bound_traits(traits: Sequence[str]) -> dict[str, Any]:
    """Arguments for the widget of traits. It notes which were added and which removed."""

    def note(chosen: list[str]) -> None:
        _trait_choices().update({name: name in chosen for name in {*chosen} ^ {*traits}})

    return state.bound("import:traits:", list(traits), note)


def bound(
    field: str, value: Any, store: Callable[[Any], Any] = lambda value: value, part: str = ""
) -> dict[str, Any]:
    """Arguments for a widget that shows a value, and corrects a field of the recipe if changed.

    `part` tells apart several widgets for one field.
    """
    return state.bound(f"import:{field}:{part}", value, lambda new: correct(field, store(new)))


def cuts_input(
    label: str,
    field: str,
    cuts: Sequence[float],
    store: Callable[[list[float]], Any] = lambda cuts: cuts,
) -> None:
    """A text box for where bins start."""
    refusal = f"import:refused:{label}"

    def take(typed: str) -> None:
        try:
            correct(field, store(list(read_cuts(typed))))
        except DissensusError as error:
            st.session_state[refusal] = str(error)

    shown = state.bound(f"import:{field}:{label}", ", ".join(f"{cut:.15g}" for cut in cuts), take)
    st.text_input(text.literal(label), placeholder="such as 30, 45, 60", width=320, **shown)
    if message := st.session_state.pop(refusal, None):
        text.warn(message)


def correct(field: str, value: Any) -> None:
    """Set a field of the recipe."""
    defaults = {name: getattr(Recipe(), name) for name in DEPENDENTS.get(field, ())}
    _corrections().update(defaults | {field: value})


def answer(fields: Mapping[str, Any]) -> None:
    """Set the fields that answer a question."""
    for field, value in fields.items():
        correct(field, value)


def forget() -> None:
    """Go back to guessing everything."""
    _corrections().clear()
    _trait_choices().clear()


def forget_scale() -> None:
    """Drop the choices about labels, for when the set of labels may change."""
    _corrections().update({name: getattr(Recipe(), name) for name in DEPENDENTS["multi_select"]})


def forget_columns() -> None:
    """Another file brings other columns, so guess again those that it could affect."""
    for field in ("text", "context", "split", "missing"):
        _corrections().pop(field, None)


def uploader_key(name: str) -> str:
    """An uploader's key. A new key is the only way to empty one."""
    return f"import:{name}:{st.session_state.get('import:finished', 0)}"


def finish() -> None:
    """Clear the form for the next import."""
    forget()
    st.session_state["import:finished"] = st.session_state.get("import:finished", 0) + 1


def _corrections() -> dict[str, Any]:
    return st.session_state.setdefault("import:corrections", {})


def _trait_choices() -> dict[str, bool]:
    return st.session_state.setdefault("import:trait-choices", {})
