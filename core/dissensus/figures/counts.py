"""How many labels items or annotators have."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.style import BLUE, finish


def labels_each(labels: pd.Series, noun: str) -> go.Figure:
    """A histogram with whole-number bins. `noun` is "item" or "annotator"."""
    width = (labels.max() - labels.min()) // 30 + 1
    heights = np.bincount((labels - labels.min()) // width)
    starts = labels.min() + width * np.arange(len(heights))
    bars = go.Bar(
        x=(starts + (width - 1) / 2).tolist(),
        y=heights.tolist(),
        width=0.9 * width,
        customdata=[
            f"{start}" if width == 1 else f"{start}–{start + width - 1}" for start in starts
        ],
        marker_color=BLUE,
        hovertemplate=f"%{{y}} {noun}s with %{{customdata}} labels<extra></extra>",
    )
    figure = go.Figure(bars)
    figure.update_xaxes(title=f"Labels per {noun}", range=[0, labels.max() + width + 1])
    figure.update_yaxes(title=f"{noun.capitalize()}s")
    return finish(figure, 230)
