"""What the rationales found, in sentences."""

import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data.dataset import Dataset
from dissensus.data.traits import MISSING
from dissensus.data.wording import count, listing, quoted
from dissensus.evaluation.rationales import Rationales, label_gap

CAUTION = (
    "These are associations within this pool of annotators. They don't show that a trait causes a "
    "judgement, or that they hold for other people who share it."
)
IMPORTANCE = (
    "Importance is the mean chance that a trait's gate is open under aware-hard, and otherwise its "
    "share of |input × gradient|."
)


def rationale_finding(result: Rationales) -> str:
    """The traits that pass the test; the ranking alone declares nothing."""
    traits, top = result.traits, quoted(result.traits.index[:1])
    if not (tested := int(traits["p"].notna().sum())):
        return f"The model leans most on {top}, but too few annotators overlap to test any trait."
    if not (passing := result.passing):
        return (
            f"None of the {count(tested, 'trait')} tested clearly goes with how annotators label. "
            f"The model leans most on {top}, which may be chance."
        )
    verb = "goes" if len(passing) == 1 else "go"
    sentence = (
        f"Of {count(tested, 'trait')} tested, {quoted(passing)} {verb} with how annotators label."
    )
    if passing[0] == traits.index[0]:
        return f"{sentence} The model leans most on {top}."
    return f"{sentence} The model leans most on {top}, but that {shortfall(traits['p'].iloc[0])}."


def shortfall(p: float) -> str:
    """Why a trait isn't declared important."""
    return "couldn't be tested" if pd.isna(p) else "doesn't pass the test"


def push_finding(values: pd.DataFrame, trait: str, dataset: Dataset) -> str:
    """Which way the model has a trait push, and whether the labels themselves bear that out."""
    values = values[values["annotators"] >= MIN_GROUP].drop(MISSING, errors="ignore")
    if len(values) < 2:
        return f"Too few annotators share values of {quoted([trait])} to say which way it pushes."
    high, low = values["push"].idxmax(), values["push"].idxmin()
    push, scale = values.at[high, "push"] - values.at[low, "push"], dataset.scale
    observed, shared = label_gap(dataset, trait, high, low, values["toward"].iloc[0])
    if push < 0.005:
        return f"In the model, {quoted([trait])} hardly pushes either way, on average."

    def points(gap: float) -> str:
        return (
            f"{abs(gap):.2f} points" if scale.kind == "ordinal" else f"{abs(gap) * 100:.1f} points"
        )

    toward = quoted(values["toward"].iloc[:1])
    change = f"a chance of {toward} that is {points(push)} higher"
    if scale.kind == "ordinal":
        change = f"a label {points(push)} nearer {toward}"
    both = f"the {count(shared, 'item')} that both groups labelled"
    check = " They labelled no item in common, so the labels can't bear that out."
    if observed >= 0:
        check = f" On {both}, the actual gap is {points(observed)}."
    elif observed < 0:
        check = f" But on {both}, they differ the other way, by {points(observed)}."
    return (
        f"Other traits being equal, the model predicts {change} where {quoted([trait])} is "
        f"{quoted([high])} than where it is {quoted([low])}.{check}"
    )


def recruiting_finding(groups: pd.DataFrame) -> str:
    """The groups to recruit from."""
    thin = groups[groups["recruit"] > 0].sort_values("recruit", ascending=False)
    if thin.empty:
        return "Along these traits, no group that is in the pool is too thin."
    wanted = (
        f"{row.recruit} more where {quoted(row.Index[:1])} is {quoted(row.Index[1:])} "
        f"(now {row.annotators})"
        for row in thin.itertuples()
    )
    return f"The pool is thin in {count(len(thin), 'group')}. Recruit {listing(wanted, most=4)}."
