"""The methods paragraph of a dataset paper, and its table of agreement."""

from collections.abc import Mapping, Sequence

import pandas as pd

from dissensus.agreement.kappa import Agreement
from dissensus.data import Dataset
from dissensus.data.exclusions import SavedExclusion
from dissensus.data.wording import count, listing, number, quoted
from dissensus.findings.coefficients import NAMES, WEIGHTED_NAMES, coefficient_table, name_of
from dissensus.findings.record import Finding, paragraph

SIDE_BY_SIDE = ("percent_agreement", "krippendorff_alpha", "fleiss_kappa", "gwet_ac")


def methods_paragraph(
    tasks: Sequence[Dataset],
    agreements: Mapping[str, Agreement],
    exclusions: Sequence[SavedExclusion],
) -> str:
    """How the labels were collected, cleaned and aggregated, and how much annotators agree.

    Args:
        agreements: by task, for those in which some item has two labels.
    """
    first = tasks[0]
    sentences: list[Finding | str | None] = []
    if len(tasks) > 1:
        names = quoted([task.task for task in tasks], most=20)
        sentences.append(f"The dataset has {len(tasks)} tasks: {names}.")
    sentences += [exclusion_finding(each, tasks) for each in exclusions]
    if first.superseded is not None:
        sentences.append("Where an annotator labelled an item again, their latest round counts.")
    sentences.append(_size(first, named=len(tasks) > 1))
    if first.task in agreements:
        sentences.append(_agreement(agreements[first.task]))
    if agreements:
        others = "tasks and coefficients" if len(agreements) > 1 else "coefficients"
        sentences.append(f"The table gives the other {others}.")
    ties = "takes the positive label" if first.ties == "positive" else "is left without one"
    majority = "the label nearest its median" if first.scale.is_long else "its most frequent label"
    sentences.append(f"An item's majority label is {majority}, and a tied item {ties}.")
    if any(task.scale.kind == "ordinal" for task in tasks):
        sentences.append("For ordinal labels we also give the median and the mean.")
    if not first.anonymous:
        sentences.append("We release every annotator's labels under a pseudonym.")
    return paragraph(*sentences)


def _size(dataset: Dataset, *, named: bool) -> Finding:
    per_item = dataset.votes().sum(axis=1)[lambda labels: labels > 0]
    fewest, most, scale = per_item.min(), per_item.max(), dataset.scale
    wording = ("The task {task:quoted}" if named else "The dataset") + " holds {size}, with "
    wording += "{most} an item. " if fewest == most else "{fewest} to {most} an item "
    wording += "" if fewest == most else "(median {median:g}). "
    labels = quoted(scale.labels, most=12, last="or")
    if scale.kind == "ordinal":
        labels = (
            f"on an ordinal scale from {quoted(scale.labels[:1])} to {quoted(scale.labels[-1:])}"
        )
    figures = {"size": dataset.describe(), "task": dataset.task, "labels": labels}
    figures |= {"fewest": fewest, "most": most, "median": per_item.median()}
    return Finding("size", wording + "Each label is {labels}.", figures=figures)


def exclusion_finding(excluded: SavedExclusion, tasks: Sequence[Dataset]) -> Finding:
    """How many annotators were left out, and the reason that was given. It names nobody."""
    labels = sum(excluded.labels.get(task.task, 0) for task in tasks)
    figures = {"people": len(excluded.annotators), "labels": labels}
    wording = "We excluded {people:count annotator} and their {labels:count label}"
    if len(tasks) > 1:
        wording += " over all tasks"
    if reason := excluded.reason.rstrip(". "):
        wording += " for this reason: {reason}"
    return Finding("exclusion", wording + ".", figures=figures | {"reason": reason})


def _agreement(agreement: Agreement) -> Finding:
    result = agreement.coefficients
    row, percent = result.table.loc[result.suited], result.table.at["percent_agreement", "value"]
    figures = {"name": name_of(result.suited, result.scale), "value": row["value"]}
    figures |= {"percent": percent, "percent_name": name_of("percent_agreement", result.scale)}
    figures |= {"tied": agreement.tied_items, "level": agreement.alpha.level}
    level = " ({level})" if result.suited == "krippendorff_alpha" else ""
    wording = "{percent_name} is {percent:.1%}"
    if pd.notna(row["value"]):
        wording += f", and {{name}}{level} is {{value:number 3}}"
    if pd.notna(row["low"]):
        wording += " (95% CI {low:number 3} to {high:number 3})"
    wording += "."
    if (rare := result.rare_label) is not None:
        wording += (
            " Since {rare:quoted} is only {share:.1%} of the labels, we also report agreement on "
            "it: a second annotator gives it too {agreement:.1%} of the time."
        )
        figures |= {"rare": rare, **result.labels.loc[rare, ["share", "agreement"]]}
    if agreement.tied_items:
        wording += " The votes are tied on {tied:count item}."
    return Finding("agreement", wording, figures=figures, interval=(row["low"], row["high"]))


def paper_table(agreements: Mapping[str, Agreement]) -> pd.DataFrame:
    """Every coefficient of one task; or the main ones of several, a row a task. All is text."""
    if len(agreements) == 1:
        [only] = agreements.values()
        return coefficient_table(only.coefficients).reset_index(drop=True)
    rows = [
        [task, *(_with_interval(each.coefficients.table.loc[name]) for name in SIDE_BY_SIDE)]
        for task, each in agreements.items()
    ]
    table = pd.DataFrame(rows, columns=["Task", *(NAMES[name] for name in SIDE_BY_SIDE)])
    ordinal = [each.coefficients.scale.kind == "ordinal" for each in agreements.values()]
    if all(ordinal):
        return table.rename(columns={NAMES[name]: new for name, new in WEIGHTED_NAMES.items()})
    if any(ordinal):
        table.insert(1, "Weights", ["quadratic" if each else "none" for each in ordinal])
        return table.rename(columns={NAMES["gwet_ac"]: "Gwet's AC1 or AC2"})
    return table


def _with_interval(row: pd.Series) -> str:
    interval = "" if pd.isna(row["low"]) else f" ({number(row['low'])} to {number(row['high'])})"
    return number(row["value"]) + interval


def table_caption(agreements: Mapping[str, Agreement]) -> str:
    """What `paper_table` shows, and how it was computed."""
    caption = (
        "Agreement between annotators, with 95% intervals. Alpha follows Krippendorff (2004), with "
        "a bootstrap over items; percent agreement and the kappas follow Gwet (2014)."
    )
    results = {task: each.coefficients for task, each in agreements.items()}
    if len(results) == 1 and any("icc_1_1" in each.table.index for each in results.values()):
        caption += " The ICCs follow McGraw and Wong (1996)."
    if ordinal := [task for task, each in results.items() if each.scale.kind == "ordinal"]:
        which = "" if len(results) == 1 else f" for {listing(ordinal, most=20)}"
        caption += f" Near misses get quadratic weights{which}, which makes Gwet's coefficient AC2."
    return caption


def sizes_table(tasks: Sequence[Dataset]) -> pd.DataFrame:
    """Each task's size and scale, in words."""
    rows = [(task.task, task.describe(), task.scale.describe()) for task in tasks]
    table = pd.DataFrame(rows, columns=["Task", "Size", "Scale"])
    if any(len(task.abstentions) for task in tasks):
        table["Not released"] = [count(len(task.abstentions), "abstention") for task in tasks]
    return table
