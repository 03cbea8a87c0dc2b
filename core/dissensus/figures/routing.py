"""The errors that each review budget catches."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.style import BLUE, GREY, PALETTE, finish

LINES = ({"color": BLUE, "width": 3}, {"color": PALETTE[1]}, {"color": GREY, "dash": "dot"})


def routing_curves(curves: pd.DataFrame, budget: float) -> go.Figure:
    """A line for each way to pick the posts; the higher, the better."""
    figure = go.Figure()
    for (way, caught), line in zip(curves.items(), LINES, strict=True):
        figure.add_scatter(x=curves.index.tolist(), y=caught.tolist(), name=way, line=line)
    figure.add_vline(budget, line={"color": GREY, "width": 1})
    figure.update_xaxes(title="Posts reviewed", tickformat=".0%", range=[0, 1])
    figure.update_yaxes(title="Errors caught", tickformat=".0%", range=[0, 1.02])
    return finish(figure, 340, hovermode="x unified")
