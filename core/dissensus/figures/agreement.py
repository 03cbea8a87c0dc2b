"""Charts of agreement: who is outvoted, firmness, kappas, label rates and diagnoses."""

from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from dissensus.agreement.annotators import CARELESS, IN_STEP, NEARLY_ONE_LABEL, PERSPECTIVE, UNCLEAR
from dissensus.agreement.groups import GroupComparison
from dissensus.agreement.rates import Rates
from dissensus.data import Scale
from dissensus.data.wording import count, number, shorten
from dissensus.figures import style
from dissensus.figures.bars import row_bars, stacked

STATE_COLOURS = {
    "firm": style.BLUE,
    "fragile": style.PALETTE[1],
    "tied": style.RED,
    "single label": style.GREY,
}
BIN = 0.05
MOST_ROWS = 12
AXIS = "Agreement (kappa): 1 is always"
MOST_RATE_ROWS = 15
MARKERS = {
    IN_STEP: (style.BLUE, "circle"),
    PERSPECTIVE: (style.PALETTE[2], "diamond"),
    CARELESS: (style.RED, "x"),
    NEARLY_ONE_LABEL: (style.PALETTE[1], "square"),
    UNCLEAR: (style.GREY, "circle-open"),
}

Row = tuple[str | None, pd.Series, str, str]  # a histogram's name, kappas, colour and remark


def firmness_bar(counts: pd.Series) -> go.Figure:
    """One bar, with a part for each state that occurs."""
    figure = stacked(counts[counts > 0].to_frame("Items").T, STATE_COLOURS, "%{x:,}")
    return figure.update_xaxes(visible=False, range=[0, counts.sum()])


