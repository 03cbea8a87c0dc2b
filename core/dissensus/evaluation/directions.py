"""Which way a trait pushes: the two groups that a model sets furthest apart, and their labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.traits import MISSING
from dissensus.evaluation.rationales import Rationales

FLAT = 0.005  # a smaller push rounds to nothing


@dataclass(frozen=True)
class Direction:
    """The model expects a trait's group `high` to go further `toward` a label than `low`.

    Attributes:
        passes: whether the trait passes the permutation test.
        in_points: whether gaps are in points of an ordinal scale, rather than shares of labels.
        push: the gap that the model expects, other traits being equal.
        gaps: the actual gap on each item that both groups labelled, the best example first.
        rates: each group's mean on those items.
        reach: the largest gap either way in the 95% interval, with the annotators as the sample.
        members: the annotators in the two groups.
        rests_on: the annotators who are behind both the push and the actual gap.
    """

    trait: str
    high: str
    low: str
    toward: str
    passes: bool
    in_points: bool
    push: float
    gaps: pd.Series
    rates: tuple[float, float]
    reach: float
    members: list[str]
    rests_on: list[str]

    @property
    def gap(self) -> float:
        """The mean actual gap; NaN if the groups share no item."""
        return float(self.gaps.mean())

    @property
    def is_flat(self) -> bool:
        """Whether the model hardly tells the groups apart, on average."""
        return self.push < FLAT


def directions(result: Rationales, dataset: Dataset) -> list[Direction]:
    """One for each trait that has two large groups: those that pass first, then by importance."""
    traits = result.traits.sort_values("passes", ascending=False, kind="stable").index
    return [found for trait in traits if (found := direction_of(result, dataset, trait))]


def direction_of(result: Rationales, dataset: Dataset, trait: str) -> Direction | None:
    """None unless two groups have five annotators each. Those without a value are no group."""
    values = result.by_value(dataset, trait)
    values = values[values["annotators"] >= MIN_GROUP].drop(MISSING, errors="ignore")
    if len(values) < 2:
        return None
    pushes, toward = values["push"].sort_values(kind="stable"), values["toward"].iloc[0]
    high, low, groups = pushes.index[-1], pushes.index[0], dataset.groups(trait)
    first, second = shared_labels(dataset, trait, high, low, toward)
    own, other = (rows.groupby("item")["value"].agg(["mean", "size"]) for rows in (first, second))
    gaps = own["mean"] - other["mean"]
    surest = gaps / np.sqrt(1 / own["size"] + 1 / other["size"])
    labels, behind = dataset.annotations, set(result.annotators)
    if len(gaps):
        behind &= set(labels["annotator"][labels["item"].isin(gaps.index)])
    return Direction(
        trait,
        high,
        low,
        toward,
        passes=trait in result.passing,
        in_points=dataset.scale.kind == "ordinal",
        push=float(pushes.iloc[-1] - pushes.iloc[0]),
        gaps=gaps.loc[surest.sort_values(ascending=False, kind="stable").index],
        rates=(float(own["mean"].mean()), float(other["mean"].mean())),
        reach=abs(float(gaps.mean())) + _margin(first, second),
        members=list(groups.index[groups.isin([high, low])]),
        rests_on=sorted(behind),
    )


def shared_labels(
    dataset: Dataset, trait: str, one: str, other: str, toward: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each group's labels on the items that both labelled, with a `value` that rises `toward`."""
    scale, codes = dataset.scale, dataset.codes
    values = np.array(scale.labels) == toward if scale.kind == "nominal" else scale.values
    rows = dataset.annotations[["item", "annotator", "label"]].astype("str")
    rows = rows.assign(value=values[codes.label].astype(float))
    group = dataset.groups(trait).array[codes.annotator]
    first, second = rows[group == one], rows[group == other]
    both = pd.Index(first["item"].unique()).intersection(pd.Index(second["item"].unique()))
    return first[first["item"].isin(both)], second[second["item"].isin(both)]


def _margin(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """Half a 95% interval of the gap, from how far each annotator lies from the other group."""
    if min(rows["annotator"].nunique() for rows in (first, second)) < 2:
        return np.nan
    leanings = []
    for own, other in ((first, second), (second, first)):
        theirs = own["item"].map(other.groupby("item")["value"].mean())
        leanings.append((own["value"] - theirs).groupby(own["annotator"]).mean())
    fewest = min(map(len, leanings))
    error = np.sqrt(sum(each.sem() ** 2 for each in leanings))
    return float(error * scipy.special.stdtrit(fewest - 1, 0.975))
