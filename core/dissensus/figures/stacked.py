"""Bars that split a whole into coloured parts."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.style import finish, group_colours, label_colours, literal, name_rows
from dissensus.scale import Scale


def composition_bars(composition: pd.DataFrame) -> go.Figure:
    """Each cluster's annotators by group (clusters × groups)."""
    rows = composition.rename(index="Cluster {}".format)
    figure = stacked(rows, group_colours(composition.columns), "%{x}")
    return figure.update_xaxes(title="Annotators")


def share_bars(counts: pd.DataFrame) -> go.Figure:
    """Each group's share of each total (groups × totals)."""
    shares = (counts / counts.sum()).T.rename(index=str.capitalize)
    figure = stacked(shares, group_colours(counts.index), "%{x:.0%}")
    return figure.update_xaxes(visible=False, range=[0, 1])


def label_bars(shares: pd.DataFrame, scale: Scale) -> go.Figure:
    """Each row's shares of the labels (rows × labels)."""
    figure = stacked(shares, label_colours(scale), "%{x:.0%}")
    return figure.update_xaxes(visible=False, range=[0, 1])


def stacked(table: pd.DataFrame, colours: dict[str, str], value: str) -> go.Figure:
    """A bar for each row and a colour for each column; `value` is a template for the numbers."""
    figure = go.Figure()
    for part, sizes in table.items():
        figure.add_bar(
            x=sizes.where(sizes > 0).tolist(),
            y=list(range(len(table))),
            orientation="h",
            name=literal(part),
            marker_color=colours[part],
            texttemplate=value,
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            hovertemplate=value,
        )
    name_rows(figure, list(table.index))
    legend = 24 * (sum(len(literal(part)) + 8 for part in table) // 60)
    return finish(
        figure,
        80 + 40 * len(table) + min(legend, 100),
        barmode="stack",
        showlegend=True,
        uniformtext={"minsize": 11, "mode": "hide"},
    )
