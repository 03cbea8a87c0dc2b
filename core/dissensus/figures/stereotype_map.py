"""Terms by the warmth and competence that an encoder gives them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.figures.style import BLUE, GREY, RED, finish, literal

CELLS = 9, 22  # a label needs about this share of the width, and of the height
OFFSET = np.array([0, 0.7])


def stereotype_map(terms: pd.DataFrame, shade: str, title: str) -> go.Figure:
    """A dot a term, sized by its `items` and coloured by a column. Crowded names show on hover."""
    names = [literal(term, 24) for term in terms.index]
    sides = _sides(terms)
    dots = go.Scatter(
        x=terms["competence"].tolist(),
        y=terms["warmth"].tolist(),
        mode="markers+text",
        text=[name if side else "" for name, side in zip(names, sides, strict=True)],
        textposition=[side or "top center" for side in sides],
        hovertext=[
            f"{name}: {posts:,} posts" for name, posts in zip(names, terms["items"], strict=True)
        ],
        hoverinfo="text",
        cliponaxis=False,
        marker={
            "size": (8 + 18 * np.sqrt(terms["items"] / terms["items"].max())).tolist(),
            "color": terms[shade].tolist() if terms[shade].notna().any() else GREY,
            "colorscale": [[0, BLUE], [0.5, "#B9BFC6"], [1, RED]],
            "colorbar": {"title": {"text": title, "side": "right"}, "tickformat": ".0%"},
        },
    )
    figure = go.Figure(dots)
    figure.update_xaxes(title="Competence, in the encoder's stereotypes", zeroline=False)
    figure.update_yaxes(title="Warmth, in the encoder's stereotypes", zeroline=False)
    return finish(figure, 540)


def _sides(terms: pd.DataFrame) -> list[str | None]:
    """Where each name fits, above its dot or below, without covering an earlier one."""
    places = terms[["competence", "warmth"]].to_numpy()
    taken, sides = np.empty((0, 2)), []
    for dot in places / np.maximum(np.ptp(places, axis=0), 1e-9) * CELLS:
        spots = {"top center": dot + OFFSET, "bottom center": dot - OFFSET}
        free = (side for side in spots if not (np.abs(taken - spots[side]) < 1).all(axis=1).any())
        sides.append(side := next(free, None))
        taken = np.vstack([taken, spots[side]]) if side else taken
    return sides
