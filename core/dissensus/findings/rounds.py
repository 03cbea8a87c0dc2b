"""Findings on two rounds, conditions or versions side by side."""

import pandas as pd

from dissensus.agreement.rounds import ALL, FEWEST_ITEMS, SHARED, Rounds
from dissensus.findings.record import Finding

MOST_NAMED = 3


def rounds_findings(rounds: Rounds) -> list[Finding]:
    """The change in agreement, which leads; then the majorities, and the annotators."""
    found = [
        *change_findings(rounds),
        turnover_finding(rounds),
        flipped_finding(rounds),
        drift_finding(rounds),
    ]
    return [finding for finding in found if finding]


def change_findings(rounds: Rounds) -> list[Finding]:
    """Like for like first, where the two share enough items and something changed on those."""
    everything, shared = rounds.agreement.loc[ALL], rounds.agreement.loc[SHARED]
    if shared["items"] == everything["items"]:
        return [_change(rounds, everything, "On the same {items:count post}")]
    overall = _change(rounds, everything, "Over all their posts, which aren't the same ones")
    if shared["items"] < FEWEST_ITEMS or shared["low"] == shared["high"] == 0:
        return [overall]
    return [_change(rounds, shared, "On the {items:count post} that both have"), overall]


def _change(rounds: Rounds, row: pd.Series, where: str) -> Finding:
    figures = row.drop(["low", "high"]).to_dict() | {"names": rounds.names, "fewest": FEWEST_ITEMS}
    alphas = (
        "agreement beyond luck (alpha) goes from {first:number} to {second:number}, a change of "
        "{change:+z.3f}"
    )
    if pd.isna(row["change"]):
        wording = (
            "Agreement can't be compared: {names[0]} and {names[1]} each need several posts with "
            "two labels, and more than one label in use."
        )
        return Finding("changed agreement", wording, verdict="untested", figures=figures)
    if pd.isna(row["low"]):
        wording = f"{where}, {alphas}. With under {{fewest}} posts, that could be chance."
        return Finding("changed agreement", wording, verdict="untested", figures=figures)
    real = row["low"] > 0 or row["high"] < 0
    said = "there is no clear change from {names[0]} to {names[1]}"
    if real:
        way = "more" if row["change"] > 0 else "less"
        said = f"people agree {way} in {{names[1]}} than in {{names[0]}}"
    return Finding(
        "changed agreement",
        f"{where}, {said}: {alphas} (95% interval {{low:+z.3f}} to {{high:+z.3f}}).",
        verdict="found" if real else "not found",
        figures=figures,
        interval=(row["low"], row["high"]),
    )


def turnover_finding(rounds: Rounds) -> Finding | None:
    """A caution if the annotators aren't the same, as after an exclusion."""
    gone, new = rounds.sizes["annotators"].fillna(0) - len(rounds.annotators)
    parts = [f"{n:,.0f} {what}" for n, what in ((gone, "gone"), (new, "new")) if n]
    wording = (
        "The annotators aren't the same ({parts:listed}), so any change may come from who labelled."
    )
    return Finding("turnover", wording, figures={"parts": parts}) if parts else None


def flipped_finding(rounds: Rounds) -> Finding:
    """What became of the majority labels of the items that both have."""
    if not rounds.shared:
        return Finding("flipped", "No post is in both, so none can flip.", verdict="untested")
    times = rounds.changes["change"].value_counts()
    figures = {name: times.get(name, 0) for name in ("flipped", "tie broken", "now tied")}
    wording = (
        "The majority label flips on {flipped:,} of the {shared:count post} in both. Ties are "
        "settled on {tie broken:,}, and are new on {now tied:,}."
    )
    figures["shared"] = rounds.shared
    return Finding("flipped", wording, figures=figures, items=list(rounds.changes.index))


def drift_finding(rounds: Rounds) -> Finding | None:
    """How often people changed their own labels, and who moved one way beyond chance."""
    people, drifted = rounds.annotators, rounds.drifted
    if rounds.sizes["annotators"].isna().any():  # anonymous votes
        return None
    if people.empty:
        return Finding("drift", "Nobody is in both, so nobody can drift.", verdict="untested")
    figures = people[["repeated", "changed"]].sum().astype(int).to_dict()
    figures |= {"tested": people["p"].count(), "drifted": len(drifted), "fewest": FEWEST_ITEMS}
    wording = ""
    if figures["changed"]:
        wording = "People changed {changed:,} of the {repeated:count label} that are in both. "
    elif figures["repeated"]:
        wording = "None of the {repeated:count label} that are in both has changed. "
    if not figures["tested"]:
        wording += "Nobody has the {fewest} labels, old and new, that it takes to measure a drift."
        return Finding("drift", wording, verdict="untested", figures=figures)
    if drifted.empty:
        wording += "None of {tested:count annotator} drifted one way beyond chance."
        return Finding("drift", wording, verdict="not found", figures=figures)
    figures["most"] = [_drift(row, rounds) for _, row in drifted.head(MOST_NAMED).iterrows()]
    wording += "{drifted:,} of {tested:count annotator} drifted beyond chance"
    wording += (", most of all " if len(drifted) > MOST_NAMED else ": ") + "{most:listed}."
    return Finding("drift", wording, verdict="found", annotator=drifted.index[0], figures=figures)


def _drift(row: pd.Series, rounds: Rounds) -> Finding:
    up, points = row["drift"] > 0, abs(row["drift"])
    if rounds.scale.kind == "ordinal":
        points *= rounds.scale.values[-1] - rounds.scale.values[0]
        wording = "{annotator:quoted} rates {points:.2g} " + ("higher" if up else "lower")
    else:
        wording = "{annotator:quoted} says {label:quoted} on {points:.0%} "
        wording += "more of their posts" if up else "fewer of their posts"
    if row["basis"] == "others":
        wording += ", measured against others"
    figures = {"points": points, "label": row["label"]}
    return Finding("drift", wording, annotator=row.name, figures=figures)
