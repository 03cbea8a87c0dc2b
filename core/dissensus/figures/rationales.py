"""Which traits a rationale keeps, and which way they push."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from dissensus.data.wording import quoted, shorten
from dissensus.evaluation.directions import Direction
from dissensus.evaluation.rationales import Rationales, side_by_side
from dissensus.figures import style
from dissensus.figures.bars import row_bars

PASSES = "✓"
PASSES_NOTE = f"Only a trait marked {PASSES} clearly matters; others may rank high by chance."
MOST_TRAITS = 25


def direction_bars(directions: Sequence[Direction], *, in_points: bool) -> go.Figure:
    """A row a trait: the gap between two of its groups' labels, and the one the model expects."""
    figure, shown_as = go.Figure(), "+.2f" if in_points else "+.0%"
    hover = "%{x:" + shown_as + "}<extra></extra>"
    looks = [
        (True, "Actual gap: clear", style.BLUE),
        (False, "Actual gap: may be chance", style.GREY),
    ]
    for passes, name, colour in looks:
        if rows := [n for n, each in enumerate(directions) if each.passes == passes]:
            gaps = [directions[row].gap for row in rows]
            figure.add_bar(x=gaps, y=rows, orientation="h", name=name, marker_color=colour)
    figure.add_scatter(
        x=[each.push for each in directions],
        y=list(range(len(directions))),
        mode="markers",
        name="The gap that the model expects",
        marker={"symbol": "diamond-open", "size": 9, "color": style.RED, "line": {"width": 2}},
    )
    figure.update_traces(hovertemplate=hover)
    several = len({each.toward for each in directions}) > 1
    names = [
        f"{shorten(each.trait, 24)}: {shorten(each.high, 18)} against {shorten(each.low, 18)}"
        + (f", on {shorten(each.toward, 14)}" if several else "")
        for each in directions
    ]
    style.name_rows(figure, names, 92)
    label = "that label" if several else quoted([directions[0].toward])
    title = f"How much more often the first group says {label}"
    if in_points:
        title = f"Points nearer {label} in the first group"
    figure.update_xaxes(title=style.literal(title, 80), tickformat=shown_as, zeroline=True)
    return style.finish(figure, 120 + 30 * len(directions), barmode="overlay", showlegend=True)


def importance_bars(methods: Mapping[str, Rationales]) -> go.Figure:
    """Traits ranked, a bar for each method, with its range over the seeds."""
    importance, low, high, passes = (
        side_by_side(methods, field).head(MOST_TRAITS)
        for field in ("importance", "low", "high", "passes")
    )
    passing, figure = passes.eq(True).any(axis=1), go.Figure()
    for number, (name, values) in enumerate(importance.items()):
        bars = row_bars(
            values,
            name=style.literal(name),
            marker_color=style.colour(number),
            marker_opacity=[1 if ok else 0.45 for ok in passing],
            error_x={
                "array": (high[name] - values).tolist(),
                "arrayminus": (values - low[name]).tolist(),
                "visible": len(methods[str(name)].fits) > 1,
                "color": style.GREY,
                "width": 3,
            },
            hovertemplate="%{x:.3f}",
        )
        figure.add_trace(bars)
    style.name_rows(figure, [f"{PASSES} {trait}" if ok else trait for trait, ok in passing.items()])
    figure.update_xaxes(title="How much the model relies on it", rangemode="tozero")
    return style.finish(figure, 120 + (18 + 16 * len(methods)) * len(importance), showlegend=True)


def task_grid(tasks: Mapping[str, Rationales]) -> go.Figure:
    """Traits × tasks."""
    importance, passes = side_by_side(tasks).head(MOST_TRAITS), side_by_side(tasks, "passes")
    marks = passes.head(MOST_TRAITS).eq(True).map(lambda ok: f" {PASSES}" if ok else "")
    figure = go.Figure().add_heatmap(
        z=importance.to_numpy().tolist(),
        text=(importance.map("{:.2f}".format, "ignore") + marks).fillna("").to_numpy().tolist(),
        texttemplate="%{text}",
        colorscale=[[0, style.PAPER], [1, style.PALE_BLUE]],
        zmin=0,
        **style.CELLS,
    )
    style.name_rows(figure, list(importance.index))
    names = [style.literal(task, 24) for task in importance]
    figure.update_xaxes(tickvals=list(range(len(names))), ticktext=names, side="top")
    return style.finish(figure, 90 + 32 * len(importance))


def push_bars(pushes: pd.Series, title: str, *, by_group: bool = False) -> go.Figure:
    """Signed bars: in their groups' colours, or red for up and blue for down."""
    colours = [style.RED if push > 0 else style.BLUE for push in pushes]
    if by_group:
        palette = style.group_colours(pushes.index)
        colours = [palette[group] for group in pushes.index]
    bars = row_bars(pushes, marker_color=colours, hovertemplate="%{x:+.3f}<extra></extra>")
    figure = go.Figure(bars)
    style.name_rows(figure, list(pushes.index))
    reach = 1.1 * max(pushes.abs().max(), 0.02)
    figure.update_xaxes(title=style.literal(title, 70), range=[-reach, reach], zeroline=True)
    return style.finish(figure, 110 + 34 * len(pushes))
