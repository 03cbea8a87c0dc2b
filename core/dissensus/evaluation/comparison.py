"""Runs against each other, on the same held-out items."""

import pandas as pd

from dissensus.wording import count, number, quoted


def comparison_finding(runs: pd.DataFrame) -> str:
    """The run that best predicts individual labels, beside the best majority baseline.

    `runs` has a row a run, with its `model` and its scores.
    """
    f1 = runs["individual_f1"].dropna()
    if f1.empty:
        return "F1 is undefined: no held-out label is positive, and none is predicted to be."
    best = f1.idxmax()
    sentence = (
        f"{quoted([best])} predicts what individual annotators say with an F1 of "
        f"{number(f1[best])} on {count(runs.at[best, 'items'], 'held-out item')}"
    )
    baselines = f1[runs["model"] == "majority"]
    if baselines.empty:
        return f"{sentence}. Train the majority baseline to see whether that is a gain."
    if best in baselines.index:
        others = "" if len(baselines) == len(f1) else ", and no other model beats this baseline"
        return f"{sentence}{others}."
    return f"{sentence}, against {number(baselines.max())} for the majority baseline."
