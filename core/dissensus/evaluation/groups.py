"""Whom a model serves worst: its scores for each annotator and each group."""

from dataclasses import dataclass, replace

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


def _by_group(held_out: HeldOut, people: pd.DataFrame, groups: pd.Series) -> GroupPerformance:
    """Annotators are the unit, since one person's labels go together."""
    groups = with_missing(groups.reindex(held_out.dataset.annotators.index))
    people, trait, scored = people.assign(group=groups), str(groups.name), people.index
    by_group = people.groupby("group", observed=True)
    size, error = by_group.size(), by_group["error"].mean()
    margin = (by_group["error"].sem() * scipy.stats.t.ppf(0.975, size - 1)).where(size >= MIN_GROUP)
    f1 = _f1_by(held_out, groups.cat.codes.to_numpy()[held_out.answers.annotator])
    table = by_group.agg(annotators=("error", "size"), labels=("labels", "sum")).assign(
        error=error,
        low=(error - margin).clip(lower=0),
        high=(error + margin).clip(upper=1),
        baseline_error=by_group["baseline_error"].mean(),
    )
    table[list(f1)] = f1.to_numpy()
    tested = error[(size >= MIN_GROUP) & (size.index != MISSING)]
    if len(tested) < 2:
        return GroupPerformance(trait, table, None, np.nan, np.nan, scored)
    worst, people = tested.idxmax(), people[people["group"].isin(tested.index)]
    own, others = (people["error"][(people["group"] == worst) == side] for side in (True, False))
    p = scipy.stats.ttest_ind(own, others, equal_var=False, alternative="greater").pvalue
    p = float(np.minimum(1, p * len(tested)))
    return GroupPerformance(trait, table, str(worst), others.mean(), p, scored)


def _errors(held_out: HeldOut) -> np.ndarray:
    return label_errors(held_out.answers.actual, held_out.answers.predicted, held_out.dataset.scale)


def _f1_by(held_out: HeldOut, keys: np.ndarray) -> pd.DataFrame:
    answers, scale = held_out.answers, held_out.dataset.scale
    scores = {
        key: f1_scores(answers.actual[rows], answers.predicted_for_f1[rows], scale)
        for key, rows in pd.Series(keys).groupby(keys).indices.items()
    }
    return pd.DataFrame(scores.values(), index=list(scores))[AT_F1_THRESHOLDS].sort_index()
