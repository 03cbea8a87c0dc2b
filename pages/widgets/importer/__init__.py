"""The Import tab: upload, confirm how the files were read, and save."""

from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dissensus.importing.assemble import assemble
from dissensus.importing.draft import draft_import
from dissensus.importing.readers import read_table
from dissensus.importing.recipe import Question
from dissensus.importing.source import Source
from dissensus.importing.table import Table
from pages.widgets import text
from pages.widgets.importer import choices, form, preview


def show() -> None:
    """The whole import, top to bottom."""
    left, right = st.columns(2)
    files = left.file_uploader(
        "Annotations: a row for each label (CSV, TSV or Parquet)",
        accept_multiple_files=True,
        key=choices.uploader_key("files"),
        on_change=choices.forget,
    )
    people = right.file_uploader(
        "Annotator file (optional): a row for each annotator",
        key=choices.uploader_key("people"),
        on_change=lambda: choices.forget("traits"),
    )
    if not files:
        return
    tables = [_read(file) for file in files]
    for table in tables:
        text.note(f"{table.name}: {table.how}; {len(table.frame):,} rows.")
    st.dataframe(tables[0].frame.head(4), hide_index=True)
    with st.spinner("Checking the columns…"):
        draft = draft_import(tables, choices.recipe(), _read(people) if people else None)
    form.columns(draft)
    form.scale(draft)
    try:
        imported = assemble(draft)
    except Question as question:
        text.inform(str(question))
        return
    preview.show(imported)
    preview.save(imported, Path(files[0].name).stem)


@st.cache_resource(
    scope="session",
    show_spinner="Reading the file…",
    max_entries=64,
    hash_funcs={UploadedFile: lambda file: file.file_id},
)
def _read(file: UploadedFile) -> Table:
    return read_table(Source(file.name, file.getvalue()))
