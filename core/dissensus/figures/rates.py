"""Each group's labels beside the others' on the same items."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.agreement.rates import Rates
from dissensus.figures.style import GREY, finish, group_colours, literal, name_rows
from dissensus.scale import Scale
from dissensus.wording import shorten

MOST_ROWS = 15


def rate_dots(rates: Rates, scale: Scale, groups: pd.Series) -> go.Figure:
    """A line for each group, from what the others said to what it said."""
    compared = rates.groups.dropna(subset="difference")
    table = compared.nlargest(MOST_ROWS, "items").sort_index(key=groups.cat.categories.get_indexer)
    rows, colours = list(range(len(table))), group_colours(groups.cat.categories)
    figure = go.Figure()
    for row, group in zip(rows, table.itertuples(), strict=True):
        figure.add_scatter(
            x=[group.others, group.own],
            y=[row, row],
            mode="lines",
            line_color=GREY,
            showlegend=False,
            hoverinfo="skip",
        )
    ring = {"color": GREY, "size": 11, "symbol": "circle-open", "line_width": 2}
    dots = {"color": [colours[name] for name in table.index], "size": 15}
    for column, name, marker in (
        ("others", "Others, on the same items", ring),
        ("own", "The group (its size)", dots),
    ):
        figure.add_scatter(
            x=table[column].tolist(),
            y=rows,
            mode="markers",
            marker=marker,
            name=name,
            hovertemplate="%{x}",
        )
    nominal = scale.kind == "nominal"
    names = [
        f"{shorten(group.Index, 28)} ({group.annotators})" + (f": {group.label}" if nominal else "")
        for group in table.itertuples()
    ]
    name_rows(figure, names, 60)
    if scale.kind == "ordinal":
        figure.update_xaxes(title="Mean label", hoverformat=".2f")
    else:
        title = "Share of that label" if nominal else f"Share labelled {literal(scale.positive)}"
        figure.update_xaxes(title=title, tickformat=".0%", hoverformat=".1%", rangemode="tozero")
    return finish(figure, 120 + 36 * len(table))
