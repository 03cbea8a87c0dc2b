"""Annotators picked by clicking a branch or lassoing the map."""

from collections.abc import Callable, Iterable

import plotly.graph_objects as go
import streamlit as st

from dissensus.dataset import Dataset
from dissensus.wording import count
from pages.widgets import show
from pages.widgets.clusters import portrait


def chart(
    figure: go.Figure,
    name: str,
    dataset: Dataset,
    annotators_of: Callable[[int], Iterable[str]],
    mode: str,
) -> None:
    """A chart in which picking points selects the annotators behind their `customdata`."""

    def remember() -> None:
        points = st.session_state[show.chart_key(name)].selection.points
        numbers = (point["customdata"] for point in points if "customdata" in point)
        picked = {annotator for number in numbers for annotator in annotators_of(int(number))}
        st.session_state[_key(dataset)] = name, sorted(picked)

    show.chart(figure, name, on_select=remember, selection_mode=sorted({"points", mode}))


def show_selection(dataset: Dataset, source: str) -> None:
    """The portrait of the selected annotators, if they were picked in a chart named like this."""
    name, annotators = st.session_state.get(_key(dataset), ("", []))
    if not annotators or not name.startswith(source):
        return
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(f"Selected: {count(len(annotators), 'annotator')}", anchor=False)
            st.button("Clear", on_click=st.session_state.pop, args=(_key(dataset),))
        portrait.show(dataset, annotators, "selection")


def _key(dataset: Dataset) -> str:
    return f"selected:{dataset.fingerprint}"
