"""Annotators by their kappa, and by whether their labels follow the items."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.agreement import readings
from dissensus.figures.style import BLUE, GREY, PALETTE, RED, finish, literal

MARKERS = {
    readings.IN_STEP: (BLUE, "circle"),
    readings.PERSPECTIVE: (PALETTE[2], "diamond"),
    readings.CARELESS: (RED, "x"),
    readings.UNCLEAR: (GREY, "circle-open"),
}


def readings_scatter(annotators: pd.DataFrame) -> go.Figure:
    """A mark for each annotator who has both numbers, by their reading."""
    figure = go.Figure()
    for reading, (colour, symbol) in MARKERS.items():
        rows = annotators[annotators["reading"] == reading].dropna(
            subset=["kappa", "follows_items"]
        )
        if len(rows):
            figure.add_scatter(
                x=rows["kappa"].tolist(),
                y=rows["follows_items"].tolist(),
                text=[literal(name) for name in rows.index],
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 10},
                name=reading,
                hovertemplate="%{text}<extra></extra>",
            )
    figure.update_xaxes(title="Kappa with the majority")
    figure.update_yaxes(title="Follows the items (correlation)")
    return finish(figure, 340, showlegend=True)
