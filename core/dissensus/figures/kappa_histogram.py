"""The histogram of annotators' kappas, whole or a row a group."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from dissensus.agreement.groups import GroupComparison
from dissensus.figures.style import BLUE, GREY, finish, group_colours, literal
from dissensus.wording import count, number

BINS = {"start": -1, "end": 1, "size": 0.05}
MOST_ROWS = 12
AXIS = "Kappa with the majority label (1 is always the same; the dashed line is the mean)"


def kappa_histogram(kappa: pd.Series, chance: float) -> go.Figure:
    """Everyone in one histogram."""
    return _rows(
        [(f"All {count(len(kappa), 'annotator')}", kappa, kappa.mean(), BLUE)], 300, chance
    )


def kappa_by_group(comparison: GroupComparison, chance: float) -> go.Figure:
    """A histogram for each of the largest groups, with its mean."""
    groups, members = comparison.groups, comparison.members
    colours = group_colours(groups.index)
    largest = groups[groups.index.isin(groups["annotators"].nlargest(MOST_ROWS).index)]
    rows = [
        (
            f"<b>{literal(group.Index)}</b>, {count(group.annotators, 'annotator')}"
            + ("" if group.tested else " (not tested)"),
            members["kappa"][members["group"] == group.Index],
            group.mean_kappa,
            colours[group.Index],
        )
        for group in largest.itertuples()
    ]
    return _rows(rows, 150 if len(rows) < 3 else 95, chance)


def kappa_by_task(kappas: dict[str, pd.Series]) -> go.Figure:
    """A histogram for each task."""
    rows = [
        (f"<b>{literal(task)}</b>, {count(len(kappa), 'annotator')}", kappa, kappa.mean(), BLUE)
        for task, kappa in kappas.items()
    ]
    return _rows(rows, 95)


def _rows(
    rows: list[tuple[str, pd.Series, float, str]], row_height: int, chance: float | None = None
) -> go.Figure:
    height = 70 + row_height * len(rows)
    figure = make_subplots(len(rows), shared_xaxes=True, vertical_spacing=34 / height)
    for row, (title, kappa, mean, colour) in enumerate(rows, start=1):
        bars = go.Histogram(
            x=kappa.clip(upper=0.9999).tolist(),
            xbins=BINS,
            marker_color=colour,
            hovertemplate="Kappa %{x}: %{y}<extra></extra>",
        )
        figure.add_trace(bars, row, 1)
        axis = "" if row == 1 else row
        across, up = f"x{axis}", f"y{axis} domain"
        line = {"dash": "dash", "width": 2, "color": GREY}
        figure.add_shape(type="line", x0=mean, x1=mean, y0=0, y1=1, xref=across, yref=up, line=line)
        above = {"y": 1, "yref": up, "yanchor": "bottom", "showarrow": False}
        text = f"{title}: mean {number(mean)}"
        figure.add_annotation(text=text, x=0, xref=f"{across} domain", xanchor="left", **above)
    if chance is not None:
        band = {"x0": -1.1, "x1": chance, "y0": 0, "y1": 1, "yref": "paper", "line_width": 0}
        figure.add_shape(type="rect", fillcolor=GREY, opacity=0.16, layer="below", **band)
        text = f"← random labelling scores {number(chance)}"
        figure.add_annotation(
            text=text, x=chance, y=1, yref="paper", xanchor="left", yanchor="top", showarrow=False
        )
    lowest = min(kappa.min() for _, kappa, _, _ in rows)
    figure.update_xaxes(range=[min(lowest, 0) - 0.06, 1.06], dtick=0.1)
    figure.update_xaxes(title=AXIS, row=len(rows))
    figure.update_yaxes(showticklabels=len(rows) == 1, showgrid=False, tickformat=",d")
    if len(rows) == 1:
        tallest = np.unique_counts(np.floor(rows[0][1].dropna() / BINS["size"])).counts.max()
        figure.update_yaxes(title="Annotators", dtick=1 if tallest < 10 else None)
    return finish(figure, height, showlegend=False, bargap=0.06)
