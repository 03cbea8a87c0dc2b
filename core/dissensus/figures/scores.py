"""Runs side by side on one score."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.evaluation.metrics import HEADLINE
from dissensus.figures.style import BLUE, GREY, finish, name_rows


def score_bars(runs: pd.DataFrame, metric: str) -> go.Figure:
    """A bar for each run (a row, with its `model` and scores); majority baselines are grey."""
    about = HEADLINE[metric]
    bars = go.Bar(
        x=runs[metric].tolist(),
        y=list(range(len(runs))),
        orientation="h",
        marker_color=[GREY if model == "majority" else BLUE for model in runs["model"]],
        texttemplate="%{x:.3f}",
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(bars)
    name_rows(figure, list(runs.index))
    better = "higher" if about.higher_is_better else "lower"
    figure.update_xaxes(title=f"{about.title} ({better} is better)")
    return finish(figure, 100 + 42 * len(runs))
