"""Where the files come from: uploads, or a public corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dissensus.data import DissensusError
from dissensus.data.wording import count
from dissensus.importing.readers import read_side_file, read_tables
from dissensus.importing.readers.table import Table
from dissensus.importing.readers.text import UnknownEncoding
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.source import CORPORA, Source, preset_for
from pages.data.importer import choices
from pages.widgets import state, text

SHOWN_FILES = 6
READING = ("encoding", "separator", "header", "sheet")  # the fields of a recipe that readers use
SEPARATORS = {",": "Commas", ";": "Semicolons", "\t": "Tabs", "|": "Bars", " ": "Spaces"}
HEADER = {True: "Holds the headings", False: "Holds data"}
ENCODINGS = [
    "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253",
    "cp1254", "cp1255", "cp1256", "mac_roman", "gb18030", "big5", "cp932", "cp949",
]  # fmt: skip
# Each uploader's label, and what clears the corrections that a new file there makes obsolete.
SIDE_FILES = {
    "Annotators' traits": choices.forget_columns,
    "Items' texts": choices.forget_columns,
    "Mapping": choices.forget,
}

cached = st.cache_resource(
    scope="session",
    show_spinner="Reading the files…",
    max_entries=2,
    hash_funcs={UploadedFile: lambda file: file.file_id, Recipe: Recipe.to_json},
)


@dataclass(frozen=True)
class Files:
    """The tables to import, and a name to suggest for them."""

    name: str
    annotations: list[Table]
    annotators: list[Table]
    items: list[Table]


def choose() -> Files | None:
    """The uploaders, and what is in their files; None until there are annotations."""
    uploads = st.file_uploader(
        "Annotation files: CSV, TSV, Excel, JSON, JSON Lines or Parquet, also zipped or gzipped",
        accept_multiple_files=True,
        help="Splits, batches, or a file for each annotator make one dataset together.",
        key=choices.uploader_key("files"),
        on_change=choices.forget,
    )
    with st.expander("Annotator file, item texts or a saved mapping"):
        people, items, mapping = (
            place.file_uploader(label, key=choices.uploader_key(label), on_change=forget)
            for place, (label, forget) in zip(st.columns(3), SIDE_FILES.items(), strict=True)
        )
    address = _public_corpus() if not uploads and state.workspace().may("download corpus") else None
    preset = preset_for(address or "")
    choices.start_from(Recipe.from_json(mapping.getvalue()) if mapping else preset)
    sources: list[UploadedFile | str] = [address] if address else [*uploads]
    if not sources:
        return None
    recipe = choices.recipe()
    try:
        tables = _read(sources, Recipe(**{name: getattr(recipe, name) for name in READING}))
        sides = [_read_side_file(file, recipe.encoding) if file else [] for file in (people, items)]
    except DissensusError as error:
        if isinstance(error, UnknownEncoding) or recipe.encoding:
            _choose_encoding(recipe)
        if not isinstance(error, Question) and any(getattr(recipe, name) for name in READING):
            st.button("Undo my choices", on_click=choices.forget)
        raise
    name = PurePath(address or uploads[0].name).name.split(".")[0]
    return Files(name, tables, *sides)


def describe(tables: list[Table]) -> None:
    """How each file was read, and the first rows of the largest."""
    st.subheader("As read", anchor=False)
    for table in tables[:SHOWN_FILES]:
        text.note(f"{table.name}: {table.how}; {count(len(table.frame), 'row')}.")
    if len(tables) > SHOWN_FILES:
        text.note(f"And {count(len(tables) - SHOWN_FILES, 'more file')}.")
    st.dataframe(max(tables, key=lambda table: len(table.frame)).frame.head(4), hide_index=True)
    recipe = choices.recipe()
    if recipe.sheet:
        st.button(
            "Choose another sheet", type="tertiary", on_click=choices.correct, args=("sheet", None)
        )
    if recipe.encoding or any(table.code_page for table in tables):
        _choose_encoding(recipe)
    with st.expander("Columns or headings look wrong?"), st.container(horizontal=True):
        _choose("Cells are separated by", "separator", SEPARATORS)
        _choose("The first row", "header", HEADER)


def _choose(label: str, field: str, titles: Mapping[Any, str]) -> None:
    st.selectbox(
        label,
        list(titles),
        index=None,
        format_func=lambda value: titles.get(value, value),
        placeholder="Detect",
        width=320,
        **choices.bound(field, getattr(choices.recipe(), field)),
    )


def _choose_encoding(recipe: Recipe) -> None:
    label = "Letters look wrong? Choose the encoding"
    bound = choices.bound("encoding", recipe.encoding)
    st.selectbox(label, ENCODINGS, index=None, width=320, **bound)


def _public_corpus() -> str | None:
    with st.expander("Or fetch a public corpus"):
        about = {corpus.address: f"{name}: {corpus.about}" for name, corpus in CORPORA.items()}
        address = st.selectbox(
            "Corpus on the Hugging Face Hub",
            list(about),
            index=None,
            format_func=lambda address: about.get(address, address),
            placeholder="Choose one, or type hf://datasets/OWNER/NAME/FILE",
            accept_new_options=True,
            key=choices.uploader_key("corpus"),
            on_change=choices.forget,
        )
        text.note("Check its licence on the Hub, and credit the people who labelled it.")
    if address and not address.startswith("hf://"):  # a visitor must not name a path on the server
        raise DissensusError("An address on the Hub starts with hf://datasets/.")
    return address


@cached
def _read(files: Sequence[UploadedFile | str], recipe: Recipe) -> list[Table]:
    sources = [f if isinstance(f, str) else Source(f.name, f.getvalue()) for f in files]
    return read_tables(sources, recipe)


@cached
def _read_side_file(file: UploadedFile, encoding: str | None) -> list[Table]:
    return read_side_file(Source(file.name, file.getvalue()), encoding)
