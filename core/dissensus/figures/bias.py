"""Charts of social-group terms: their rates, and the stereotypes that an encoder has of them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.bias.terms import FEWEST_POSTS
from dissensus.figures.bars import interval_dots
from dissensus.figures.style import GREY, LOW_TO_HIGH, RED, finish, literal

MOST_ROWS = 16
WIDTH, HEIGHT, LETTER, LINE = 800, 440, 7.5, 17  # roughly, in pixels
SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
}
MOST_DOTS = 30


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


def stereotype_map(terms: pd.DataFrame, shade: str, title: str) -> go.Figure:
    """The commonest terms, sized by `items` and coloured by a column. Some names need a hover."""
    terms = terms.nlargest(MOST_DOTS, "items")
    sizes = 8 + 14 * np.sqrt(terms["items"] / terms["items"].max()).to_numpy()
    names = [literal(term, 24) for term in terms.index]
    sides = _sides(terms, sizes)
    figure = go.Figure().add_scatter(
        x=terms["competence"].tolist(),
        y=terms["warmth"].tolist(),
        mode="markers+text",
        text=[name if side else "" for name, side in zip(names, sides, strict=True)],
        textposition=[side or "top center" for side in sides],
        hovertext=[f"{name}: {n:,} posts" for name, n in zip(names, terms["items"], strict=True)],
        hoverinfo="text",
        cliponaxis=False,
        marker={
            "size": sizes.tolist(),
            "color": terms[shade].tolist() if terms[shade].notna().any() else GREY,
            "colorscale": LOW_TO_HIGH,
            "colorbar": {"title": {"text": title, "side": "right"}, "tickformat": ".0%"},
        },
    )
    figure.update_xaxes(title="Competence, in the encoder's stereotypes", zeroline=False)
    figure.update_yaxes(title="Warmth, in the encoder's stereotypes", zeroline=False)
    return finish(figure, 540)


def _sides(terms: pd.DataFrame, sizes: np.ndarray) -> list[str | None]:
    """Beside each dot, a side where its name covers no other dot and no earlier name."""
    places = terms[["competence", "warmth"]].to_numpy()
    centres = places / np.maximum(np.ptp(places, axis=0), 1e-9) * (WIDTH, HEIGHT)
    halves = np.column_stack([sizes, sizes]) / 2  # of each box that is taken
    sides: list[str | None] = []
    for number, term in enumerate(terms.index):
        half = np.array([LETTER * len(term), LINE]) / 2
        sides.append(None)
        for side, direction in SIDES.items():
            spot = centres[number] + (halves[number] + half + 1) * direction
            if not (np.abs(centres - spot) < halves + half).all(axis=1).any():
                centres, halves = np.vstack([centres, spot]), np.vstack([halves, half])
                sides[-1] = side
                break
    return sides
