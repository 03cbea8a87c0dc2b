"""What the user has corrected in the import so far. Everything else is guessed afresh."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dissensus.importing.recipe import Recipe

# Choices that no longer make sense once another has changed.
DEPENDENTS = {
    "label": ("order", "positive", "traits"),
    **dict.fromkeys(("item", "annotator", "text", "context", "split"), ("traits",)),
}


def recipe() -> Recipe:
    """The corrections as a recipe."""
    return Recipe(**_corrections())


def bound(
    field: str, value: Any, store: Callable[[Any], Any] = lambda value: value
) -> dict[str, Any]:
    """Arguments for a widget that shows a value, and corrects a field of the recipe if changed."""
    key = f"import:{field}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: correct(field, store(st.session_state[key]))}


def correct(field: str, value: Any) -> None:
    """Set a field of the recipe."""
    for dependent in DEPENDENTS.get(field, ()):
        forget(dependent)
    _corrections()[field] = value


def forget(field: str | None = None) -> None:
    """Go back to guessing one field, or all of them."""
    if field:
        _corrections().pop(field, None)
    else:
        _corrections().clear()


def uploader_key(name: str) -> str:
    """An uploader's key. A new key is the only way to empty one."""
    return f"import:{name}:{st.session_state.get('import:finished', 0)}"


def finish() -> None:
    """Clear the form for the next import."""
    forget()
    st.session_state["import:finished"] = st.session_state.get("import:finished", 0) + 1


def _corrections() -> dict[str, Any]:
    return st.session_state.setdefault("import:corrections", {})
