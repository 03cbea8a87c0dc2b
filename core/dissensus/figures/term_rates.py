"""A rate among the posts that mention each term."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.bias.rates import FEWEST_POSTS
from dissensus.figures.intervals import interval_dots
from dissensus.figures.style import GREY, RED

MOST_ROWS = 16


def term_rate_dots(rates: pd.DataFrame, title: str) -> go.Figure | None:
    """The terms whose rate is most surely high; None if none has enough posts."""
    shown = rates[rates["posts"] >= FEWEST_POSTS].nlargest(MOST_ROWS, "low")
    if shown.empty:
        return None
    shown = shown.sort_values("rate", ascending=False)
    shown.index = [f"{term} ({posts:,})" for term, posts in shown["posts"].items()]
    colours = [RED if is_higher else GREY for is_higher in shown["higher"]]
    title = f"{title}, with a 95% interval"
    figure = interval_dots(shown, "rate", title, colours=colours, shown_as=".1%")
    return figure.update_xaxes(side="top")  # the chart is tall, and two stand side by side
