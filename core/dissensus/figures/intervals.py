"""Estimates with their intervals, a row each."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.style import BLUE, GREY, finish, name_rows


def interval_dots(
    table: pd.DataFrame,
    value: str,
    title: str,
    *,
    colours: Sequence[str] | None = None,
    line_at: float | None = None,
    shown_as: str = ".3f",
) -> go.Figure:
    """A dot at each row's value, on a line from its `low` to its `high`."""
    figure = go.Figure()
    for row, (_, numbers) in enumerate(table.iterrows()):
        colour = colours[row] if colours else BLUE
        figure.add_scatter(
            x=[numbers["low"], numbers["high"]],
            y=[row, row],
            mode="lines",
            line={"color": colour, "width": 3},
            hovertemplate="%{x}<extra></extra>",
        )
        figure.add_scatter(
            x=[numbers[value]],
            y=[row],
            mode="markers",
            marker={"color": colour, "size": 13},
            hovertemplate="%{x}<extra></extra>",
        )
    if line_at is not None:
        figure.add_vline(line_at, line={"color": GREY, "dash": "dot"})
    name_rows(figure, list(table.index))
    figure.update_xaxes(title=title, hoverformat=shown_as, showgrid=True)
    ends = [*table["low"], *table["high"], *table[value], line_at]
    low, high = pd.Series(ends, dtype=float).agg(["min", "max"])
    if high > low:
        figure.update_xaxes(range=[low - 0.05 * (high - low), high + 0.05 * (high - low)])
    if shown_as.endswith("%"):
        figure.update_xaxes(tickformat=".0%")
    return finish(figure, 110 + 34 * len(table), showlegend=False)
