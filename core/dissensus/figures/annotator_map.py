"""Annotators on a plane, to be lassoed."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.style import finish, group_colours, literal


def annotator_map(points: pd.DataFrame, groups: pd.Series) -> go.Figure:
    """A trace for each group. A point's `customdata` is its annotator's position in `points`."""
    figure, colours = go.Figure(), group_colours(groups.cat.categories)
    for name in groups.dropna().unique().sort_values():
        places = np.flatnonzero(groups == name)
        figure.add_scatter(
            x=points["x"].iloc[places].tolist(),
            y=points["y"].iloc[places].tolist(),
            customdata=places.tolist(),
            text=[literal(annotator) for annotator in points.index[places]],
            mode="markers",
            marker={"color": colours[name], "size": 12 if len(points) < 200 else 7},
            name=literal(name),
            hovertemplate="%{text}",
        )
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    return finish(figure, 460, dragmode="lasso", showlegend=True)
