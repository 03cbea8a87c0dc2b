"""Data: import a dataset, clean it, plan and compare its rounds, and release it."""

from contextlib import suppress

import streamlit as st

from dissensus.data import DissensusError
from pages.data import clean, datasets, export, importer, plan, rounds
from pages.widgets import state, text, view

OTHER_DATA = {"Import": "Your own files", "All datasets": "Everything in this workspace"}


def show_importer() -> None:
    if state.workspace().may("save dataset"):
        importer.show()
    else:
        text.inform("An administrator can import data.")


if message := st.session_state.pop("data:message", None):
    st.success(text.literal(message), icon=":material/check_circle:")
if st.session_state.pop("data:show-overview", False):
    st.session_state["data:tab"] = "This dataset"
if other_data := OTHER_DATA.get(st.session_state.get("data:tab", "")):
    view.replace_badge(other_data)

sections = {
    "This dataset": datasets.show_chosen,
    "Import": show_importer,
    "Clean": clean.show,
    "Plan": plan.show,
    "Rounds": rounds.show,
    "Export": export.show,
    "All datasets": datasets.show_all,
}
with suppress(DissensusError):  # the frame has said why a dataset can't be opened
    if view.stored().confidential:
        del sections["Clean"], sections["Plan"], sections["Rounds"]
tabs = st.tabs(list(sections), key="data:tab", on_change="rerun")
for tab, draw in zip(tabs, sections.values(), strict=True):
    with tab, text.errors_as_messages():
        # The importer is always drawn, or a look at another tab would discard the upload.
        if tab.open or draw is show_importer:
            draw()
