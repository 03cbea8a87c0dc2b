"""Runs side by side on one score."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.evaluation.baselines import BASELINES
from dissensus.evaluation.comparison import Comparison, best_of
from dissensus.evaluation.metrics import HEADLINE
from dissensus.figures.intervals import interval_dots
from dissensus.figures.style import BLUE, GREY, RED, finish, name_rows


def verdict_colours(verdicts: pd.Series) -> list[str]:
    """Blue for better, red for worse, and grey for what may be noise."""
    return verdicts.map({"better": BLUE, "worse": RED, "noise": GREY}).tolist()


def score_bars(comparison: Comparison, metric: str) -> go.Figure:
    """A bar for each run, with the SD over its fits; baselines are grey."""
    about, values = HEADLINE[metric], comparison.scores[metric].dropna()
    bars = go.Bar(
        x=values.tolist(),
        y=list(range(len(values))),
        orientation="h",
        marker_color=[GREY if name in comparison.baselines else BLUE for name in values.index],
        error_x={
            "array": comparison.sd[metric][values.index].tolist(),
            "visible": comparison.fits > 1,
        },
        insidetextfont_color="white",
        texttemplate=" %{x:.3f}",
        textposition="auto",
        insidetextanchor="start",
        textangle=0,
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(bars)
    name_rows(figure, list(values.index))
    better = "higher" if about.higher_is_better else "lower"
    figure.update_xaxes(title=f"{about.title} ({better} is better)")
    return finish(figure, 100 + 42 * len(values))


def baseline_gaps(comparison: Comparison, metric: str) -> go.Figure | None:
    """Each run's difference from the best baseline; None if no run has one."""
    baseline, gaps = best_of(comparison, metric, baseline=True), comparison.differences
    gaps = gaps[(gaps["metric"] == metric) & (gaps["against"] == baseline)].set_index("run")
    gaps = gaps[~gaps.index.str.startswith(tuple(BASELINES))]
    if gaps.empty:
        return None
    title, colours = "Difference from the best baseline", verdict_colours(gaps["verdict"])
    return interval_dots(gaps, "difference", title, colours=colours, line_at=0)
