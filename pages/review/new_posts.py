"""A file of new posts: how it is read, and which of its columns the model gets."""

from contextlib import suppress
from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dissensus.data import DissensusError
from dissensus.data.wording import count
from dissensus.findings.models import new_posts_note
from dissensus.importing.posts import Headings, NoTextColumn, read_post_tables, stacked
from dissensus.importing.readers.text import UnknownEncoding
from dissensus.importing.recipe import NO_COLUMN, Question
from dissensus.importing.source import Source
from dissensus.review.scoring import NO_TEXT, column_warnings, posts_of
from dissensus.workspace.run import Run
from pages.data.importer.files import ENCODINGS
from pages.widgets import cached, text, view

ROWS_SHOWN = 3


class NewPosts(NamedTuple):
    """An uploaded table, with its columns of text and of context."""

    file: str
    table: pd.DataFrame
    text: str
    context: str


def choose(run: Run, usual: dict[str, str], key: str, *, preview: bool) -> NewPosts | None:
    """An upload box, and the choices for reading it; None until its columns are known.

    Args:
        usual: the headings to look for first.
    """
    file = st.file_uploader(
        "A table with a column of posts, and optionally what they reply to", key=key
    )
    text.note("Rows without a text are left out. Other columns come back with the decisions.")
    if not run.reads_text:
        text.note("This judge runs elsewhere, so the table needs its answers too, as in the audit.")
    elif which := new_posts_note(run.spec.splitting):
        text.note(which)
    if not file:
        return None
    view.replace_badge("Your own posts")
    tables = _tables(file, usual)
    if not tables:
        return None
    columns, found = list(next(iter(tables.values()))), {}
    with suppress(NoTextColumn):
        found = Headings(usual).find(columns)

    def pick(label: str, role: str, placeholder: str) -> str:
        key = f"posts:{role}:{file.file_id}:{run.id}:{hash(tuple(columns))}"
        st.session_state.setdefault(key, found.get(role) or None)
        return (
            st.selectbox(label, columns, index=None, placeholder=placeholder, key=key) or NO_COLUMN
        )

    with st.container(horizontal=True):
        post = pick("The post", "text", "Choose a column")
        context = pick("What it replies to", "context", "None")
    if not post:
        text.inform("Which column holds the posts?")
        return None
    headings = Headings(usual, {"text": post, "context": context, "annotator": NO_COLUMN})
    table = stacked(tables, headings)
    posts = posts_of(table, headings)
    if posts.empty:
        text.warn(NO_TEXT)
        return None
    if preview:
        shown = posts[["text", "context"] if context else ["text"]].head(ROWS_SHOWN)
        st.dataframe(shown.rename(columns=str.capitalize), hide_index=True, placeholder="–")
        text.note(f"The first of {count(len(posts), 'post')}, as the model will read them.")
    for warning in column_warnings(run.card(), table, headings, posts["context"].notna().any()):
        text.warn(warning)
    for warning in _cut_warnings(run, posts, (file.file_id, post, context, len(posts))):
        text.warn(warning)
    run.check_columns(table)
    return NewPosts(file.name, table, post, context)


@cached.cached("Measuring the posts")
def _cut_warnings(run: Run, _posts: pd.DataFrame, upload: tuple[object, ...]) -> list[str]:
    """Remembered by the `upload` and its columns, since hashing the posts would be slow."""
    return run.cut_posts().add(_posts).warnings()


def _tables(file: UploadedFile, usual: dict[str, str]) -> dict[str, pd.DataFrame]:
    """The file's tables. Its sheet and its encoding are asked for where they are unclear."""
    keys = {name: f"posts:{name}:{file.file_id}" for name in ("encoding", "sheet")}
    encoding, sheet = (st.session_state.get(key) for key in keys.values())
    tables, warnings, sheets, error = _read(file, usual, encoding, sheet)
    if sheets:
        st.selectbox("Sheet", sheets, index=None, key=keys["sheet"])
    if encoding or warnings or isinstance(error, UnknownEncoding):
        label = "Letters look wrong? Choose the encoding"
        st.selectbox(label, ENCODINGS, index=None, key=keys["encoding"])
    for warning in warnings:
        text.warn(warning)
    if error:
        raise error
    return tables


@st.cache_resource(
    scope="session",
    max_entries=1,
    show_spinner="Reading the file…",
    hash_funcs={UploadedFile: lambda file: file.file_id},
)
def _read(
    file: UploadedFile, imported: dict[str, str], encoding: str | None, sheet: str | None
) -> tuple[dict[str, pd.DataFrame], list[str], list[str], DissensusError | None]:
    """The tables, any warnings, the sheets if there is a choice of them, and any error."""
    source = Source(file.name, file.getvalue())
    headings = Headings(imported, {"encoding": encoding})
    warnings: list[str] = []
    try:
        try:
            return read_post_tables(source, None, headings, warnings.append), warnings, [], None
        except Question as which:
            tables = read_post_tables(source, sheet, headings) if sheet else {}
            return tables, [], which.options, None
    except DissensusError as error:
        return {}, warnings, [], error
