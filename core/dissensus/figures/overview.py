"""A picture for each step of the overview. A bar's place in its table is its `point_index`."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.agreement.majority import label_bands
from dissensus.data import Scale
from dissensus.data.wording import count
from dissensus.figures import style
from dissensus.figures.agreement import STATE_COLOURS
from dissensus.figures.bars import row_bars

MOST_DOTS = 15
ROOM = 1.6  # the axis over the longest bar, which leaves space for its words


def band_colours(scale: Scale) -> pd.Series:
    """The colour of each of `label_bands`."""
    return pd.Series(style.label_colours(scale)).groupby(label_bands(scale), sort=False).first()


def vote_dots(votes: pd.Series, scale: Scale) -> go.Figure:
    """One item's votes by label: a dot a person, or bars where there are too many for dots."""
    votes, colours = votes.groupby(label_bands(scale), sort=False).sum(), band_colours(scale)
    if scale.kind == "nominal":
        votes = votes[votes > 0]
    if votes.max() > MOST_DOTS:
        words = [count(size, "vote") for size in votes]
        return _worded_bars(votes, words, colours[votes.index].tolist(), "Votes")
    figure = go.Figure()
    for row, (label, size) in enumerate(votes.items()):
        figure.add_scatter(
            x=list(range(size)),
            y=[row] * size,
            mode="markers",
            marker={"size": 22, "color": colours[label]},
            hovertemplate=f"{count(size, 'vote')}<extra></extra>",
        )
    style.name_rows(figure, list(votes.index), 24)
    span = [-0.7, max(votes.max(), 10)]
    figure.update_xaxes(range=span, showticklabels=False, showgrid=False, zeroline=False)
    figure.update_xaxes(title="Each dot is one person's label")
    return style.finish(figure, 80 + 34 * len(votes), showlegend=False)


def share_bins(shares: pd.Series) -> pd.Series:
    """Each share's bin, five points wide and numbered from 0."""
    return np.minimum((shares * 20).round(9).astype(int), 19)


def annotator_histogram(shares: pd.Series) -> go.Figure:
    """How many annotators are outvoted how often, a bar for each of `share_bins`."""
    heights = np.bincount(share_bins(shares))
    figure = go.Figure().add_bar(
        x=((np.arange(len(heights)) + 0.5) / 20).tolist(),
        y=heights.tolist(),
        width=0.045,
        marker_color=style.BLUE,
        hovertemplate="Annotators: %{y}<extra></extra>",
    )
    figure.update_xaxes(title="How often an annotator is outvoted", tickformat=".0%")
    figure.update_yaxes(title="Annotators")
    return style.finish(figure, 220)


def cluster_bars(sizes: pd.Series, rates: pd.Series | None, label: str | None) -> go.Figure:
    """How many annotators each cluster has; with `rates`, also how often each gives that label."""
    words, room = [count(size, "person", "people") for size in sizes], ROOM
    if rates is not None and rates.notna().all():
        says = [f'"{style.literal(label, 12)}" {rate:.0%} of the time' for rate in rates]
        words, room = [", ".join(pair) for pair in zip(words, says, strict=True)], 2 * ROOM
    colours = [style.cluster_colour(cluster) for cluster in sizes.index]
    return _worded_bars(sizes.rename("Cluster {}".format), words, colours, "", room)


def pool_bar(annotators: int) -> go.Figure:
    """All the annotators as one, where no clusters were found."""
    words = [count(annotators, "person", "people")]
    return _worded_bars(pd.Series({"One pool": annotators}), words, [style.GREY], "")


def firmness_bars(counts: pd.Series, noun: str) -> go.Figure:
    """How many items have a firm majority, a fragile one, and so on."""
    words = [count(size, noun) for size in counts]
    colours = [STATE_COLOURS[state] for state in counts.index]
    named = counts.set_axis([state.capitalize() for state in counts.index])
    return _worded_bars(named, words, colours, f"How firm each {noun}'s majority is")


def _worded_bars(
    values: pd.Series, words: list[str], colours: list[str], title: str, room: float = ROOM
) -> go.Figure:
    """Bars with their figures in words at their ends, and so without a scale."""
    look = {"textposition": "outside", "cliponaxis": False, "hoverinfo": "none"}
    figure = go.Figure(row_bars(values, text=words, marker_color=colours, **look))
    style.name_rows(figure, list(values.index), 24)
    span = [0, room * values.max() or 1]
    figure.update_xaxes(title=title, range=span, showticklabels=False, showgrid=False)
    return style.finish(figure, 80 + 36 * len(values))
