"""The visitor's workspace, and their choices besides the view, which also survive a reload."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from dissensus.agreement import kappa
from dissensus.data import Dataset, DissensusError
from dissensus.data.dataset import ANONYMOUS
from dissensus.server.workshop import Workshop
from dissensus.workspace.workspace import Workspace
from pages.widgets import entry, text

BIAS_CHOICES = ("positive", "terms", "dictionaries", "ratings", "term", "bias-tab", "bias-policy")
ABOUT_THE_DATASET = (*BIAS_CHOICES, "trait")  # forgotten when another one is chosen
IN_THE_ADDRESS = (*ABOUT_THE_DATASET, "queue", "policy", "blur", "blind")  # beside the view


def workspace() -> Workspace:
    """This visitor's workspace. A workshop's presenter has the real one."""
    entry.member()  # fragments and dialogs run without the frame, so they are checked here
    if (folder := entry.ACCESS.workshop) and not entry.presenter():
        return Workshop(folder).workspace_of(entry.visitor_token())
    return Workspace(role=entry.role)


def remember(name: str, value: str) -> None:
    """Change a choice from the next run of the page."""
    st.session_state[f"chosen:{name}"] = value


def forget(name: str) -> None:
    """Take a choice back, so that its default holds again."""
    st.session_state[f"chosen:{name}"] = None


def chosen(name: str) -> str | None:
    """A choice made in this visit, else the one in the address."""
    return st.session_state.setdefault(f"chosen:{name}", st.query_params.get(name))


def blurs_text() -> bool:
    """Whether this visitor has asked, on Review, not to be shown posts until they ask for each."""
    return chosen("blur") == "on"


def address() -> dict[str, list[str]]:
    """The parameters in the address, each with all its values."""
    return {name: st.query_params.get_all(name) for name in st.query_params}


def write_address(view: Mapping[str, list[str]]) -> None:
    """Make the address say this view, and the other choices."""
    query = {name: [value] for name in IN_THE_ADDRESS if (value := chosen(name))} | dict(view)
    if chosen("trait") == "":  # "no trait" is a choice too
        query["trait"] = [""]
    if query != address():
        st.query_params.from_dict(query)


def bound(name: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for a widget that shows a value which is kept elsewhere, and reports a new one."""
    key = f"widget:{name}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def remembered_choice(
    label: str,
    name: str,
    options: Sequence[str],
    default: str,
    describe: Callable[[str], str] = str,
) -> str:
    """A select box whose value outlasts the page."""
    wanted = chosen(name)
    value = st.query_params[name] = wanted if wanted is not None and wanted in options else default
    remember(name, value)
    st.selectbox(
        label, options, format_func=describe, **bound(name, value, partial(remember, name))
    )
    return value


def remembered_switch(label: str, name: str) -> bool:
    """A toggle that is off at first, and whose value outlasts the page."""
    on = chosen(name) == "on"
    return st.toggle(label, **bound(name, on, lambda on: remember(name, "on" if on else "")))


def choose_trait(
    label: str, data: Dataset, none: str | None = None, default: str | None = None
) -> str | None:
    """A select box of traits that keeps its value from page to page. `none` offers no trait.

    It shows `default`, or else the first trait, until one is chosen. That also stands in for a
    choice that isn't on offer, such as another task's clustering, and the choice is kept.
    """
    if not data.traits:
        no_traits = "This dataset has no annotator traits, so there are no groups to compare."
        text.note(ANONYMOUS if data.anonymous else no_traits)
        return None
    options = [*data.traits, ""] if none else data.traits
    if (wanted := chosen("trait")) is not None:
        st.query_params["trait"] = wanted
    trait = wanted if wanted is not None and wanted in options else default or options[0]
    with st.container(width=200):
        box = bound("trait", trait, partial(remember, "trait"))
        st.selectbox(label, options, format_func=lambda name: name or str(none), **box)
    return trait or None


def require_text(data: Dataset, use: str = "Models learn from") -> None:
    """End a page that reads texts, if there are none."""
    if not data.has_text:
        message = f"{use} the items' texts, and this dataset has none."
        text.needs(message, "data", "Import it again with a text column")


def require_annotators(data: Dataset) -> None:
    """End a page that is about annotators, if the votes are anonymous."""
    if data.anonymous:
        text.needs(ANONYMOUS, "data", "See what this data can support")


def require_overlap(data: Dataset) -> None:
    """End a page that compares annotators, if no two of them labelled the same item."""
    try:
        kappa.require_overlap(data)
    except DissensusError as error:
        text.needs(str(error), "data", "See what this data can support")
