"""What the Bias page looks for. Each choice outlasts a change of page and a reload.

An uploaded file is too long for the address, which holds its digest instead. The file's content
stays in the server's memory, and is never written to the workspace.
"""

import hashlib
import json
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from dissensus.bias import lexicon
from dissensus.data import Scale
from dissensus.data.wording import quoted
from dissensus.importing.side_tables import read_ratings
from dissensus.importing.source import Source
from pages.widgets import state, text, view

MOST_FILES = 64
TAB = "bias:tab"  # where `show.tabs` keeps the open one


class Upload(NamedTuple):
    """A kind of file that the page takes."""

    label: str
    help: str
    read: Callable[[Source], Any]


UPLOADS = {
    "terms": Upload("Terms", "One a line.", lexicon.read_terms),
    "dictionaries": Upload(
        "Dictionaries",
        "A table of word, dimension (warmth or competence) and direction (high or low).",
        lexicon.read_dictionaries,
    ),
    "ratings": Upload(
        "Annotators' ratings of groups",
        "A row for each annotator and group: annotator, group, warmth, competence.",
        read_ratings,
    ),
}


class Kept(NamedTuple):
    """An uploaded file's name, what was read from it, and the dataset that was in view."""

    file: str
    content: Any
    dataset: str


def positive_labels(scale: Scale) -> tuple[str, ...]:
    """The labels that count as flagging on a wider scale than binary; at first, its upper half."""
    with suppress(ValueError, RecursionError):  # the address may have been edited
        chosen = json.loads(state.chosen("positive") or "null")
        if isinstance(chosen, dict) and scale.is_long:
            low, high = (scale.labels.index(chosen.get(end, "")) for end in ("from", "to"))
            return scale.labels[low : high + 1] or scale.upper_half
        is_list = isinstance(chosen, list) and not scale.is_long
        if is_list and all(label in scale.labels for label in chosen):
            return tuple(chosen)
    return scale.upper_half


def choose_positive(scale: Scale) -> None:
    """The control for `positive_labels`. On a long scale, they are a stretch of it."""

    def remember(chosen: object) -> None:
        state.remember("positive", json.dumps(chosen, ensure_ascii=False, separators=(",", ":")))

    now, title = positive_labels(scale), "Labels that count as flagging a post"
    if not scale.is_long:
        st.multiselect(title, scale.labels, width=480, **state.bound("flags", list(now), remember))
        return
    ends, key = (now[0], now[-1]), f"bias:stretch:{now[0]}:{now[-1]}"
    st.select_slider(
        title,
        scale.labels,
        ends,  # only a pair here makes it a range, so its key follows the value instead
        format_func=text.literal,
        width=480,
        key=key,
        on_change=lambda: remember(dict(zip(("from", "to"), st.session_state[key], strict=True))),
    )


def choose_term(terms: list[str]) -> str:
    """A select box of terms."""
    term = next((each for each in terms if each == state.chosen("term")), terms[0])
    box = state.bound("term", term, partial(state.remember, "term"))
    st.selectbox("Any term", terms, width=260, **box)
    return term


def uploaded(name: str) -> Any:
    """The content of one of the `UPLOADS`, or None. Says so if the server no longer has it."""
    if state.chosen(name) and _key(name) not in _files():
        state.remember(name, "")
        text.warn(f"The uploaded {name} are no longer on this server. Upload them again, below.")
    kept = _kept(name)
    return kept.content if kept else None


def upload(name: str) -> None:
    """The control for one of the `UPLOADS`: the file in use, or a box to drop one in."""
    label, help, read = UPLOADS[name]
    if kept := _kept(name):
        text.say(f"{label}: {quoted([kept.file])}")
        st.button("Stop using it", f"bias:drop:{name}", on_click=partial(state.remember, name, ""))
    elif file := st.file_uploader(label, help=help, key=f"bias:{name}"):
        with text.errors_as_messages():
            content = read(Source(file.name, file.getvalue()))
            state.remember(name, hashlib.sha256(file.getvalue()).hexdigest()[:24])
            _keep(_key(name), Kept(file.name, content, view.current().dataset))
            st.rerun()


def restore_tab(names: Collection[str]) -> None:
    """Open the tab that was open last. Call it before the tabs are drawn."""
    if TAB not in st.session_state and (last := state.chosen("bias-tab")) in names:
        st.session_state[TAB] = last
    if (name := st.session_state.get(TAB)) in list(names)[1:]:
        st.query_params["bias-tab"] = str(name)
    else:
        st.query_params.pop("bias-tab", None)
    state.remember("bias-tab", st.query_params.get("bias-tab", ""))


def _kept(name: str) -> Kept | None:
    kept = _files().get(_key(name))
    # Another dataset's annotators may have the same ids, and aren't the same people.
    if kept and name == "ratings" and kept.dataset != view.current().dataset:
        return None
    return kept


def _key(name: str) -> tuple[str, ...]:
    """Visitors with workspaces of their own don't see each other's files."""
    return str(state.workspace().path), name, state.chosen(name) or ""


def _keep(key: tuple[str, ...], kept: Kept) -> None:
    with _CHANGING:
        files = _files()
        files.pop(key, None)
        files[key] = kept
        if len(files) > MOST_FILES:
            del files[next(iter(files))]


_CHANGING = threading.Lock()


@st.cache_resource(show_spinner=False)
def _files() -> dict[tuple[str, ...], Kept]:
    """The latest uploads, the oldest first."""
    return {}
