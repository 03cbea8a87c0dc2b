"""Findings on who fails a check, and on what excluding someone does."""

import pandas as pd

from dissensus.agreement.exclusion import Exclusion
from dissensus.agreement.release import Form
from dissensus.agreement.screening import FEWEST_GOLD, Screening
from dissensus.data import DEMO
from dissensus.data.wording import listing
from dissensus.findings.groups import combined
from dissensus.findings.record import Finding

FAULTS = {
    "straight-lining": "gave one label to nearly everything",
    "gold": "failed the gold posts",
    "speed": "answered implausibly fast",
    "careless": "gave labels that follow neither the posts nor any peer",
}
FORMS: dict[Form, str] = {
    "majority": "the majority label",
    "soft": "each post's split of votes",
    "annotator-level": "every annotator's labels",
}
FIGURES = {
    "annotators": ("Annotators", "{:,.0f}"),
    "labels": ("Labels", "{:,.0f}"),
    "items": ("Posts", "{:,.0f}"),
    "raw_agreement": ("Two people agree", "{:.1%}"),
    "alpha": ("Krippendorff's alpha", "{:z.3f}"),
    "tied_items": ("Tied posts", "{:,.0f}"),
    "firm": ("Posts with a firm majority", "{:.1%}"),
}


def screening_finding(screening: Screening) -> Finding:
    """How many annotators fail each check."""
    times, flagged = screening.flags.sum(), screening.flagged()
    figures = {"flagged": len(flagged), "of": len(screening.flags), **times.to_dict()}
    if not flagged:
        wording = "None of the {of:count annotator} fails a check: nobody "
        wording += listing([FAULTS[rule] for rule in times.index], last="or") + "."
        return Finding("screening", wording, verdict="not found", figures=figures)
    parts = [f"{{{rule}:,}} {FAULTS[rule]}" for rule in times.index[times > 0]]
    wording = "{flagged:,} of {of:count annotator} " + ("fails" if len(flagged) == 1 else "fail")
    wording += " one check or more" if times.sum() > len(flagged) else " a check"
    wording += f": {listing(parts)}. Read some of their labels before you exclude anyone."
    return Finding("screening", wording, verdict="found", figures=figures, rests_on=flagged)


def checks_note(screening: Screening) -> Finding:
    """What the checks on gold answers and on speed rest on, or why they weren't made."""
    figures = vars(screening) | {"disputed": len(screening.disputed_gold), "fewest": FEWEST_GOLD}
    if screening.gold:
        figures["judged"] = (screening.annotators["gold_items"] >= FEWEST_GOLD).sum()
        wording = (
            "The gold answers are in {gold:quoted}; {judged:count annotator} saw enough gold posts "
            "to be judged ({fewest} or more)."
        )
        if len(screening.disputed_gold):
            wording += (
                " On {disputed:count gold post} most people gave another answer, which is held "
                "against nobody."
            )
    elif screening.unused_gold:
        wording = (
            "{unused_gold:quoted} has an answer for most posts, so it may be only their majority "
            "label. It isn't used as gold unless you choose it."
        )
    else:
        wording = "No gold answers were checked."
    wording += " The times are in {time:quoted}." if screening.time else " No times were checked."
    if screening.superseded:
        wording += " Only the latest round is checked; filter on an earlier one to check that."
    return Finding("checks", wording, figures=figures, items=list(screening.disputed_gold))


def reasons(screening: Screening) -> pd.Series:
    """For each annotator who fails a check, why, in their own figures."""
    wordings = {
        "straight-lining": "{usual_label:quoted} on {usual_share:.0%} of {labels:count post}, "
        "where others gave it to {others_share:.0%}",
        "gold": "{gold_right:,} of {gold_items:count gold post} right",
        "speed": "{seconds:.3g} seconds a label{others}",
        "careless": "their {labels:count label} follow neither the posts nor any peer",
    }

    def why(name: str) -> str:
        figures, failed = screening.annotators.loc[name].to_dict(), screening.flags.loc[name]
        wording = "; ".join(wordings[rule] for rule in failed.index[failed])
        others = figures.get("others_seconds")
        figures["others"] = "" if pd.isna(others) else f", where others took {others:.3g}"
        return str(Finding("failed check", wording, annotator=name, figures=figures))

    names = pd.Index(screening.flagged(), dtype="str", name="annotator")
    return pd.Series(map(why, names), names, dtype="str", name="why")


def still_kept_note(name: str) -> str:
    """Where the annotators remain, once the dataset of this name is saved without them."""
    return "The demo itself keeps them." if name == DEMO else "Earlier versions keep them."


def suggested_reason(screening: Screening, excluded: list[str]) -> str:
    """Why these annotators go, if each fails a check; it names nobody. Empty otherwise."""
    flags = screening.flags.reindex(excluded, fill_value=False)
    faults = [FAULTS[rule] for rule in flags.columns[flags.any()]]
    return f"They {listing(faults, last='or')}." if flags.any(axis=1).all() and faults else ""


