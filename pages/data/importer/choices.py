"""What the user has corrected in the import so far. Everything else is guessed afresh."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from dissensus.data import DissensusError
from dissensus.importing.recipe import ROLES, Recipe
from dissensus.importing.values import read_cuts
from pages.widgets import state, text

LABELS = ("order", "ordinal", "positive", "label_bins")
TRAITS = ("traits", "categorical", "bins")
COLUMNS = (*ROLES, "missing", "keep")
OF_LABEL = (*LABELS, "rename", "abstain", "multi_select")

# Choices that no longer make sense once another has changed.
DEPENDENTS = {
    "encoding": ("columns", *COLUMNS, *OF_LABEL, *TRAITS),
    "sheet": ("layout", "columns", *COLUMNS, *OF_LABEL, *TRAITS),
    "layout": ("columns", *COLUMNS, *OF_LABEL, *TRAITS),
    "columns": (*COLUMNS, *OF_LABEL, *TRAITS),
    "label": (*OF_LABEL, *TRAITS),
    "multi_select": (*LABELS, "rename", "abstain"),
    "missing": (*LABELS, "rename", "abstain"),
    "rename": (*LABELS, "abstain"),
    "abstain": LABELS,
    "label_bins": ("order", "ordinal", "positive"),
    "order": ("ordinal", "positive"),
    "traits": ("categorical", "bins"),
    **dict.fromkeys(("item", "annotator", "text", "context", "split"), TRAITS),
}


def start_from(saved: Recipe) -> None:
    """Set the recipe that corrections are made to."""
    st.session_state["import:saved"] = saved


def recipe() -> Recipe:
    """The saved mapping, if any, with the corrections."""
    return replace(st.session_state["import:saved"], **_corrections())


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


def forget() -> None:
    """Go back to guessing everything."""
    _corrections().clear()


def forget_columns() -> None:
    """Another file brings other columns, so guess again those that it could affect."""
    for field in (*TRAITS, "text", "context", "split", "missing"):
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
