"""Charts of agreement: firmness, kappas, label rates by group, and annotators' diagnoses."""

from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from dissensus.agreement.annotators import CARELESS, IN_STEP, PERSPECTIVE, UNCLEAR
from dissensus.agreement.groups import GroupComparison
from dissensus.agreement.rates import Rates
from dissensus.data import Scale
from dissensus.data.wording import count, number, shorten
from dissensus.figures import style
from dissensus.figures.bars import stacked

COLOURS = {
    "firm": style.BLUE,
    "fragile": style.PALETTE[1],
    "tied": style.RED,
    "single label": style.GREY,
}
BINS = {"start": -1, "end": 1, "size": 0.05}
MOST_ROWS = 12
AXIS = "Kappa with the majority label (1 is always the same; the dashed line is the mean)"
MOST_RATE_ROWS = 15
MARKERS = {
    IN_STEP: (style.BLUE, "circle"),
    PERSPECTIVE: (style.PALETTE[2], "diamond"),
    CARELESS: (style.RED, "x"),
    UNCLEAR: (style.GREY, "circle-open"),
}


def firmness_bar(counts: pd.Series) -> go.Figure:
    """One bar, with a part for each state that occurs."""
    figure = stacked(counts[counts > 0].to_frame("Items").T, COLOURS, "%{x:,}")
    return figure.update_xaxes(visible=False, range=[0, counts.sum()])


def kappa_histogram(kappa: pd.Series, chance: float) -> go.Figure:
    """Everyone in one histogram."""
    title = f"All {count(len(kappa), 'annotator')}"
    return _rows([(title, kappa, kappa.mean(), style.BLUE)], 300, chance)


def kappa_by_group(comparison: GroupComparison, chance: float) -> go.Figure:
    """A histogram for each of the largest groups, with its mean."""
    groups, members = comparison.groups, comparison.members
    colours = style.group_colours(groups.index)
    largest = groups[groups.index.isin(groups["annotators"].nlargest(MOST_ROWS).index)]
    rows = []
    for group in largest.itertuples():
        title = _title(group.Index, group.annotators) + ("" if group.tested else " (not tested)")
        kappa = members["kappa"][members["group"] == group.Index]
        rows.append((title, kappa, group.mean_kappa, colours[group.Index]))
    return _rows(rows, 150 if len(rows) < 3 else 95, chance)


def kappa_by_task(kappas: dict[str, pd.Series]) -> go.Figure:
    """A histogram for each task."""
    rows = [(_title(task, len(own)), own, own.mean(), style.BLUE) for task, own in kappas.items()]
    return _rows(rows, 95)


def _title(name: str, annotators: int) -> str:
    return f"<b>{style.literal(name)}</b>, {count(annotators, 'annotator')}"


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
        line = {"dash": "dash", "width": 2, "color": style.GREY}
        figure.add_shape(type="line", x0=mean, x1=mean, y0=0, y1=1, xref=across, yref=up, line=line)
        above = {"y": 1, "yref": up, "yanchor": "bottom", "showarrow": False}
        text = f"{title}: mean {number(mean)}"
        figure.add_annotation(text=text, x=0, xref=f"{across} domain", xanchor="left", **above)
    if chance is not None:
        band = {"x0": -1.1, "x1": chance, "y0": 0, "y1": 1, "yref": "paper", "line_width": 0}
        figure.add_shape(type="rect", fillcolor=style.GREY, opacity=0.16, layer="below", **band)
        text = f"← random labelling scores {number(chance)}"
        corner = {"x": chance, "y": 1, "yref": "paper", "xanchor": "left", "yanchor": "top"}
        figure.add_annotation(text=text, showarrow=False, **corner)
    lowest = min(kappa.min() for _, kappa, _, _ in rows)
    figure.update_xaxes(range=[min(lowest, 0) - 0.06, 1.06], dtick=0.1)
    figure.update_xaxes(title=AXIS, row=len(rows))
    figure.update_yaxes(showticklabels=len(rows) == 1, showgrid=False, tickformat=",d")
    if len(rows) == 1:
        tallest = np.unique_counts(np.floor(rows[0][1].dropna() / BINS["size"])).counts.max()
        figure.update_yaxes(title="Annotators", dtick=1 if tallest < 10 else None)
    return style.finish(figure, height, showlegend=False, bargap=0.06)


def rate_dots(rates: Rates, scale: Scale, groups: pd.Series) -> go.Figure:
    """A line for each group, from what the others said to what it said."""
    largest = rates.groups.dropna(subset="difference").nlargest(MOST_RATE_ROWS, "items")
    table = largest.sort_index(key=groups.cat.categories.get_indexer)
    rows, colours = list(range(len(table))), style.group_colours(groups.cat.categories)
    figure = go.Figure()
    for row, group in zip(rows, table.itertuples(), strict=True):
        figure.add_scatter(x=[group.others, group.own], y=[row, row], mode="lines")
    figure.update_traces(line_color=style.GREY, showlegend=False, hoverinfo="skip")
    ring = {"color": style.GREY, "size": 11, "symbol": "circle-open", "line_width": 2}
    dots = {"color": [colours[name] for name in table.index], "size": 15}
    add_marks = partial(figure.add_scatter, y=rows, mode="markers", hovertemplate="%{x}")
    add_marks(x=table["others"].tolist(), marker=ring, name="Others, on the same items")
    add_marks(x=table["own"].tolist(), marker=dots, name="The group (its size)")
    nominal = scale.kind == "nominal"
    names = [
        f"{shorten(group.Index, 28)} ({group.annotators})" + (f": {group.label}" if nominal else "")
        for group in table.itertuples()
    ]
    style.name_rows(figure, names, 60)
    if scale.kind == "ordinal":
        figure.update_xaxes(title="Mean label", hoverformat=".2f")
    else:
        share = "of that label" if nominal else f"labelled {style.literal(scale.positive)}"
        title = f"Share {share}"
        figure.update_xaxes(title=title, tickformat=".0%", hoverformat=".1%", rangemode="tozero")
    return style.finish(figure, 120 + 36 * len(table))


def diagnosis_scatter(annotators: pd.DataFrame) -> go.Figure:
    """A mark for each annotator who has both numbers, by their diagnosis."""
    figure, placed = go.Figure(), annotators.dropna(subset=["kappa", "follows_items"])
    for diagnosis, (colour, symbol) in MARKERS.items():
        if len(rows := placed[placed["reading"] == diagnosis]):
            figure.add_scatter(
                x=rows["kappa"].tolist(),
                y=rows["follows_items"].tolist(),
                text=[style.literal(name) for name in rows.index],
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 10},
                name=diagnosis,
                hovertemplate="%{text}<extra></extra>",
            )
    figure.update_xaxes(title="Kappa with the majority")
    figure.update_yaxes(title="Follows the items (correlation)")
    return style.finish(figure, 340, showlegend=True)
