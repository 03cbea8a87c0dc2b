"""Who is reviewing, and what they have asked not to see yet."""

from dataclasses import dataclass
from urllib.parse import quote, unquote

import streamlit as st

from dissensus.workspace.home import LONGEST_NAME
from pages.widgets import entry, state

# In a cookie and not in the address, or a link sent to a colleague would carry the name along.
COOKIE = "dissensus-reviewer"
KEEP = f"document.cookie = '{COOKIE}=%s; path=/; max-age=31536000; samesite=strict'"


@dataclass(frozen=True)
class Reviewer:
    """`name` is empty until one is given."""

    name: str
    blurs_text: bool
    hides_prediction: bool


def choose() -> Reviewer:
    """The sidebar's switches, with the name from the sign-in or from `ask_name`."""
    with st.sidebar:
        blurs = state.remembered_switch("Blur text until asked", "blur")
        hides = state.remembered_switch("Hide predictions until asked", "blind")
        if (name := entry.member()) is None and (name := _typed_name()):
            ask_name()
            st.html(f"<script>{KEEP % quote(name, safe='')}</script>", unsafe_allow_javascript=True)
    return Reviewer(name or "", blurs, hides)


def ask_name() -> None:
    """The field for a name, on a server without sign-in."""
    key = "widget:reviewer"
    st.session_state[key] = _typed_name()
    st.text_input(
        "Your name",
        key=key,
        max_chars=LONGEST_NAME,
        help="It is saved with your decisions. Each reviewer needs a name of their own.",
        on_change=lambda: st.session_state.update(reviewer=st.session_state[key]),
        width=320,
    )


def _typed_name() -> str:
    default = "visitor" if entry.ACCESS.workshop else ""
    known = unquote(st.context.cookies.get(COOKIE, "")) or default
    return " ".join(st.session_state.get("reviewer", known).split())
