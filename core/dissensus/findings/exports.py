"""What a file of labels holds, and which view it was made from."""

from collections.abc import Sequence

import pandas as pd

from dissensus.agreement.majority import majority_labels
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, Selection, View
from dissensus.data.traits import WITHHELD
from dissensus.data.wording import quoted
from dissensus.findings.record import Finding, paragraph

FORMS = {
    "majority": "One label for each post: the one that most annotators chose. Beside it are the "
    "votes, and how likely other annotators would be to choose the same.",
    "soft": "For each post, the share of its annotators who chose each label. This keeps the "
    "disagreement, but not who disagreed.",
    "group": "For each post, how each group of annotators labelled it. Groups of under "
    f"{MIN_GROUP} people are left out.",
    "relabel": "The posts whose majority label is most likely to be wrong for want of votes come "
    "first. Don't give each one more label, which turns narrow majorities into ties: dissensus "
    "plan says how many each needs.",
    "bundle": "A folder to publish, which Hugging Face's datasets library opens: every task's "
    "labels under made-up names, the majorities and vote shares, splits, a dataset card, and a "
    "methods paragraph with its table in Markdown and LaTeX.",
    "release": "Who gave which label, under made-up names that are new each time. Traits that are "
    "numbers, such as age, are cut into thirds, and small groups are merged.",
}
AVERAGES = (
    "On a scale this long, go by the median or the mean. The spread is how far a vote is from the "
    "median on average."
)
TIED_MEDIANS = "The median and the mean are there for every post, tied or not."
REPORT = (
    "The report is one file that opens in any browser, to share or print. It quotes no post, and "
    f"names no annotator and no group of under {MIN_GROUP} people."
)


def describe_labels(form: str, dataset: Dataset) -> str:
    """What a table in one of the `FORMS` holds."""
    tied = no_majority_finding(dataset) if form == "majority" else None
    return paragraph(
        FORMS[form],
        AVERAGES if dataset.scale.is_long and form not in ("release", "bundle") else None,
        tied,
        TIED_MEDIANS if tied and dataset.scale.kind == "ordinal" else None,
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


def bundle_findings(
    tasks: Sequence[Dataset],
    splits: pd.Series,
    new_splits: bool,
    people: pd.DataFrame,
    left_out: Sequence[str],
) -> list[Finding]:
    """What a bundle holds, how it is split, and what it does with traits and other columns.

    Args:
        splits: each item's.
        people: each pseudonym's traits, after withholding.
        left_out: the items' columns that it lacks.
    """
    figures = {"labels": sum(len(task.annotations) for task in tasks), "tasks": len(tasks)}
    wording = "The release holds {labels:count label} in {tasks:count task}"
    if tasks[0].anonymous:
        wording += ", as counts of anonymous votes."
    elif len(tasks) > 1:
        wording += ". An annotator has one pseudonym in all of them, so they can be joined."
    else:
        wording += ", with a pseudonym for each annotator."
    if earlier := sum(len(task.superseded) for task in tasks if task.superseded is not None):
        wording += " Another {earlier:count label} from earlier rounds are in tables of their own."
        figures["earlier"] = earlier
    sizes = [f"{size:,} in {quoted([name])}" for name, size in splits.value_counts().items()]
    how = "The splits are the dataset's own"
    if new_splits and len(sizes) > 1:
        how = "The dataset had no splits, so these are drawn, with equal texts kept together"
    elif new_splits:
        how = "There are too few posts to split"
    findings = [
        Finding("bundle", wording, figures=figures),
        Finding("splits", how + ": {sizes:listed}.", figures={"sizes": sizes}),
    ]
    if len(people.columns):
        findings.append(_profiles_finding(people, tasks))
    if left_out:
        wording = "It leaves out the posts' {columns:quoted 12}."
        findings.append(Finding("columns", wording, figures={"columns": left_out}))
    return findings


def _profiles_finding(people: pd.DataFrame, tasks: Sequence[Dataset]) -> Finding:
    dropped = list(people.columns[people.nunique(dropna=False) <= 1])
    hidden = (people.drop(columns=dropped) == WITHHELD).sum()
    parts = [f"{quoted([trait])} for {times:,}" for trait, times in hidden[hidden > 0].items()]
    wording = f"No combination of traits picks out fewer than {MIN_GROUP} annotators."
    if parts:
        wording += " For that, of {people:count annotator} it withholds {parts:listed 12}."
    if dropped:
        wording += " Nothing can be shown of {dropped:quoted 12}."
    unlisted = len(set().union(*(task.annotators.index for task in tasks))) - len(people)
    if unlisted and len(people):
        wording += (
            " It gives no traits for {unlisted:count other annotator}, since under "
            f"{MIN_GROUP} did just the same tasks."
        )
    elif unlisted and len(tasks) > 1:
        wording += f" Under {MIN_GROUP} annotators did just the same tasks, so try one task alone."
    figures = {"people": len(people), "parts": parts, "dropped": dropped, "unlisted": unlisted}
    return Finding("profiles", wording, figures=figures)


def set_aside_finding(aside: View) -> Finding:
    """The choices that have no effect on a task, given the second half of `View.split_for`."""
    selection = aside.selection
    reasons = {
        "it has no labels by {absent:either 3} to exclude": selection.exclude,
        "it has nothing where {where}": selection.where,
        "it doesn't show who voted, so nobody is most active": selection.most_active,
        "a tie can count as positive only between two labels": aside.ties != "drop",
    }
    why = "; ".join(reason for reason, holds in reasons.items() if holds)
    return Finding(
        "set aside",
        f"Part of what you chose has no effect on this task: {why}.",
        annotator=next(iter(selection.exclude), None),
        figures={"absent": selection.exclude, "where": Selection(where=selection.where).describe()},
    )
