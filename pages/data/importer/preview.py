"""What would be saved, and the button that saves it."""

import streamlit as st

from dissensus.agreement.items import texts_of
from dissensus.data.dataset import KEYS
from dissensus.data.view import DEMO
from dissensus.data.wording import listing
from dissensus.figures.bars import label_bars
from dissensus.importing.assemble import Imported
from pages.data.datasets import open_dataset
from pages.data.importer import choices
from pages.widgets import state, text
from pages.widgets.show import chart, table


def show(imported: Imported) -> None:
    """The dataset's size and labels, what became of every row, and any warnings."""
    dataset = imported.dataset
    st.subheader("Preview", anchor=False)
    text.finding(f"{dataset.describe()}. The scale is {dataset.scale.describe()}.")
    if len(imported.tasks) > 1:
        names = [task.task for task in imported.tasks]
        text.say(f"That is the first of {len(names)} tasks: {listing(names, most=12)}.")
    for warning in imported.warnings:
        text.warn(warning)
    left, right = st.columns(2)
    with left:
        chart(label_bars(dataset.label_shares().to_frame("Labels").T, dataset.scale), "labels")
    with right:
        table(imported.rows, "rows-read")
    sample = dataset.annotations[KEYS].head(5).join(texts_of(dataset), on="item")
    if len(sample):
        st.dataframe(
            sample.join(dataset.annotators, on="annotator", suffixes=("", " (trait)")),
            hide_index=True,
        )


def save(imported: Imported, suggested_name: str) -> None:
    """Store the dataset under a name, and switch to it."""
    datasets = state.workspace().datasets
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", suggested_name[:80], width=320).strip()
        taken = name != DEMO and name in datasets.names()
        new_version = taken and st.checkbox("Save as a new version")
        clicked = st.button("Save dataset", type="primary", icon=":material/save:")
        st.download_button(
            "Save the mapping",
            imported.recipe.to_json(),
            "mapping.json",
            help="Replay these choices next time, here or with `dissensus import --mapping`.",
            on_click="ignore",
            icon=":material/download:",
            key="download-mapping",
        )
    if clicked:
        datasets.save(name, *imported.tasks, new_version=new_version, warnings=imported.warnings)
        choices.finish()
        open_dataset(name, f'Saved "{name}".')
