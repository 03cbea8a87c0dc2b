"""The one look of every chart."""

import html
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from dissensus.data import Scale
from dissensus.data.traits import MISSING
from dissensus.data.wording import shorten

# Okabe and Ito's colour-blind-safe set, then some of Paul Tol's. All show on light and dark.
PALETTE = [
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#8C6BB1", "#999933", "#44AA99", "#AA4499", "#DDCC77", "#A6761D",
]  # fmt: skip
BLUE, RED, GREY = PALETTE[0], PALETTE[5], "#8A949E"
LOW_TO_HIGH = [[0, BLUE], [0.5, "#B9BFC6"], [1, RED]]
# For cells that hold a number, which must be legible in either theme.
PALE_ORANGE, PAPER, PALE_BLUE, INK = "#F0A56B", "#F7F7F7", "#6DB6E3", "#1B2530"
CELLS = {"textfont_color": INK, "showscale": False, "hoverinfo": "skip", "xgap": 2, "ygap": 2}
DOTTED = {"color": GREY, "dash": "dot"}


def literal(text: object, length: int = 40) -> str:
    """A user's text, safe to show where Plotly would read HTML."""
    return html.escape(shorten(str(text), length), quote=False)


def colour(number: int) -> str:
    """The palette's colours, over and over."""
    return PALETTE[number % len(PALETTE)]


def cluster_colour(cluster: int) -> str:
    """Clusters count from 1; 0 is the part of a tree above the cut."""
    return colour(cluster - 1) if cluster else GREY


def group_colours(groups: pd.Index) -> dict[str, str]:
    """A colour for each of a trait's groups, the same whichever of them a chart shows."""
    names = getattr(groups, "categories", groups)
    return {name: colour(number) for number, name in enumerate(names)} | {MISSING: GREY}


def label_colours(scale: Scale) -> dict[str, str]:
    """Blue to red along a binary or ordinal scale; distinct colours on a nominal one."""
    if scale.kind == "nominal":
        return {label: colour(number) for number, label in enumerate(scale.labels)}
    shades = sample_colorscale(LOW_TO_HIGH, list(scale.positions))
    return dict(zip(scale.labels, shades, strict=True))


def name_rows(figure: go.Figure, names: list[str], length: int = 40) -> None:
    """Label rows 0, 1, 2… from the top. Names that look alike when cut stay separate rows."""
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=[literal(name, length) for name in names],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
        zeroline=False,
    )


def finish(figure: go.Figure, height: int, **layout: Any) -> go.Figure:
    """Apply the shared layout."""
    figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
        font={"size": 14},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        dragmode=False,
    )
    for update in (figure.update_xaxes, figure.update_yaxes):
        update(automargin=True, tickfont={"size": 13})
    return figure.update_layout(**layout)
