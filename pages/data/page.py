"""Data: look at the chosen dataset, import another, export its labels, or manage them all."""

import streamlit as st

from pages.data import datasets, importer
from pages.data.export import show
from pages.widgets import state, text, view

OTHER_DATA = {"Import": "Your own files", "All datasets": "Everything in this workspace"}

if message := st.session_state.pop("data:message", None):
    st.success(text.literal(message), icon=":material/check_circle:")
if st.session_state.pop("data:show-overview", False):
    st.session_state["data:tab"] = "This dataset"
if other_data := OTHER_DATA.get(st.session_state.get("data:tab", "")):
    view.replace_badge(other_data)

overview, new, export, everything = st.tabs(
    ["This dataset", "Import", "Export", "All datasets"], key="data:tab", on_change="rerun"
)
with overview, text.errors_as_messages():
    if overview.open:
        datasets.show_chosen()
with new, text.errors_as_messages():
    if state.workspace().may("save dataset"):
        importer.show()  # always drawn, or a look at another tab would discard the upload
    else:
        text.inform("An administrator can import data.")
with export, text.errors_as_messages():
    if export.open:
        show()
with everything, text.errors_as_messages():
    if everything.open:
        datasets.show_all()
