"""Charts of a model: its scores, calibration, uncertainty, loss and routing."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from dissensus.data import Scale
from dissensus.data.wording import shorten
from dissensus.evaluation.calibration import Calibration
from dissensus.evaluation.comparison import Comparison, best_of
from dissensus.evaluation.metrics import HEADLINE
from dissensus.evaluation.uncertainty import Uncertainties
from dissensus.figures import style
from dissensus.figures.bars import interval_dots, label_bars, row_bars
from dissensus.models.baselines import BASELINES
from dissensus.models.card import Card
from dissensus.models.progress import Epoch

# One for each of routing's `WAYS`. Doubt is dashed, since for some models it lies on uncertainty.
LINES = (
    {"color": style.BLUE, "width": 3},
    {"color": style.PALETTE[1]},
    style.DOTTED,
    {"color": style.PALETTE[3], "width": 3, "dash": "dash"},
)
WAY_NAMES = (
    "Where people would disagree",
    "Where the baseline is unsure",
    "At random",
    "Where the model is unsure",
)
VERDICTS = {"better": style.BLUE, "worse": style.RED, "noise": style.GREY}
LOSSES = {"Training": style.BLUE, "Validation": style.RED}


def score_bars(comparison: Comparison, metric: str) -> go.Figure:
    """A bar for each run, with the SD over its fits; baselines are grey."""
    about, values = HEADLINE[metric], comparison.scores[metric].dropna()
    colours = [style.GREY if name in comparison.baselines else style.BLUE for name in values.index]
    bars = row_bars(
        values,
        marker_color=colours,
        error_x_array=comparison.sd[metric][values.index].tolist(),
        error_x_visible=comparison.fits > 1,
        insidetextfont_color="white",
        texttemplate=" %{x:.3f}",
        textposition="auto",
        insidetextanchor="start",
        textangle=0,
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(bars)
    style.name_rows(figure, list(values.index))
    better = "higher" if about.higher_is_better else "lower"
    figure.update_xaxes(title=f"{about.title} ({better} is better)")
    return style.finish(figure, 100 + 42 * len(values))


def baseline_gaps(comparison: Comparison, metric: str) -> go.Figure | None:
    """Each run's difference from the best baseline; None if no run has one."""
    baseline, gaps = best_of(comparison, metric, baseline=True), comparison.differences
    gaps = gaps[(gaps["metric"] == metric) & (gaps["against"] == baseline)].set_index("run")
    gaps = gaps[~gaps.index.str.startswith(tuple(BASELINES))]
    if gaps.empty:
        return None
    title, colours = "Difference from the best baseline", gaps["verdict"].map(VERDICTS).tolist()
    return interval_dots(gaps, "difference", title, colours=colours, line_at=0)


def reliability_curve(result: Calibration) -> go.Figure:
    """On the diagonal, a probability means what it says."""
    bins, figure = result.bins, go.Figure()
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=style.DOTTED, name="Perfect")
    figure.add_scatter(
        x=bins["predicted"].tolist(),
        y=bins["observed"].tolist(),
        error_y_array=(bins["high"] - bins["observed"]).tolist(),
        error_y_arrayminus=(bins["observed"] - bins["low"]).tolist(),
        error_y_width=0,
        mode="lines+markers",
        marker={"color": style.BLUE, "size": 10},
        name="This run, with 95% intervals",
    )
    for update, title in ((figure.update_xaxes, "Predicted"), (figure.update_yaxes, "Observed")):
        update(title=title, range=[0, 1.02], tickformat=".0%", showgrid=True)
    return style.finish(figure, 420)


def correlation_grid(result: Uncertainties) -> go.Figure:
    """Pearson's r between each two measures."""
    names = list(result.matrix)
    grid = go.Heatmap(
        z=result.matrix.to_numpy().tolist(),
        x=["<br>".join(name.rsplit(" ", 1)) for name in names],
        y=names,
        zmin=-1,
        zmax=1,
        colorscale=[[0, style.PALE_ORANGE], [0.5, style.PAPER], [1, style.PALE_BLUE]],
        texttemplate="%{z:.2f}",
        **style.CELLS,
    )
    figure = go.Figure(grid).update_yaxes(autorange="reversed").update_xaxes(tickangle=0)
    return style.finish(figure, 110 + 34 * len(names))


