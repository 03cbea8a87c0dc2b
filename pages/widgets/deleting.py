"""A delete button that asks first."""

import streamlit as st

from pages.widgets import state, text


def confirmed(label: str, what_goes: str, key: str, second: str = "Delete for good") -> bool:
    """Whether the visitor has read what goes, and pressed the second button."""
    if not state.workspace().may("delete run"):  # any role may delete everything, or nothing
        return False
    with st.popover(label, icon=":material/delete:", key=f"deleting:{key}"):
        text.say(what_goes)
        return st.button(second, f"delete:{key}", type="primary")