def outvoted_bars(table: pd.DataFrame, first: str | None = None) -> go.Figure:
    """The share of votes that are outvoted. A bar's `customdata` is its label and its group.

    Args:
        table: `Outvoting.labels`; or from `compare_outvoting`, for a block of bars a label.
        first: the label to put on top. The others follow by their number of outvoted votes.
    """
    rows = table.reset_index()
    lost = rows.groupby("label", observed=True)["outvoted"].sum()
    labels = sorted(lost.index, key=lambda label: (label != first, -lost[label]))
    if "group" not in rows:
        rows = rows.set_index("label", drop=False).loc[labels[:MOST_ROWS]]
        figure = go.Figure(_outvoted_trace(rows, [style.BLUE] * len(rows)))
        style.name_rows(figure, list(rows["label"]), 18)
        return _finish_outvoted(figure, rows, 70 + 44 * len(rows))
    palette = style.group_colours(table.index.get_level_values("group"))
    largest = rows.groupby("group", observed=True)["votes"].sum().nlargest(MOST_ROWS).index
    rows = rows[rows["group"].isin(largest)]
    labels = labels[: max(2, MOST_ROWS // (len(largest) + 1))]
    figure = go.Figure()
    names: list[str] = []
    for label in labels:
        block = rows[rows["label"] == label]
        heading = f"<b>When they say “{style.literal(label, 20)}”</b>"
        corner = {"x": 0, "xref": "paper", "xanchor": "left", "y": len(names)}
        figure.add_annotation(text=heading, showarrow=False, font_size=13, **corner)
        bars = _outvoted_trace(block, [palette[group] for group in block["group"]])
        figure.add_trace(bars.update(y=[len(names) + 1 + row for row in range(len(block))]))
        names += ["", *block["group"]]
    style.name_rows(figure, names, 16)
    height = 50 + len(names) * (36 if len(names) <= 6 else 22)
    return _finish_outvoted(figure, rows[rows["label"].isin(labels)], height)


def _outvoted_trace(rows: pd.DataFrame, colours: list[str]) -> go.Bar:
    groups = rows["group"] if "group" in rows else [None] * len(rows)
    return row_bars(
        rows["share"],
        marker_color=colours,
        customdata=[list(pair) for pair in zip(rows["label"], groups, strict=True)],
        text=[f"{row.share:.0%} of {row.votes:,}" for row in rows.itertuples()],
        textposition="outside",
        cliponaxis=False,
        constraintext="none",
        textfont_size=13,
        hovertemplate="%{text} votes are outvoted<extra></extra>",
    )


def _finish_outvoted(figure: go.Figure, rows: pd.DataFrame, height: int) -> go.Figure:
    longest = max(rows["share"].max(), 0.05)  # the numbers stand to the right of the bars
    figure.update_xaxes(range=[0, 1.75 * longest], showticklabels=False, showgrid=False)
    figure.update_xaxes(title={"text": "Share of votes outvoted", "font_size": 13, "standoff": 4})
    margin = {"l": 10, "r": 10, "t": 4, "b": 10}
    return style.finish(figure, height, showlegend=False, barmode="overlay", margin=margin)


def kappa_bins(kappa: pd.Series) -> pd.Series:
    """The middle of the bar that each kappa falls in."""
    bins = np.floor(kappa.clip(upper=0.9999) / BIN + 1e-9)
    return ((bins + 0.5) * BIN).round(3)


def kappa_histogram(kappa: pd.Series, chance: float) -> go.Figure:
    """Everyone in one histogram. It holds the bars' heights, and nobody's own kappa."""
    return _histograms([(None, kappa, style.BLUE, "")], chance)


def kappa_by_group(comparison: GroupComparison, chance: float | None) -> go.Figure:
    """A histogram for each of the largest groups. A bar's `customdata` is its group."""
    groups, members = comparison.groups, comparison.members
    colours = style.group_colours(groups.index)
    largest = groups[groups.index.isin(groups["annotators"].nlargest(MOST_ROWS).index)]
    rows: list[Row] = []
    for name, tested in largest["tested"].items():
        kappa = members["kappa"][members["group"] == name]
        rows.append((name, kappa, colours[name], "" if tested else " (not tested)"))
    return _histograms(rows, chance)


def kappa_by_task(kappas: dict[str, pd.Series]) -> go.Figure:
    """A histogram for each task. A bar's `customdata` is its task."""
    return _histograms([(task, own, style.BLUE, "") for task, own in kappas.items()])


def _histograms(rows: list[Row], chance: float | None = None) -> go.Figure:
    height = 70 + max(56, 210 // len(rows)) * len(rows)
    figure = make_subplots(len(rows), shared_xaxes=True, vertical_spacing=26 / (height - 70))
    tallest = 1
    for row, (name, kappa, colour, remark) in enumerate(rows, start=1):
        heights = kappa_bins(kappa).value_counts().sort_index()
        tallest, mean = max(tallest, int(heights.max())), kappa.mean()
        bars = go.Bar(
            x=heights.index.tolist(),
            y=heights.tolist(),
            width=0.94 * BIN,
            name="Annotators",
            customdata=[[name]] * len(heights),
            marker_color=colour,
            hovertemplate="Annotators near %{x:.2f}: %{y}<extra></extra>",
        )
        figure.add_trace(bars, row, 1)
        axis = "" if row == 1 else row
        across, up = f"x{axis}", f"y{axis} domain"
        line = {"dash": "dash", "width": 2, "color": style.GREY}
        figure.add_shape(type="line", x0=mean, x1=mean, y0=0, y1=1, xref=across, yref=up, line=line)
        above = {"y": 1, "yref": up, "yanchor": "bottom", "showarrow": False, "font_size": 13}
        whose = "Everyone" if name is None else style.literal(name, 24)
        text = f"<b>{whose}</b>: {count(len(kappa), 'person', 'people')}, mean {number(mean)}"
        figure.add_annotation(
            text=text + remark, x=0, xref=f"{across} domain", xanchor="left", **above
        )
    if chance is not None:
        band = {"x0": -1.1, "x1": chance, "y0": 0, "y1": 1, "yref": "paper", "line_width": 0}
        figure.add_shape(type="rect", fillcolor=style.GREY, opacity=0.16, layer="below", **band)
    lowest = min(kappa_bins(kappa).min() for _, kappa, _, _ in rows)
    figure.update_xaxes(range=[min(lowest, 0) - BIN, 1 + BIN], dtick=0.25, tickangle=0)
    figure.update_xaxes(title={"text": AXIS, "font_size": 13, "standoff": 6}, row=len(rows))
    ticks = [0, tallest] if len(rows) > 2 else sorted({0, tallest // 2, tallest})
    figure.update_yaxes(range=[0, 1.05 * tallest], tickvals=ticks, tickformat=",d")
    side = {"x": 0, "y": 0.5, "xref": "paper", "yref": "paper", "xanchor": "right"}
    shift = 8 + 8 * len(f"{tallest:,}")
    figure.add_annotation(
        text="Annotators", textangle=-90, xshift=-shift, showarrow=False, font_size=13, **side
    )
    margin = {"l": shift + 22, "r": 10, "t": 22, "b": 10}
    return style.finish(figure, height, showlegend=False, margin=margin)


def rate_dots(rates: Rates, scale: Scale, groups: pd.Series) -> go.Figure:
    """A line for each group, from others' labels to its own. A dot's `customdata` names it."""
    largest = rates.groups.dropna(subset="difference").nlargest(MOST_RATE_ROWS, "items")
    table = largest.sort_index(key=groups.cat.categories.get_indexer)
    rows, colours = list(range(len(table))), style.group_colours(groups.cat.categories)
    figure = go.Figure()
    for row, group in zip(rows, table.itertuples(), strict=True):
        figure.add_scatter(x=[group.others, group.own], y=[row, row], mode="lines")
    figure.update_traces(line_color=style.GREY, showlegend=False, hoverinfo="skip")
    ring = {"color": style.GREY, "size": 11, "symbol": "circle-open", "line_width": 2}
    dots = {"color": [colours[name] for name in table.index], "size": 15}
    marks = {"mode": "markers", "hovertemplate": "%{x}", "customdata": [[n] for n in table.index]}
    add_marks = partial(figure.add_scatter, y=rows, **marks)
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
    """A mark for each annotator who has both numbers, by diagnosis. `customdata` is their id."""
    figure, placed = go.Figure(), annotators.dropna(subset=["kappa", "follows_items"])
    for diagnosis, (colour, symbol) in MARKERS.items():
        if len(rows := placed[placed["reading"] == diagnosis]):
            figure.add_scatter(
                x=rows["kappa"].tolist(),
                y=rows["follows_items"].tolist(),
                text=[style.literal(name) for name in rows.index],
                customdata=[[name] for name in rows.index],
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 10},
                name=diagnosis,
                hovertemplate="%{text}<extra></extra>",
            )
    figure.update_xaxes(title="Agreement with the majority (kappa)")
    figure.update_yaxes(title="Rises and falls with the others")
    return style.finish(figure, 340, showlegend=True)
