"""Charts and tables, each with a way to take it along."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dissensus.data import Scale
from dissensus.publish.table_files import csv_download, table_download
from pages.widgets import state, text

ACRONYMS = {"ari": "ARI", "ami": "AMI", "irr": "IRR", "xrr": "XRR", "sd": "SD", "p": "p", "k": "k"}
PERCENT = "%.1f%%"  # Streamlit's own "percent" cuts digits off instead of rounding
FORMATS = {"CSV": ".csv", "Parquet": ".parquet", "JSON Lines": ".jsonl"}
WIDE = ("text", "context")
MOST_ROWS_AT_ONCE = 2_000
LONG_POST, THREE_LINES = 70, 72  # characters; pixels

Option = TypeVar("Option")


def tabs(sections: Mapping[str, Callable[[], None]], page: str) -> None:
    """Tabs of which only the open one is drawn."""
    drawn = st.tabs(list(sections), key=f"{page}:tab", on_change="rerun")
    for tab, draw in zip(drawn, sections.values(), strict=True):
        with tab, text.errors_as_messages():
            if tab.open:
                draw()


def choose_one(label: str, options: Iterable[Option], **more: Any) -> Option:
    """A row of buttons of which one is always pressed; at first, the first."""
    options = list(options)
    return st.segmented_control(label, options, default=options[0], required=True, **more)


def choose_labels(title: str, scale: Scale, **more: Any) -> tuple[str, ...]:
    """Some of a scale's labels, at first its upper half. On a long scale, a stretch of it."""
    labels, usual = scale.labels, scale.upper_half
    if not scale.is_long:
        return tuple(st.multiselect(title, labels, usual, **more))
    ends = usual[0], usual[-1]
    low, high = st.select_slider(title, labels, ends, format_func=text.literal, **more)
    return labels[labels.index(low) : labels.index(high) + 1]


def choose_share(label: str, usual: float, most: float = 1.0, **more: Any) -> float:
    """A box for a percentage, as a share."""
    percent = st.number_input(f"{label} (%)", 0.0, 100 * most, 100 * usual, 1.0, "%g", **more)
    return round(percent / 100, 6)


def chart(figure: go.Figure, name: str, **options: Any) -> None:
    """A figure, with a button that saves it as an image."""
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": name, "scale": 2},
    }
    options.setdefault("key", chart_key(name))
    st.plotly_chart(figure, config=config, alt=name, **options)


def chart_key(name: str) -> str:
    """Where the session keeps what is selected in a chart."""
    return f"chart-{name}"


def table(
    frame: pd.DataFrame,
    name: str,
    columns: dict[str, Any] | None = None,
    *,
    verbatim: bool = False,
    whole: Callable[[], pd.DataFrame] | None = None,
    blurred: bool | None = None,
    **options: Any,
) -> Any:
    """A table with a download.

    `verbatim` keeps column names that are the user's own; `whole` makes the table to download, if
    only a part of it is shown. `blurred` is as for `without_posts`.
    """
    frame = frame.reset_index(drop=not any(frame.index.names))
    shown, config = without_posts(frame, blurred), {}
    if not verbatim:
        shown = shown[sorted(shown, key="context".__eq__)]  # the context is long, so it goes last
        shown = shown.assign(**{c: shown[c].map(_p) for c in shown if c.split("_")[-1] == "p"})
        config = {column: _column(column, shown[column]) for column in shown} | (columns or {})
        shares = [c for c in shown if _is_percent(config[c])]
        shown = shown.assign(**{column: 100 * shown[column] for column in shares})
    options.setdefault("key", f"table:{name}")
    # A long table comes a page at a time, sorted as a whole. One to pick from can't be paged.
    options["lazy"] = len(shown) > MOST_ROWS_AT_ONCE and "on_select" not in options
    if "text" in shown and (shown["text"].astype("str").str.len() > LONG_POST).mean() > 0.2:
        tall = {"row_height": THREE_LINES, "height": THREE_LINES * min(len(shown), 5) + 38}
        options = options if "row_height" in options else options | tall
    box = st.container(gap=None, horizontal_alignment="right")
    event = box.dataframe(shown, hide_index=True, column_config=config, placeholder="–", **options)
    with box:
        download(lambda: whole().reset_index() if whole else frame, name)
    return event


def without_posts(frame: pd.DataFrame, blurred: bool | None = None) -> pd.DataFrame:
    """Cells can't be blurred, so posts are left out: by default, if the visitor blurs them."""
    hidden = frame.columns.intersection(WIDE)
    if hidden.empty or not (state.blurs_text() if blurred is None else blurred):
        return frame
    text.note("The posts are hidden here, since you asked on the Review page to blur them.")
    return frame.drop(columns=hidden)


def file_button(label: str, content: Any, file: str, name: str, **options: Any) -> None:
    """A button that downloads some content, or what a function returns, as a file."""
    options |= {"key": f"download-{name}", "on_click": "ignore", "icon": ":material/download:"}
    st.download_button(label, content, file, **options)


def download(make: Callable[[], pd.DataFrame], name: str, label: str = "Download CSV") -> None:
    """A button for a table that is only made when it is asked for."""
    file = f"{name}.csv"
    file_button(label, lambda: csv_download(make()), file, name, mime="text/csv", type="tertiary")


def downloads(make: Callable[[], pd.DataFrame], name: str) -> None:
    """The same, with a button for each format."""
    for title, ending in FORMATS.items():
        content = partial(lambda ending: table_download(make(), ending), ending)
        file_button(title, content, f"{name}{ending}", f"{name}-{ending[1:]}")


def pick_row(
    frame: pd.DataFrame, name: str, columns: dict[str, Any] | None = None, **options: Any
) -> Any:
    """A table that always has one row selected; returns that row's index."""
    rows = hash(tuple(frame.index))  # other rows, a fresh selection
    key = f"{options.get('key', f'table:{name}')}:{rows}"

    def follow_cell() -> None:
        """Streamlit selects a row only by its tick box; a click anywhere in it should do."""
        if cells := st.session_state[key]["selection"].get("cells"):
            st.session_state[key] = {"selection": {"rows": [cells[0][0]], "cells": []}}

    options |= {"key": key, "selection_mode": ["single-row-required", "single-cell"]}
    event = table(frame, name, columns, on_select=follow_cell, **options)
    return frame.index[next(iter(event.selection.rows), 0)]


def percent(title: str, help: str | None = None) -> Any:
    """A column of shares."""
    return st.column_config.NumberColumn(title, format=PERCENT, help=help)


def _column(name: str, values: pd.Series) -> Any:
    title = " ".join(ACRONYMS.get(word.lower(), word) for word in name.capitalize().split("_"))
    if pd.api.types.is_float_dtype(values):
        return st.column_config.NumberColumn(title, format="%.3f")
    if pd.api.types.is_integer_dtype(values):
        return st.column_config.NumberColumn(title, format="localized")
    if isinstance(values.dtype, pd.CategoricalDtype) or name in WIDE:
        return st.column_config.TextColumn(title, width="large" if name == "text" else None)
    return st.column_config.Column(title)


def _p(p: float) -> str | None:
    return None if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _is_percent(column: Any) -> bool:
    return (column.get("type_config") or {}).get("format") == PERCENT
