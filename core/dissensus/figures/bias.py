"""Charts of social-group terms: their rates, and the stereotypes that an encoder has of them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.bias.terms import clearest_first
from dissensus.data.wording import shorten
from dissensus.figures.style import BLUE, DOTTED, GREY, LOW_TO_HIGH, RED, finish, literal, name_rows

MOST_ROWS = 8
INTERVAL = "#78838E"  # shows on light and on dark pages
UNCLEAR = "May be chance"
BARS_NOTE = (
    "The terms that stand out most. A thin line is the likely range (95%); among many terms, a few "
    "miss the overall rate by chance."
)
WIDTH, HEIGHT, LETTER, LINE = 800, 440, 7.5, 17  # roughly, in pixels
SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
}
MOST_DOTS = 30


def charted_terms(rates: pd.DataFrame) -> pd.DataFrame:
    """The rows of `term_rate_bars`: the clearest gaps, with room for both ways; highest first."""
    ranked = clearest_first(rates)
    sides = [ranked[ranked[side]].head(MOST_ROWS // 2) for side in ("higher", "lower")]
    shown = pd.concat([*sides, ranked])
    shown = shown[~shown.index.duplicated()].head(MOST_ROWS)
    return shown.sort_values("rate", ascending=False, kind="stable")


def term_rate_bars(rates: pd.DataFrame, title: str, overall: float) -> go.Figure | None:
    """The `charted_terms` beside the rate on all posts; None if no term has enough posts."""
    shown = charted_terms(rates)
    if shown.empty:
        return None
    figure = go.Figure()
    sides = np.select(
        [shown["higher"], shown["lower"]], ["Clearly higher", "Clearly lower"], UNCLEAR
    )
    for name, colour in {"Clearly higher": RED, "Clearly lower": BLUE, UNCLEAR: GREY}.items():
        if len(rows := np.flatnonzero(sides == name)):
            own = shown.iloc[rows]
            figure.add_bar(
                x=own["rate"].tolist(),
                y=rows.tolist(),
                orientation="h",
                name=name,
                marker_color=colour,
                marker_opacity=0.5 if name == UNCLEAR else 1,
                error_x={
                    "array": (own["high"] - own["rate"]).tolist(),
                    "arrayminus": (own["rate"] - own["low"]).tolist(),
                    "color": INTERVAL,
                    "thickness": 1.5,
                    "width": 3,
                },
                hovertemplate="%{x:.0%}<extra></extra>",
            )
    line = {"mode": "lines", "line": DOTTED, "hoverinfo": "skip"}
    ends = [-0.5, len(shown) - 0.5]
    figure.add_scatter(x=[overall] * 2, y=ends, name=f"All posts: {overall:.0%}", **line)
    name_rows(figure, [f"{shorten(str(t), 24)} ({n:,} posts)" for t, n in shown["posts"].items()])
    figure.update_xaxes(title=literal(title, 70), tickformat=".0%", rangemode="tozero")
    return finish(figure, 120 + 23 * len(shown), barmode="overlay", showlegend=True)


def mapped_terms(terms: pd.DataFrame) -> pd.DataFrame:
    """The commonest terms, in the order of `stereotype_map`'s dots."""
    return terms.nlargest(MOST_DOTS, "items")


def stereotype_map(terms: pd.DataFrame, shade: str, title: str) -> go.Figure:
    """The commonest terms, sized by `items` and coloured by a column. Some names need a hover."""
    terms = mapped_terms(terms)
    sizes = 8 + 14 * np.sqrt(terms["items"] / terms["items"].max()).to_numpy()
    names = [literal(term, 24) for term in terms.index]
    sides = _text_positions(terms, sizes)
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
    figure.update_xaxes(title="More competent, as the text model sees it →", zeroline=False)
    figure.update_yaxes(title="Warmer, as the text model sees it →", zeroline=False)
    return finish(figure, 540)


def _text_positions(terms: pd.DataFrame, sizes: np.ndarray) -> list[str | None]:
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
