"""Outside judges among the annotators."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.bias.audit import Audit
from dissensus.bias.sides import Side
from dissensus.data import Scale
from dissensus.data.traits import with_missing
from dissensus.figures import style
from dissensus.figures.bars import interval_dots

MOST_ANNOTATORS, MOST_GROUPS = 1_500, 12
SIDES = ("bottom center", "top center", "middle left", "middle right")  # keeps close names apart


def judges_among_annotators(audit: Audit, groups: pd.Series | None) -> go.Figure:
    """Strictness against agreement with people: a dot for each annotator, and a star a judge."""
    people, figure = audit.annotators, go.Figure()
    if groups is None:
        groups = pd.Series("Annotators", people.index, dtype="category")
    groups = with_missing(groups.reindex(people.index))
    colours = style.group_colours(groups.cat.categories)
    shown = people.sample(min(len(people), MOST_ANNOTATORS), random_state=0).index
    largest = groups.value_counts().head(MOST_GROUPS).index
    for name, members in people.groupby(groups, observed=True):
        dots, colour = members[members.index.isin(shown)], colours[name]
        figure.add_scatter(
            **_points(dots),
            marker={"color": colour, "size": 7, "opacity": 0.5},
            showlegend=False,
        )
        if name in largest:
            figure.add_scatter(
                **_points(members.mean().to_frame(name).T),
                name=style.literal(name),
                marker={"color": colour, "size": 18, "line": {"color": style.PAPER, "width": 2}},
            )
    judges = pd.DataFrame(
        [(each.strictness, each.stand_in.kappa.value) for each in audit.judges.values()],
        list(audit.judges),
        ["strictness", "kappa"],
    )
    figure.add_scatter(
        **_points(judges) | {"mode": "markers+text"},
        textposition=[SIDES[rank % len(SIDES)] for rank in judges["kappa"].argsort().argsort()],
        cliponaxis=False,
        showlegend=False,
        marker={
            "symbol": "star",
            "size": 20,
            "color": style.PAPER,
            "line": {"color": style.INK, "width": 2},
        },
    )
    figure.update_traces(hovertemplate="%{text}<extra></extra>")
    figure.update_xaxes(title=_strictness_title(audit.dataset.scale), tickformat="+.0%")
    figure.update_yaxes(title="Agreement with people (kappa)")
    return style.finish(figure, 380, legend_title_text=style.literal(groups.name or ""))


def side_dots(side: Side) -> go.Figure:
    """Each group's lean with its interval, and the majority label's beside it."""
    shown = side.groups.nlargest(MOST_GROUPS, "annotators").sort_index()
    palette = style.group_colours(shown.index)
    colours = [palette[group] for group in shown.index]
    title = "Matches them more often than others on the same posts"
    figure = interval_dots(shown, "lean", title, colours=colours, line_at=0, shown_as="+.1%")
    figure.update_traces(showlegend=False)
    figure.add_scatter(
        x=shown["majority_lean"].tolist(),
        y=list(range(len(shown))),
        name="The majority label",
        mode="markers",
        marker={"symbol": "diamond-open", "size": 13, "color": style.GREY, "line": {"width": 2}},
        hovertemplate="%{x}<extra></extra>",
    )
    return figure.update_xaxes(autorange=True).update_layout(showlegend=True)


def _points(table: pd.DataFrame) -> dict[str, object]:
    names = [style.literal(name) for name in table.index]
    x, y = table["strictness"].tolist(), table["kappa"].tolist()
    return {"x": x, "y": y, "text": names, "mode": "markers"}


def _strictness_title(scale: Scale) -> str:
    if scale.positive:
        return f'Says "{style.literal(scale.positive)}" more often than others on the same posts'
    if scale.kind == "ordinal":
        return "Rates higher than others on the same posts, as a share of the scale"
    return "Departs from the commonest label more often than others"
