"""Findings on a plan for the next labels."""

import pandas as pd

from dissensus.agreement.plan import Plan
from dissensus.agreement.sample_size import ALIKE, DIFFERS, MOST_RATERS_LISTED, OPEN
from dissensus.findings.record import Finding

OUTCOMES = {
    "gained": "More posts with the likeliest label",
    "flipped": "Majority labels that flip",
    "tied": "Tied posts",
}
MOST_GROUPS_NAMED = 6
RECRUITING_NOTE = (
    "A gap is how much higher a group labels than others on the same posts. Among many groups "
    "some range misses 0 by luck, so a gap is only settled by the test on the Agreement page."
)


def plan_findings(plan: Plan) -> list[Finding]:
    """What the budget buys, which leads; then the sheet, reliability, and whom to recruit."""
    found = [forecast_finding(plan), sheet_finding(plan), reliability_finding(plan)]
    return [finding for finding in [*found, recruiting_finding(plan)] if finding]


def forecast_finding(plan: Plan) -> Finding:
    """Where the labels go, and what they should bring."""
    if plan.sheet.empty:
        wording = (
            "A budget of {budget:count label} would settle nothing here. Every post is clear "
            "already, is surely split, or needs more labels than that to change."
        )
        return Finding("plan", wording, verdict="not found", figures={"budget": plan.budget})
    each, rows = plan.items["new_labels"], {row.Index: row for row in plan.forecast.itertuples()}
    figures = rows | {"labels": len(plan.sheet), "posts": len(plan.items)}
    figures |= {"fewest": each.min(), "most": each.max()}
    request = "Ask for {labels:count label} on {posts:count post}, "
    request += "{most} each" if each.nunique() == 1 else "{fewest} to {most} each"
    gain = (
        "{gained.value:count more post} ({low:,} to {high:,}) should then have the label that "
        "most annotators would choose."
    )
    if rows["gained"].low > 0:
        wording = f"{request}. About {gain}"
    else:
        wording = (
            "These labels may not be worth buying: the forecast can't tell their gain from none. "
            f"{request}, and about {gain}"
        )
    if rows["flipped"].high:
        wording += " Expect {flipped.value:count majority label} to flip" + _range(rows, "flipped")
    if rows["tied"].now or rows["tied"].high:
        wording += " Tied posts go from {tied.now:,} to {tied.value:,}" + _range(rows, "tied")
    interval = rows["gained"].low, rows["gained"].high
    return Finding("plan", wording, figures=figures, interval=interval, items=list(each.index))


def _range(rows: dict, name: str) -> str:
    exact = rows[name].low == rows[name].high
    return "." if exact else f" ({{{name}.low:,}} to {{{name}.high:,}})."


def sheet_finding(plan: Plan) -> Finding | None:
    """Who does the work, and what the plan leaves alone."""
    loads = plan.sheet["annotator"].value_counts()
    figures = {"people": len(loads), "most": loads.max(), "new": len(plan.newcomers)}
    figures |= {"split": len(plan.split), "unspent": plan.budget - len(plan.sheet)}
    sentences = []
    if len(loads):
        sentences.append(
            "The sheet shares the work among {people:count annotator}, at most {most:count label} "
            "each, and gives nobody a post that they have seen."
        )
    if plan.newcomers:
        sentences.append(
            'Of those, {new:,} must be new to this data; the sheet calls them "new annotator".'
        )
    if len(plan.split):
        sentences.append(
            "It spends nothing on {split:count post} on which people are surely split: more labels "
            "would only confirm that."
        )
    if len(loads) and figures["unspent"]:
        sentences.append(
            "It leaves {unspent:count label} unspent, which would change next to nothing."
        )
    wording = " ".join(sentences)
    return Finding("sheet", wording, figures=figures, items=list(plan.split)) if wording else None


