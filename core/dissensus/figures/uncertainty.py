"""Measures of uncertainty against each other, and by how the prediction turned out."""

import plotly.graph_objects as go

from dissensus.evaluation.uncertainty import Uncertainties
from dissensus.figures.style import BLUE, INK, PALE_BLUE, PALE_ORANGE, PAPER, RED, finish


def correlation_grid(result: Uncertainties) -> go.Figure:
    """Pearson's r between each two measures."""
    names = list(result.matrix)
    grid = go.Heatmap(
        z=result.matrix.to_numpy().tolist(),
        x=["<br>".join(name.rsplit(" ", 1)) for name in names],
        y=names,
        zmin=-1,
        zmax=1,
        colorscale=[[0, PALE_ORANGE], [0.5, PAPER], [1, PALE_BLUE]],
        textfont_color=INK,
        showscale=False,
        texttemplate="%{z:.2f}",
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    figure = go.Figure(grid).update_yaxes(autorange="reversed").update_xaxes(tickangle=0)
    return finish(figure, 110 + 34 * len(names))


def outcome_violins(result: Uncertainties, measure: str) -> go.Figure:
    """One measure's spread among true and false positives and negatives."""
    figure = go.Figure()
    for outcome, values in result.items.groupby("outcome", observed=True)[measure]:
        figure.add_violin(
            y=values.dropna().tolist(),
            name=f"{outcome} ({values.count():,})",
            line_color=RED if outcome.startswith(("False", "Wrong")) else BLUE,
            box_visible=True,
            spanmode="hard",
            points="all" if len(values) < 10 else False,
            hoverinfo="skip",
        )
    return finish(figure.update_yaxes(title=measure), 340, showlegend=False)
