"""Predicted chances against what came true."""

import plotly.graph_objects as go

from dissensus.evaluation.calibration import Calibration
from dissensus.figures.style import BLUE, GREY, finish


def reliability_curve(result: Calibration) -> go.Figure:
    """On the diagonal, a probability means what it says."""
    bins, figure = result.bins, go.Figure()
    figure.add_scatter(
        x=[0, 1], y=[0, 1], mode="lines", line={"color": GREY, "dash": "dot"}, name="Perfect"
    )
    figure.add_scatter(
        x=bins["predicted"].tolist(),
        y=bins["observed"].tolist(),
        error_y={
            "array": (bins["high"] - bins["observed"]).tolist(),
            "arrayminus": (bins["observed"] - bins["low"]).tolist(),
            "width": 0,
        },
        mode="lines+markers",
        marker={"color": BLUE, "size": 10},
        name="This run, with 95% intervals",
    )
    for update, title in ((figure.update_xaxes, "Predicted"), (figure.update_yaxes, "Observed")):
        update(title=title, range=[0, 1.02], tickformat=".0%", showgrid=True)
    return finish(figure, 420)
