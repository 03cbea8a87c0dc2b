"""Every pair of annotators' agreement."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.style import BLUE, RED, finish, literal

NO_SHARED_ITEMS = "#3A414A"
MOST_NAMED = 30


def pair_heatmap(alpha: pd.DataFrame, shared: pd.DataFrame) -> go.Figure:
    """White is no agreement beyond chance; a pair with no shared items is a dark gap."""
    names = [literal(name) for name in alpha.index]
    heatmap = go.Heatmap(
        z=alpha.to_numpy("float32"),
        customdata=shared.to_numpy("int32"),
        zmin=-1,
        zmax=1,
        colorscale=[[0, RED], [0.5, "#FFFFFF"], [1, BLUE]],
        colorbar={"title": "Alpha", "thickness": 14},
        hoverongaps=False,
        hovertemplate="%{y} and %{x}<br>alpha %{z:.2f} on %{customdata} items<extra></extra>",
    )
    axis = {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "showticklabels": len(names) <= MOST_NAMED,
        "showgrid": False,
        "zeroline": False,
        "constrain": "domain",
    }
    figure = go.Figure(heatmap).update_xaxes(**axis, range=[-0.5, len(names) - 0.5])
    figure.update_yaxes(**axis, range=[len(names) - 0.5, -0.5], scaleanchor="x")
    return finish(figure, 620, plot_bgcolor=NO_SHARED_ITEMS)
