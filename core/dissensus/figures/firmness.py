"""How many majority labels are firm, fragile or tied."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.stacked import stacked
from dissensus.figures.style import BLUE, GREY, PALETTE, RED

COLOURS = {"firm": BLUE, "fragile": PALETTE[1], "tied": RED, "single label": GREY}


def firmness_bar(counts: pd.Series) -> go.Figure:
    """One bar, with a part for each state that occurs."""
    figure = stacked(counts[counts > 0].to_frame("Items").T, COLOURS, "%{x:,}")
    return figure.update_xaxes(visible=False, range=[0, counts.sum()])
