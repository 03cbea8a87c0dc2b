"""Plain charts that several pages use: stacked bars, counts, and estimates with intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.agreement.majority import label_bands
from dissensus.data import Scale
from dissensus.figures import style


def row_bars(values: pd.Series, **look: Any) -> go.Bar:
    """A horizontal bar for each value, in the rows that `style.name_rows` labels."""
    return go.Bar(x=values.tolist(), y=list(range(len(values))), orientation="h", **look)


def composition_bars(composition: pd.DataFrame) -> go.Figure:
    """Each cluster's annotators by group (clusters × groups)."""
    rows = composition.rename(index="Cluster {}".format)
    figure = stacked(rows, style.group_colours(composition.columns), "%{x}")
    return figure.update_xaxes(title="Annotators")


def share_bars(counts: pd.DataFrame) -> go.Figure:
    """Each group's share of each total (groups × totals)."""
    shares = (counts / counts.sum()).T.rename(index=str.capitalize)
    figure = stacked(shares, style.group_colours(counts.index), "%{x:.0%}")
    return figure.update_xaxes(visible=False, range=[0, 1])


def label_bars(shares: pd.DataFrame, scale: Scale) -> go.Figure:
    """Each row's shares of the labels (rows × labels); on a long scale, of its fifths."""
    if scale.is_long:
        shares = shares[list(scale.labels)].T.groupby(label_bands(scale), sort=False).sum().T
        scale = Scale("ordinal", tuple(shares.columns))
    figure = stacked(shares, style.label_colours(scale), "%{x:.0%}")
    return figure.update_xaxes(visible=False, range=[0, 1])


def stacked(table: pd.DataFrame, colours: dict[str, str], value: str) -> go.Figure:
    """A bar for each row and a colour for each column; `value` is a template for the numbers."""
    figure = go.Figure()
    for part, sizes in table.items():
        bars = row_bars(
            sizes.where(sizes > 0),
            name=style.literal(part),
            marker_color=colours[part],
            texttemplate=value,
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            hovertemplate=value,
        )
        figure.add_trace(bars)
    style.name_rows(figure, list(table.index))
    legend = 24 * (sum(len(style.literal(part)) + 8 for part in table) // 60)
    figure.update_layout(barmode="stack", uniformtext={"minsize": 11, "mode": "hide"})
    return style.finish(figure, 80 + 40 * len(table) + min(legend, 100), showlegend=True)


def count_bins(counts: pd.Series) -> pd.DataFrame:
    """At most 30 bins of whole numbers: each one's `low`, `high`, `span` as text, and `size`."""
    width = (counts.max() - counts.min()) // 30 + 1
    sizes = np.bincount((counts - counts.min()) // width)
    lows = counts.min() + width * np.arange(len(sizes))
    spans = [f"{low}" if width == 1 else f"{low}–{low + width - 1}" for low in lows]
    return pd.DataFrame({"low": lows, "high": lows + width - 1, "span": spans, "size": sizes})


def labels_each(labels: pd.Series, noun: str) -> go.Figure:
    """A histogram with a bar for each of `count_bins`. `noun` is "item" or "annotator"."""
    bins = count_bins(labels)
    width = bins.at[0, "high"] - bins.at[0, "low"] + 1
    figure = go.Figure().add_bar(
        x=((bins["low"] + bins["high"]) / 2).tolist(),
        y=bins["size"].tolist(),
        width=0.9 * width,
        customdata=bins["span"].tolist(),
        marker_color=style.BLUE,
        hovertemplate=f"%{{y}} {noun}s with %{{customdata}} labels<extra></extra>",
    )
    figure.update_xaxes(title=f"Labels per {noun}", range=[0, labels.max() + width + 1])
    figure.update_yaxes(title=f"{noun.capitalize()}s")
    return style.finish(figure, 230)


def interval_dots(
    table: pd.DataFrame,
    value: str,
    title: str,
    *,
    colours: Sequence[str] | None = None,
    line_at: float | None = None,
    shown_as: str = ".3f",
) -> go.Figure:
    """A dot at each row's value, on a line from its `low` to its `high`."""
    figure = go.Figure()
    for row, (_, numbers) in enumerate(table.iterrows()):
        colour = colours[row] if colours else style.BLUE
        interval = [numbers["low"], numbers["high"]]
        line, dot = {"color": colour, "width": 3}, {"color": colour, "size": 13}
        figure.add_scatter(x=interval, y=[row, row], mode="lines", line=line)
        figure.add_scatter(x=[numbers[value]], y=[row], mode="markers", marker=dot)
    figure.update_traces(hovertemplate="%{x}<extra></extra>")
    if line_at is not None:
        figure.add_vline(line_at, line=style.DOTTED)
    style.name_rows(figure, list(table.index))
    figure.update_xaxes(title=title, hoverformat=shown_as, showgrid=True)
    ends = [*table["low"], *table["high"], *table[value], line_at]
    low, high = pd.Series(ends, dtype=float).agg(["min", "max"])
    if high > low:
        figure.update_xaxes(range=[low - 0.05 * (high - low), high + 0.05 * (high - low)])
    if shown_as.endswith("%"):
        figure.update_xaxes(tickformat=".0%")
    return style.finish(figure, 110 + 34 * len(table), showlegend=False)
