"""Who is reviewing, and what they have asked not to see yet."""

import secrets
from dataclasses import dataclass
from urllib.parse import quote, unquote

import streamlit as st

from dissensus.workspace.home import LONGEST_NAME
from dissensus.workspace.queue import Queue
from pages.review import steps
from pages.widgets import entry, state, text

# In cookies and not in the address, or a link sent to a colleague would carry the name along.
NAME, BROWSER = "dissensus-reviewer", "dissensus-browser"
KEEP = "document.cookie = '%s=%s; path=/; max-age=31536000; samesite=strict';"


@dataclass(frozen=True)
class Reviewer:
    """`name` is empty for someone who can't decide: a viewer, or someone without their own name."""

    name: str
    blurs_text: bool
    hides_prediction: bool


def choose(queue: Queue | None) -> Reviewer:
    """The sidebar's switches, with the name from the sign-in or from `ask_name`."""
    with st.sidebar:
        blurs = state.remembered_switch("Blur text until asked", "blur")
        hides = state.remembered_switch("Hide predictions until asked", "blind")
        if member := entry.member():
            return Reviewer(member.name if state.workspace().may("decide") else "", blurs, hides)
        name = _typed_name()
        if name and queue and not (entry.ACCESS.workshop or queue.log.take_name(name, _browser())):
            return Reviewer("", blurs, hides)
        if name:
            _name_field()
            cookies = KEEP % (NAME, quote(name, safe="")) + KEEP % (BROWSER, quote(_browser()))
            st.html(f"<script>{cookies}</script>", unsafe_allow_javascript=True)
    return Reviewer(name, blurs, hides)


def ask_name(queue: Queue) -> None:
    """On a server without sign-in, the field for a name that nobody else reviews under."""
    _name_field()
    if not (name := _typed_name()):
        text.note("Give your name to start deciding.")
        return
    text.warn(f'Someone in another browser reviews this queue as "{name}". Choose another name.')
    if st.button("That was me, in another browser"):
        queue.log.take_name(name, _browser(), share=True)
        st.rerun()


def _name_field() -> None:
    def change() -> None:
        st.session_state["reviewer"] = st.session_state[key]
        steps.release()

    key = "widget:reviewer"
    st.session_state[key] = _typed_name()
    st.text_input(
        "Your name",
        key=key,
        max_chars=LONGEST_NAME,
        help="It is saved with your decisions. Each reviewer needs a name of their own.",
        on_change=change,
        width=320,
    )


def _typed_name() -> str:
    default = "visitor" if entry.ACCESS.workshop else ""
    known = unquote(st.context.cookies.get(NAME, "")) or default
    return " ".join(st.session_state.get("reviewer", known).split())


def _browser() -> str:
    return st.session_state.setdefault(
        BROWSER, st.context.cookies.get(BROWSER) or secrets.token_hex(8)
    )
