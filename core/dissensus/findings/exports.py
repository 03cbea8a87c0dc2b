"""What a file of labels holds, and which view it was made from."""

from dissensus.agreement.majority import majority_labels
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, Selection, View
from dissensus.findings.record import Finding, paragraph

FORMS = {
    "majority": "One label for each post: the one that most annotators chose. Beside it are the "
    "votes, and how likely other annotators would be to choose the same.",
    "soft": "For each post, the share of its annotators who chose each label. This keeps the "
    "disagreement, but not who disagreed.",
    "group": "For each post, how each group of annotators labelled it. Groups of under "
    f"{MIN_GROUP} people are left out.",
    "relabel": "The posts whose majority label is most likely to be wrong for want of votes come "
    "first. Have those labelled next.",
    "release": "Who gave which label, under made-up names that are new each time. Traits that are "
    "numbers, such as age, are cut into thirds, and small groups are merged.",
}
AVERAGES = (
    "On a scale this long, go by the median or the mean. The spread is how far a vote is from the "
    "median on average."
)
REPORT = (
    "The report is one file that opens in any browser, to share or print. It quotes no post, and "
    f"names no annotator and no group of under {MIN_GROUP} people."
)


def describe_labels(form: str, dataset: Dataset) -> str:
    """What a table in one of the `FORMS` holds."""
    return paragraph(
        FORMS[form],
        AVERAGES if dataset.scale.is_long and form != "release" else None,
        no_majority_finding(dataset) if form == "majority" else None,
    )


def source_finding(view: View, dataset: Dataset) -> Finding:
    """What a file is made from. `dataset` is the part that is in view."""
    wording = "It is made from {size} in {name:quoted}, task {task:quoted}"
    wording += " ({filters})." if view.describe() else ", with no filters."
    figures = {
        "size": dataset.describe(),
        "name": view.dataset,
        "task": dataset.task,
        "filters": view.describe(),
    }
    return Finding("source", wording, figures=figures)


def no_majority_finding(dataset: Dataset) -> Finding | None:
    """How many cells of the majority label are empty, if any."""
    labels = majority_labels(dataset)
    empty = list(labels.index[labels.isna()])
    wording = "The label is left empty on {empty:,} of {of:count post}, where the votes are tied."
    figures = {"empty": len(empty), "of": len(labels)}
    return Finding("no majority", wording, figures=figures, items=empty) if empty else None


def set_aside_finding(aside: View) -> Finding:
    """The choices that have no effect on a task, given the second half of `View.split_for`."""
    selection = aside.selection
    reasons = {
        "it has no labels by {absent:either 3} to exclude": selection.exclude,
        "it has nothing where {where}": selection.where,
        "its votes are anonymous, so nobody is most active": selection.most_active,
        "a tie can count as positive only between two labels": aside.ties != "drop",
    }
    why = "; ".join(reason for reason, holds in reasons.items() if holds)
    return Finding(
        "set aside",
        f"Part of what you chose has no effect on this task: {why}.",
        annotator=next(iter(selection.exclude), None),
        figures={"absent": selection.exclude, "where": Selection(where=selection.where).describe()},
    )
