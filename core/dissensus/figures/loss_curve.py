"""The loss, epoch by epoch."""

from collections.abc import Sequence

import plotly.graph_objects as go

from dissensus.figures.style import BLUE, RED, finish
from dissensus.models.progress import Epoch


def loss_curves(curves: Sequence[Sequence[Epoch]], height: int = 280) -> go.Figure:
    """Training and validation loss; faint lines where an ensemble has a pair for each member."""
    figure = go.Figure()
    for member, curve in enumerate(curves):
        for side, (name, colour) in enumerate({"Training": BLUE, "Validation": RED}.items()):
            figure.add_scatter(
                x=list(range(1, len(curve) + 1)),
                y=[epoch[side] for epoch in curve],
                mode="lines+markers",
                name=name,
                line_color=colour,
                opacity=1 if len(curves) == 1 else 0.4,
                legendgroup=name,
                showlegend=member == 0,
            )
    figure.update_xaxes(title="Epoch", dtick=1)
    figure.update_yaxes(title="Loss of a label", hoverformat=".4f")
    return finish(figure, height)
