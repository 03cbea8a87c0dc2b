"""Charts for a curator's decisions: coefficients, exclusions, rounds and plans."""

import pandas as pd
import plotly.graph_objects as go

from dissensus.agreement.coefficients import Coefficients
from dissensus.agreement.exclusion import Exclusion
from dissensus.agreement.plan import Plan
from dissensus.agreement.rounds import Rounds
from dissensus.agreement.screening import Screening
from dissensus.agreement.significance import LEVEL
from dissensus.data import Scale
from dissensus.figures import style
from dissensus.figures.bars import interval_dots, label_bars, row_bars, stacked
from dissensus.findings.coefficients import NAMES, name_of

MOST_ROWS = 12


def coefficient_dots(result: Coefficients) -> go.Figure:
    """Each coefficient with its interval. The one to report stands out."""
    table = result.table.reindex(NAMES).dropna(subset="value")
    colours = [style.BLUE if name == result.suited else style.GREY for name in table.index]
    table = table.rename(index=lambda name: name_of(name, result.scale))
    return interval_dots(table, "value", "1 is full agreement", colours=colours, line_at=0)


def label_agreement_dots(result: Coefficients) -> go.Figure:
    """For the commonest labels, how often a second annotator gives them too."""
    title = "How often a second annotator gives the same label"
    return interval_dots(charted_labels(result), "agreement", title, line_at=0, shown_as=".0%")


def charted_labels(result: Coefficients) -> pd.DataFrame:
    """The rows of `label_agreement_dots`."""
    labels = result.labels
    return labels[labels.index.isin(labels["share"].nlargest(MOST_ROWS).index)]


def flag_bars(screening: Screening) -> go.Figure:
    """How many annotators fail each check."""
    failing = screening.flags.sum()
    table = pd.DataFrame({"Fail": failing, "Pass": len(screening.flags) - failing})
    figure = stacked(table, {"Fail": style.RED, "Pass": style.GREY}, "%{x:,}")
    return figure.update_xaxes(title="Annotators")


def exclusion_bars(exclusion: Exclusion) -> go.Figure:
    """The groups that lose most beyond their share; without traits, the labels before and after."""
    groups = charted_groups(exclusion)
    if groups.empty:
        shares = exclusion.labels.T.rename(index=str.capitalize)
        return label_bars(shares, Scale("nominal", tuple(shares.columns)))
    figure = go.Figure()
    for column, name, colour in (
        ("excluded_share", "Of those who go", style.RED),
        ("pool_share", "Of all annotators", style.GREY),
    ):
        look = {"texttemplate": "%{x:.0%}", "hovertemplate": "%{x:.0%}"}
        figure.add_trace(row_bars(groups[column], name=name, marker_color=colour, **look))
    style.name_rows(figure, [f"{trait}: {group}" for trait, group in groups.index])
    figure.update_xaxes(tickformat=".0%")
    return style.finish(figure, 90 + 48 * len(groups))


def charted_groups(exclusion: Exclusion) -> pd.DataFrame:
    """The rows of `exclusion_bars`."""
    groups = exclusion.groups
    return groups[groups["excluded_share"] > groups["pool_share"]].head(MOST_ROWS // 2)


def change_dots(rounds: Rounds) -> go.Figure:
    """The change in alpha with its interval, on all items and on those that both rounds have."""
    table = rounds.agreement.dropna(subset="change").drop_duplicates("items")
    title = style.literal(f"Change in agreement (alpha) in {rounds.names[1]}", 80)
    return interval_dots(table.rename(index=str.capitalize), "change", title, line_at=0)


def drift_dots(rounds: Rounds) -> go.Figure:
    """The annotators who moved most, in colour where that is beyond chance."""
    table, scale = charted_drifts(rounds), rounds.scale
    colours = [style.RED if p <= LEVEL else style.GREY for p in table["p"]]
    if scale.kind == "nominal":
        table = table.set_axis(table.index + ": " + table["label"])
    title = {
        "binary": f'Change in how often they say "{style.literal(scale.positive)}"',
        "nominal": "Change in how often they give that label",
        "ordinal": "Change in their labels, as a share of the scale",
    }[scale.kind]
    return interval_dots(table, "drift", title, colours=colours, line_at=0, shown_as="+.0%")


def charted_drifts(rounds: Rounds) -> pd.DataFrame:
    """The rows of `drift_dots`."""
    return rounds.annotators.dropna(subset="drift").head(MOST_ROWS)


def reliability_line(plan: Plan) -> go.Figure:
    """Reliability by the number of raters, with its interval and the aim."""
    curve = plan.reliability
    raters, figure = curve.index.tolist(), go.Figure()
    figure.add_scatter(
        x=raters + raters[::-1],
        y=[*curve["low"], *curve["high"][::-1]],
        fill="toself",
        fillcolor=style.BLUE,
        opacity=0.2,
        mode="none",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=raters,
        y=curve["value"].tolist(),
        mode="lines+markers",
        line_color=style.BLUE,
        hovertemplate="%{x} raters: %{y:.2f}<extra></extra>",
    )
    figure.add_hline(plan.wanted_reliability, line=style.DOTTED)
    figure.update_xaxes(title="Raters a post")
    figure.update_yaxes(title="Reliability of their average", range=[0, 1])
    return style.finish(figure, 300, showlegend=False)


def allocation_bars(plan: Plan) -> go.Figure:
    """The new labels by the votes that their items have now, for the commonest such votes."""
    labels = charted_votes(plan)
    look = {"marker_color": style.BLUE, "texttemplate": "%{x:,}", "hoverinfo": "none"}
    figure = go.Figure(row_bars(labels, textangle=0, **look))
    style.name_rows(figure, list(labels.index), 56)
    figure.update_xaxes(title="New labels")
    return style.finish(figure, 100 + 30 * len(labels))


def charted_votes(plan: Plan) -> pd.Series:
    """The rows of `allocation_bars`."""
    return plan.items.groupby("votes")["new_labels"].sum().nlargest(MOST_ROWS // 2 + 2)
