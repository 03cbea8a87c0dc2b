"""Data: look at the chosen dataset, import another, export its labels, or manage them all."""

import streamlit as st

from pages.widgets import dataset_export, dataset_list, dataset_overview, importer, text

if message := st.session_state.pop("data:message", None):
    st.success(text.literal(message), icon=":material/check_circle:")
if st.session_state.pop("data:show-overview", False):
    st.session_state["data:tab"] = "This dataset"

overview, new, export, everything = st.tabs(
    ["This dataset", "Import", "Export", "All datasets"], key="data:tab", on_change="rerun"
)
with overview, text.errors_as_messages():
    if overview.open:
        dataset_overview.show()
with new, text.errors_as_messages():
    importer.show()  # always drawn, or a look at another tab would discard the upload
with export, text.errors_as_messages():
    if export.open:
        dataset_export.show()
with everything, text.errors_as_messages():
    if everything.open:
        dataset_list.show()
