"""Buttons that open another page at the right place, which a plain link can't."""

from typing import Any

import streamlit as st

from dissensus.agreement.release import Form
from pages.widgets import state

# For each advice on release: the button's words, and the form of labels on the Export tab.
EXPORTS: dict[Form, tuple[str, str]] = {
    "majority": ("Next: export the majority labels", "majority"),
    "soft": ("Next: export each post's split of votes", "soft"),
    "annotator-level": ("Next: export every annotator's labels", "release"),
}


def export(advised: Form, key: str, **look: Any) -> None:
    """Opens the Export tab on the form of labels that was advised."""
    label, form = EXPORTS[advised]
    if st.button(label, f"export:{key}", icon=":material/arrow_forward:", **look):
        state.remember("form", form)
        _open_data("Export")


def import_data(label: str, key: str, **look: Any) -> None:
    """Opens the Import tab."""
    if st.button(label, f"import:{key}", icon=":material/upload:", **look):
        _open_data("Import")


def _open_data(tab: str) -> None:
    st.session_state["data:tab"] = tab
    st.switch_page("pages/data/page.py", query_params=state.address())
