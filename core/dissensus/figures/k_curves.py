"""The curves behind the number of clusters."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from dissensus.figures.style import BLUE, PALETTE, finish

CURVES = {
    "held_out_gain": "Held-out gain ↑",
    "silhouette": "Silhouette ↑",
    "calinski_harabasz": "Calinski–Harabasz ↑",
    "davies_bouldin": "Davies–Bouldin ↓",
}


def k_curves(curves: pd.DataFrame, paper_k: int, our_k: int) -> go.Figure:
    """A panel for each score by k, with both choices marked."""
    figure = make_subplots(
        1, len(CURVES), subplot_titles=list(CURVES.values()), horizontal_spacing=0.07
    )
    choices = (
        (our_k, "Our choice", PALETTE[2], "circle-open"),
        (paper_k, "The paper's choice", PALETTE[1], "square-open"),
    )
    for column, name in enumerate(CURVES, start=1):
        line = go.Scatter(
            x=list(curves.index),
            y=curves[name].tolist(),
            mode="lines+markers",
            line_color=BLUE,
            name="",
            showlegend=False,
        )
        figure.add_trace(line, 1, column)
        for k, title, colour, symbol in choices:
            if k in curves.index:
                marker = {"color": colour, "symbol": symbol, "size": 17, "line_width": 3}
                mark = go.Scatter(
                    x=[k],
                    y=[curves.at[k, name]],
                    mode="markers",
                    marker=marker,
                    name=title,
                    showlegend=column == 1,
                )
                figure.add_trace(mark, 1, column)
    figure.update_xaxes(title="k", dtick=2).update_annotations(font_size=14)
    return finish(figure, 320, legend_y=1.15)
