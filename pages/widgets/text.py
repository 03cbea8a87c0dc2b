"""Showing words. Most of Streamlit renders Markdown, and users' text must stay text."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from dissensus.data import DissensusError
from dissensus.data.wording import without_options
from dissensus.findings.record import Sentence

STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 3.2rem 3rem 4rem; max-width: 88rem; }
h1 { padding-bottom: 0 !important; }
/* Streamlit fades small print, and writes in white on the primary colour: both are too faint. */
[data-testid="stCaptionContainer"] { opacity: 0.8; }
[data-testid^="stBaseButton-primary"]:enabled, [data-tag], [data-tag] * {
    color: light-dark(#FFFFFF, #10161D) !important; }
.finding { font-size: 1.2rem; line-height: 1.45; margin: 0; padding: 0.2rem 0 0.2rem 0.9rem;
           border-left: 4px solid #2383BF; max-width: 62rem; overflow-wrap: anywhere; }
.post, .context { white-space: pre-wrap; overflow-wrap: anywhere; margin: 0; overflow-y: auto; }
.post { font-size: 1.15rem; max-height: 16rem; }
.address { font-size: 1.4rem; font-weight: 600; overflow-wrap: anywhere; }
.blurred { filter: blur(0.45em); user-select: none; }
.weighed { border-radius: 3px; }
.context::before { content: "In reply to: "; font-style: italic; }
.context { opacity: 0.75; border-left: 3px solid #8A949E; padding-left: 0.7rem; max-height: 9rem; }
</style>"""

# Links, icons, emoji and arrows are found after escapes are undone, so these need a joiner too.
_MAGIC = re.compile(r"(:(?=[\w+/-])|@|www(?=\.)|[<>](?=[-=])|-(?=>|- )|~(?==))", re.IGNORECASE)


def apply_style() -> None:
    """Load the few rules that the theme can't express."""
    st.html(STYLE)


def literal(text: object) -> str:
    """Text that Markdown shows as it is."""
    joined = _MAGIC.sub("\\1\u2060", " ".join(str(text).split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def message(text: object) -> str:
    """An error or a warning as `literal` text, without the options that it names for a command."""
    return literal(without_options(str(text)))


def finding(sentence: Sentence) -> None:
    """What the page has to say, in a sentence."""
    _paragraph("finding", str(sentence))


def post(text: str, context: object = None, *, blurred: bool = False) -> None:
    """A post, under what it replies to."""
    if isinstance(context, str):
        _paragraph("context blurred" if blurred else "context", context)
    _paragraph("post blurred" if blurred else "post", text)


def say(sentence: Sentence) -> None:
    """A plain paragraph."""
    st.markdown(literal(sentence))


def note(sentence: Sentence) -> None:
    """Small print."""
    st.caption(literal(sentence))


def warn(sentence: Sentence) -> None:
    """Something that could change how the results are read."""
    st.warning(message(sentence), icon=":material/warning:")


def warn_of_each(sentences: Iterable[Sentence]) -> None:
    """Several such things, as a list."""
    st.warning("\n".join(f"- {message(each)}" for each in sentences), icon=":material/warning:")


def inform(sentence: Sentence) -> None:
    """Why something isn't shown, or what to do next."""
    st.info(message(sentence), icon=":material/info:")


def needs(sentence: Sentence, page: str, action: str) -> NoReturn:
    """End a page that can't work yet, with a link to the step that it is waiting for."""
    inform(sentence)
    link(page, action)
    st.stop()


def link(page: str, action: str) -> None:
    """A link to the next step."""
    st.page_link(f"pages/{page}/page.py", label=action, icon=":material/arrow_forward:")


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Show the library's errors in place, and carry on below."""
    try:
        yield
    except DissensusError as error:
        st.error(message(error), icon=":material/error:")


def _paragraph(kind: str, text: str) -> None:
    st.html(f'<p class="{kind}" dir="auto">{html.escape(text)}</p>')