def side_bars(summary: pd.DataFrame, groups: pd.DataFrame, scale: Scale) -> go.Figure:
    """The votes on one post: some summary rows, then each group under its trait's name."""
    trait = shorten(str(groups.index.name), 22)
    named = groups.set_axis([f"{trait}: {group}" for group in groups.index])
    return label_bars(pd.concat([summary, named]), scale)


def outcome_violins(result: Uncertainties, measure: str) -> go.Figure:
    """One measure's spread among true and false positives and negatives."""
    figure = go.Figure()
    for outcome, values in result.items.groupby("outcome", observed=True)[measure]:
        figure.add_violin(
            y=values.dropna().tolist(),
            name=f"{outcome} ({values.count():,})",
            line_color=style.RED if outcome.startswith(("False", "Wrong")) else style.BLUE,
            box_visible=True,
            spanmode="hard",
            points="all" if len(values) < 10 else False,
            hoverinfo="skip",
        )
    return style.finish(figure.update_yaxes(title=measure), 340, showlegend=False)


def curves_of(cards: Sequence[Card]) -> list[list[Epoch]]:
    """The epochs of every fit: of each encoder that it fine-tuned, or else of its head."""
    curves = []
    for network in filter(None, (card.network for card in cards)):
        curves += [member.curve for member in network.tuned] or [network.curve]
    return curves


def loss_curves(curves: Sequence[Sequence[Epoch]], height: int = 280) -> go.Figure:
    """Training and validation loss; faint lines where each fit or member has a pair."""
    figure = go.Figure()
    for member, curve in enumerate(curves):
        for side, (name, colour) in enumerate(LOSSES.items()):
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
    return style.finish(figure, height)


def routing_curves(curves: pd.DataFrame, budget: float) -> go.Figure:
    """A line for each way to pick the posts; the higher, the better."""
    figure = go.Figure()
    for (_, caught), way, line in zip(curves.items(), WAY_NAMES, LINES, strict=True):
        if caught.notna().any():
            figure.add_scatter(x=curves.index.tolist(), y=caught.tolist(), name=way, line=line)
    figure.add_vline(budget, line={"color": style.GREY, "width": 1})
    figure.update_xaxes(title="Posts reviewed", tickformat=".0%", range=[0, 1])
    figure.update_yaxes(title="Errors caught", tickformat=".0%", range=[0, 1.02])
    return style.finish(figure, 340, hovermode="x unified")


def workload_against_misses(
    curve: pd.DataFrame, reviewed: float, missed: float, ceiling: float | None, budget: float | None
) -> go.Figure:
    """A `workload_curve`, with a dot for one policy, and lines for any ceiling and budget."""
    figure, shares = go.Figure(), curve["reviewed"].tolist()
    lines = {"missed": ("On the test posts", None), "most_missed": ("At worst", "dash")}
    for column, (name, dash) in lines.items():
        line = {"color": style.BLUE, "dash": dash}
        figure.add_scatter(x=shares, y=curve[column].tolist(), name=name, mode="lines", line=line)
    dot = {"color": style.RED, "size": 14}
    figure.add_scatter(x=[reviewed], y=[missed], name="This policy", mode="markers", marker=dot)
    if ceiling is not None:
        figure.add_hline(ceiling, line=style.DOTTED, annotation_text="Your ceiling")
    if budget is not None:
        figure.add_vline(budget, line=style.DOTTED, annotation_text="Your team's limit")
    figure.update_xaxes(title="Posts that people review", tickformat=".0%", range=[0, 1.02])
    figure.update_yaxes(title="Violations missed", tickformat=".0%", rangemode="tozero")
    return style.finish(figure, 320)


def daily_volumes(volumes: pd.DataFrame) -> go.Figure:
    """A bar for each day of a queue's `posts`, by their `action`."""
    figure = go.Figure()
    looks = {"allow": style.BLUE, "review": style.GREY, "remove": style.RED}
    for action, colour in looks.items():
        posts = volumes[volumes["action"] == action].groupby("day")["posts"].sum()
        figure.add_bar(
            x=list(posts.index), y=posts.tolist(), name=action.title(), marker_color=colour
        )
    return style.finish(figure.update_yaxes(title="Posts"), 260, barmode="stack")
