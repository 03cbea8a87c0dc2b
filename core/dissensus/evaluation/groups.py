"""Whom a model serves worst: its scores for each annotator and each group."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.significance import MIN_GROUP, corrected
from dissensus.data import Dataset, DissensusError
from dissensus.data.traits import MISSING, with_missing
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.metrics import label_errors
from dissensus.models.thresholds import f1_scores

FEWEST_LABELS = 10
AT_F1_THRESHOLDS = ["f1", "recall"]  # the other columns are of the default predictions


@dataclass(frozen=True)
class GroupPerformance:
    """How well each group of a trait is predicted.

    Attributes:
        groups: `annotators`, `labels`, the mean of its annotators' `error` with a 95% interval from
            `low` to `high`, that mean under the baseline, and `f1` and `recall` over its labels.
            Those two alone are at the thresholds chosen for F1.
        worst: the group with the most error, among those large enough to test.
        others: the mean error of the annotators in the other such groups.
        p: that the worst would stand out so far by chance, allowing for its having been picked and
            for every trait having been tried. NaN for groups found in these very labels.
        annotators: those who were scored.
    """

    trait: str
    groups: pd.DataFrame
    worst: str | None
    others: float
    p: float
    annotators: pd.Index


class GroupMeans(NamedTuple):
    """Some groups' means of a share, where more is worse.

    Attributes:
        groups: `annotators`, and their `mean` with a 95% interval from `low` to `high`.
        worst, others: as in `GroupPerformance`.
        p: that the worst would stand out so far by chance, allowing for its having been picked.
    """

    groups: pd.DataFrame
    worst: str | None
    others: float
    p: float


def annotator_scores(held_out: HeldOut, baseline: HeldOut | None) -> pd.DataFrame:
    """Each annotator's `labels`, `error`, `baseline_error`, `f1` and `recall`; the worst first."""
    dataset, who = held_out.dataset, held_out.answers.annotator
    dataset.require_annotators()
    if not len(who):
        raise DissensusError("These items have no annotators' labels to score.")
    errors = pd.DataFrame({"error": _errors(held_out)})
    errors["baseline_error"] = _errors(baseline) if baseline else np.nan
    by_annotator = errors.groupby(who)
    table = by_annotator.mean().join(_f1_by(held_out, who))
    table.insert(0, "labels", by_annotator.size())
    table = table.set_axis(dataset.annotators.index[table.index])
    return table.sort_values("error", ascending=False, kind="stable")


def performance_by_trait(
    held_out: HeldOut, baseline: HeldOut | None, dataset: Dataset
) -> dict[str, GroupPerformance]:
    """Whom a model serves worst, by each of a dataset's traits. All are corrected together."""
    people = annotator_scores(held_out, baseline)
    each = {trait: _by_group(held_out, people, dataset.groups(trait)) for trait in dataset.traits}
    tested = {trait: each[trait].p for trait in each if trait not in dataset.derived}
    p = corrected(pd.Series(tested, dtype=float))
    return {trait: replace(each[trait], p=p.get(trait, np.nan)) for trait in each}


def group_means(values: pd.Series, groups: pd.Series) -> GroupMeans:
    """Compare groups on a share that each annotator has, since one person's labels go together."""
    groups = with_missing(groups.reindex(values.index))
    by_group = values.groupby(groups.rename("group"), observed=True)
    size, mean = by_group.size(), by_group.mean()
    margin = (by_group.sem() * scipy.stats.t.ppf(0.975, size - 1)).where(size >= MIN_GROUP)
    ends = {"low": (mean - margin).clip(lower=0), "high": (mean + margin).clip(upper=1)}
    table = pd.DataFrame({"annotators": size, "mean": mean, **ends})
    tested = mean[(size >= MIN_GROUP) & (size.index != MISSING)]
    if len(tested) < 2:
        return GroupMeans(table, None, np.nan, np.nan)
    worst = tested.idxmax()
    own, others = values[groups == worst], values[groups.isin(tested.index.drop(worst))]
    summary = [figure for each in (own, others) for figure in (each.mean(), each.std(), len(each))]
    p = scipy.stats.ttest_ind_from_stats(*summary, equal_var=False, alternative="greater").pvalue
    return GroupMeans(table, str(worst), others.mean(), float(np.minimum(1, p * len(tested))))


def _by_group(held_out: HeldOut, people: pd.DataFrame, groups: pd.Series) -> GroupPerformance:
    table, worst, others, p = group_means(people["error"], groups)
    groups = with_missing(groups.reindex(held_out.dataset.annotators.index))
    by_group = people.assign(group=groups).groupby("group", observed=True)
    table = table.rename(columns={"mean": "error"})
    table.insert(1, "labels", by_group["labels"].sum())
    table["baseline_error"] = by_group["baseline_error"].mean()
    f1 = _f1_by(held_out, groups.cat.codes.to_numpy()[held_out.answers.annotator])
    table[list(f1)] = f1.to_numpy()
    return GroupPerformance(str(groups.name), table, worst, others, p, people.index)


def _errors(held_out: HeldOut) -> np.ndarray:
    return label_errors(held_out.answers.actual, held_out.answers.predicted, held_out.dataset.scale)


def _f1_by(held_out: HeldOut, keys: np.ndarray) -> pd.DataFrame:
    answers, scale = held_out.answers, held_out.dataset.scale
    scores = {
        key: f1_scores(answers.actual[rows], answers.predicted_for_f1[rows], scale)
        for key, rows in pd.Series(keys).groupby(keys).indices.items()
    }
    return pd.DataFrame(scores.values(), index=list(scores))[AT_F1_THRESHOLDS].sort_index()