def reliability_finding(plan: Plan) -> Finding:
    """How many raters an item needs for its average label to be as reliable as is wanted."""
    figures = {"wanted": plan.wanted_reliability, "needed": plan.raters_needed}
    if plan.raters_needed is None:
        wording = (
            "People show no agreement beyond luck here, so no number of raters would give a "
            "reliability of {wanted:g}. Look at the guidelines first."
        )
        return Finding("reliability", wording, verdict="untested", figures=figures)
    now = min(round(plan.raters_now), MOST_RATERS_LISTED)
    figures |= {"now": now, "reliability": plan.reliability.at[now, "value"]}
    wording = (
        "A post needs {needed:count rater} for a reliability of {wanted:g}, which is how closely "
        "its average label would match that of as many other people (1 is exactly). "
    )
    if now == MOST_RATERS_LISTED:
        wording += "Posts now typically have {now} or more."
    else:
        wording += "Posts now typically have {now}, which gives {reliability:number}."
    if plan.raters_needed <= now and len(plan.sheet):
        wording += " That is enough for averages; the majority on a divided post can need more."
    return Finding("reliability", wording, figures=figures)


def recruiting_finding(plan: Plan) -> Finding | None:
    """Whom to recruit to settle whether a trait's groups label differently."""
    if (table := plan.recruiting) is None:
        return None
    names = {state: list(table.index[table["state"] == state]) for state in (DIFFERS, ALIKE)}
    unsettled = table[table["state"] == OPEN].sort_values("annotators", ascending=False)
    figures = {"differs": names[DIFFERS], "alike": names[ALIKE], "gap": _gap(plan)}
    figures["recruits"] = [
        Finding(
            "recruits", "{more:,} more from {groups:quoted}", groups=[name], figures={"more": more}
        )
        for name, more in unsettled["recruit"].items()
        if more
    ]
    if plan.other_recruits:
        figures["recruits"] = [*figures["recruits"], f"{plan.other_recruits:,} from other groups"]
    if len(table) < 2:
        wording = "{trait:quoted} has only one group here, so there is no difference to test."
        return Finding("recruiting", wording, verdict="untested", trait=plan.trait)
    if unsettled.empty:
        wording = "Nobody needs recruiting by {trait:quoted}."
    else:
        wording = (
            "To settle whether groups by {trait:quoted} label differently by {gap} or more, "
            f"recruit {{recruits:listed {MOST_GROUPS_NAMED}}}, each to label as much as today's "
            "annotators."
        )
    if names[DIFFERS]:
        wording += " It is already clear that {differs:quoted} label differently from the rest."
    if names[ALIKE]:
        wording += " A gap of {gap} is ruled out for {alike:quoted}."
    groups = list(table.index)
    return Finding("recruiting", wording, trait=plan.trait, groups=groups, figures=figures)


def _gap(plan: Plan) -> str:
    if plan.scale.kind != "ordinal":
        return f"{100 * plan.gap:g} labels in 100"
    return f"{plan.gap * (plan.scale.values[-1] - plan.scale.values[0]):.2g} on the scale"


def recruiting_table(plan: Plan) -> pd.DataFrame:
    """The groups of a plan that has a trait, with each gap in words."""
    table = pd.DataFrame(plan.recruiting)
    form = "{:+z.2f}" if plan.scale.kind == "ordinal" else "{:+z.0%}"
    gap, low, high = (table[name].map(form.format) for name in ("difference", "low", "high"))
    gaps = (gap + " (" + low + " to " + high + ")").where(table["low"].notna(), "too few")
    if plan.scale.kind == "nominal":
        gaps = gaps.mask(table["low"].notna(), table["label"] + ": " + gaps)
    columns = {"Annotators": table["annotators"], "Gap": gaps}
    columns |= {"State": table["state"], "Recruit": table["recruit"]}
    return pd.DataFrame(columns).rename_axis("Group")


def forecast_table(plan: Plan) -> pd.DataFrame:
    """The forecast under headings in words."""
    table = plan.forecast.loc[list(OUTCOMES)].rename(index=OUTCOMES).rename_axis("Outcome")
    expected = [
        f"{row.value:,}" if row.low == row.high else f"{row.value:,} ({row.low:,} to {row.high:,})"
        for row in table.itertuples()
    ]
    return pd.DataFrame({"Expected": expected}, table.index)
