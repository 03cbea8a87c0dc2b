"""The end of an import: storing what was read."""

import streamlit as st

from dissensus.data import DEMO
from dissensus.importing.build.datasets import Imported
from pages.data.datasets import open_dataset
from pages.data.importer import choices
from pages.widgets import state
from pages.widgets.show import file_button


def save(imported: Imported, suggested_name: str) -> None:
    """Store the dataset under a name, and switch to it."""
    datasets = state.workspace().datasets
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", suggested_name[:80], width=320).strip()
        taken = name != DEMO and name in datasets.names()
        new_version = taken and st.checkbox("Save as a new version")
        clicked = st.button("Save dataset", type="primary", icon=":material/save:")
        help = "Replay these choices next time, here or with `dissensus import --mapping`."
        mapping = imported.recipe.to_json()
        file_button("Save the mapping", mapping, "mapping.json", "mapping", help=help)
    if clicked:
        datasets.save(name, *imported.tasks, new_version=new_version, warnings=imported.warnings)
        choices.finish()
        open_dataset(name, f'Saved "{name}".')