def exclusion_findings(exclusion: Exclusion) -> list[Finding]:
    """What changes in the verdict, who is lost, and what happens to the labels, in that order."""
    found = [
        verdict_change_finding(exclusion),
        *lost_findings(exclusion),
        changes_finding(exclusion.changes),
        agreement_change_finding(exclusion),
    ]
    return [finding for finding in found if finding]


def exclusion_warnings(exclusion: Exclusion) -> list[Finding]:
    """Those of the findings that a curator must not miss."""
    return [each for each in exclusion_findings(exclusion) if each.verdict == "found"]


def verdict_change_finding(exclusion: Exclusion) -> Finding | None:
    """Whether the advice on release, or the traits behind it, are different without them."""
    before, after = exclusion.before, exclusion.after
    if before is None:
        return None
    if after is None:
        wording = "Without them, no post has two labels, so agreement can't be measured."
        return Finding("changed verdict", wording, verdict="found")
    gone = [trait for trait in before.differing if trait not in after.differing]
    new = [trait for trait in after.differing if trait not in before.differing]
    figures = {"before": FORMS[before.form], "after": FORMS[after.form], "gone": gone, "new": new}
    if before.form == after.form:
        wording = "The advice stays the same without them: release {after}."
    else:
        wording = "The advice changes without them: release {after}, instead of {before}."
    if gone:
        wording += " The difference between groups by {gone:quoted} no longer shows."
    if new:
        wording += " A difference between groups by {new:quoted} appears."
    if before.form != after.form or gone or new:
        return Finding("changed verdict", wording, verdict="found", figures=figures)
    return Finding("changed verdict", wording, verdict="not found", figures=figures)


def lost_findings(exclusion: Exclusion) -> list[Finding]:
    """The groups that lose everyone or well over their share, and the perspectives that go."""
    found, people = [], len(exclusion.annotators)

    def parts(groups: pd.DataFrame, wording: str) -> list[Finding]:
        return [
            Finding("lost group", wording, trait=trait, groups=[group], figures=row.to_dict())
            for (trait, group), row in groups.iterrows()
        ]

    if removed := parts(exclusion.removed_groups, "{groups:quoted} ({trait})"):
        wording = (
            "The exclusion removes everyone in {parts:listed 3}. Nothing left speaks for them."
        )
        found.append(combined("lost groups", wording, removed, verdict="found"))
    share = "{excluded:,.0f} are {groups:quoted} ({trait}; {pool_share:.0%} of all annotators)"
    if hit := parts(exclusion.hardest_hit.groupby(level="trait").head(1), share):
        wording = f"The loss is uneven. Of the {people:,} who go, {{parts:listed}}."
        found.append(combined("lost groups", wording, hit, verdict="found"))
    if consistent := exclusion.perspectives:
        wording = (
            "Of those who go, {consistent:,} of {people:,} disagree with the majority consistently "
            "rather than at random: that is a point of view, and it is lost."
        )
        figures = {"consistent": len(consistent), "people": people}
        found.append(Finding("lost views", wording, verdict="found", figures=figures))
    return found


def changes_finding(changes: pd.DataFrame) -> Finding:
    """What happens to the majority labels, given `majority_changes`."""
    times = changes["change"].value_counts().to_dict()
    figures = {"flipped": 0} | times
    effects = {
        "flipped": "flips {flipped:count majority label}",
        "tie broken": "settles {tie broken:count tie}",
        "now tied": "makes {now tied:count new tie}",
        "no labels left": "leaves {no labels left:count item} with no labels",
    }
    wording = "Leaving them out " + listing([effects[kind] for kind in effects if kind in figures])
    return Finding("changed majorities", wording + ".", figures=figures, items=list(changes.index))


def agreement_change_finding(exclusion: Exclusion) -> Finding | None:
    """Agreement before and after, and why a rise proves nothing."""
    before, after = exclusion.figures.loc["alpha"]
    if pd.isna(before) or pd.isna(after):
        return None
    wording = "Agreement beyond luck (alpha) goes from {before:number 3} to {after:number 3}."
    if after - before >= 0.005:
        wording += " It rises whenever people who disagree go, whether or not they were careless."
    return Finding("changed agreement", wording, figures={"before": before, "after": after})


def before_and_after(exclusion: Exclusion) -> pd.DataFrame:
    """The figures, the labels' shares and the advice, in words: `Before` and `After`."""
    rows = {
        title: ["–" if pd.isna(x) else form.format(x) for x in exclusion.figures.loc[name]]
        for name, (title, form) in FIGURES.items()
    }
    for label, shares in exclusion.labels.iterrows():
        rows[f'Labels that say "{label}"'] = [f"{share:.1%}" for share in shares]
    sides = exclusion.before, exclusion.after
    rows["Groups differ by"] = [(each and listing(each.differing)) or "–" for each in sides]
    rows["Labels to release"] = [each.form if each else "–" for each in sides]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["Before", "After"])
    return table.rename_axis("Figure")
