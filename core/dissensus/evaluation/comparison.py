"""Runs and baselines against each other, on the same held-out items."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, reduce
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes, texts_of
from dissensus.agreement.majority import differ
from dissensus.data import DissensusError, Scale
from dissensus.data.result import Result
from dissensus.data.wording import quoted
from dissensus.evaluation import metrics
from dissensus.evaluation.held_out import HeldOut, merged
from dissensus.models.baselines import MAJORITY, PRIOR
from dissensus.models.settings import Settings

ERROR = "individual_error"


@dataclass(frozen=True)
class ScoredFits:
    """The fits of a run or of a baseline, each scored once and only when asked."""

    fits: Sequence[HeldOut]

    @cached_property
    def items(self) -> pd.Index:
        """The items that any fit was tested on."""
        return reduce(pd.Index.union, (fit.dataset.items.index for fit in self.fits))

    @cached_property
    def by_fit(self) -> pd.DataFrame:
        """A row of `Scores` for each fit."""
        return pd.DataFrame([metrics.score(fit) for fit in self.fits])

    @property
    def scores(self) -> metrics.Scores:
        """The mean over the fits that define each score."""
        table, items = self.by_fit, len(self.items)
        labels = round(items * table["annotations"].sum() / table["items"].sum())
        return metrics.Scores(**table.mean().to_dict() | {"items": items, "annotations": labels})

    @cached_property
    def resampled(self) -> pd.DataFrame:
        """The mean headline scores on resampled items.

        Whatever is tested on the same items gets the same resamples, which pairs them.
        """
        places = self.items.get_indexer
        scorers = [
            (metrics.weighted_scorer(fit), places(fit.dataset.items.index)) for fit in self.fits
        ]
        parts = []
        for times in metrics.resamples(len(self.items)):
            each = pd.concat([scorer(times[:, own]) for scorer, own in scorers])
            parts.append(each.groupby(level=0).mean())
        return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True)
class Comparison(Result):
    """Runs beside the baselines, on the same held-out items.

    Attributes:
        scores, sd: a row for each run and baseline: the mean and SD of its fits' `Scores`.
        differences: for each `run`, what it is set `against`, and each `metric`: the `difference`,
            its 95% interval from `low` to `high`, and the `verdict` "better", "worse" or "noise".
        baselines: the rows that are baselines, runs of the majority model among them.
        items, fits: how many items were held out, and how many times each run was trained.
        scale: the labels.
        anonymous: whether the held-out votes are, which leaves no individual scores.
        judges: the rows that are outside judges.
    """

    scores: pd.DataFrame
    sd: pd.DataFrame
    differences: pd.DataFrame
    baselines: list[str]
    items: int
    fits: int
    scale: Scale
    anonymous: bool = False
    judges: Sequence[str] = ()

    @property
    def main_metric(self) -> str:
        """The score that a finding opens with: if possible, one of the default predictions."""
        if self.scores["annotations"].any() and not self.anonymous:
            return ERROR
        return "soft_distance" if self.anonymous or self.scale.is_long else "majority_f1"

    @property
    def headline(self) -> list[str]:
        """The `HEADLINE` scores that apply to this kind of data."""
        return [
            name
            for name in metrics.HEADLINE
            if not (self.anonymous and name.startswith("individual"))
            and not (self.scale.is_long and name.endswith("f1"))
        ]

    @property
    def default_scores(self) -> list[str]:
        """The `headline` scores that are defined, and are of the default predictions."""
        return [name for name in self._defined_scores if not name.endswith("f1")]

    @property
    def f1_scores(self) -> list[str]:
        """Those that are of other predictions, made at the thresholds chosen for F1."""
        return [name for name in self._defined_scores if name.endswith("f1")]

    @property
    def _defined_scores(self) -> list[str]:
        return list(self.scores[self.headline].dropna(axis=1, how="all"))


def compare(scored: Mapping[str, ScoredFits], baselines: Sequence[str], scale: Scale) -> Comparison:
    """Set each run and baseline against every other, by a paired bootstrap over the items."""
    means = {name: asdict(each.scores) for name, each in scored.items()}
    scores = pd.DataFrame.from_dict(means, orient="index").rename_axis("run")
    sd = pd.DataFrame([each.by_fit.std() for each in scored.values()], scores.index)
    rows = []
    for name, other in permutations(scored, 2):
        with warnings.catch_warnings(action="ignore"):  # a score may be undefined throughout
            bounds = (scored[name].resampled - scored[other].resampled).quantile([0.025, 0.975])
        for metric, about in metrics.HEADLINE.items():
            difference, (low, high) = means[name][metric] - means[other][metric], bounds[metric]
            if not np.isnan([difference, low]).any():
                direction = "better" if (low > 0) == about.higher_is_better else "worse"
                verdict = "noise" if low <= 0 <= high else direction
                rows.append((name, other, metric, difference, low, high, verdict))
    columns = ["run", "against", "metric", "difference", "low", "high", "verdict"]
    differences, first = pd.DataFrame(rows, columns=columns), next(iter(scored.values()))
    items, fits, anonymous = len(first.items), len(first.fits), first.fits[0].dataset.anonymous
    return Comparison(scores, sd, differences, list(baselines), items, fits, scale, anonymous)


def best_of(comparison: Comparison, metric: str, *, baseline: bool) -> str | None:
    """The best of the baselines, or of the others; None if none has this score."""
    values = comparison.scores[metric].dropna()
    values = values[values.index.isin(comparison.baselines) == baseline]
    if values.empty:
        return None
    return str(values.idxmax() if metrics.HEADLINE[metric].higher_is_better else values.idxmin())


class ScoredRun(NamedTuple):
    """A run's model, its majority baseline and its annotator-prior baseline."""

    model: ScoredFits
    majority: ScoredFits
    prior: ScoredFits


@dataclass(frozen=True)
class Results:
    """What the model, the majority baseline and the annotator-prior baseline predict.

    Attributes:
        model, majority, prior: the held-out predictions of each fit. An outside judge has no
            majority baseline.
        folds: how many fits make one repeat. On the run's own data they share no item.
    """

    model: list[HeldOut]
    majority: list[HeldOut]
    prior: list[HeldOut]
    folds: int
    settings: Settings

    @cached_property
    def held_out(self) -> HeldOut:
        """The model's predictions in the first repeat, from every fold of it."""
        return _each_item_once(self.model[: self.folds])

    @cached_property
    def repeats(self) -> list[HeldOut]:
        """The same for every repeat."""
        later = range(self.folds, len(self.model), self.folds)
        return [self.held_out, *(_each_item_once(self.model[n : n + self.folds]) for n in later)]

    @cached_property
    def baseline(self) -> HeldOut | None:
        """The majority baseline's predictions for the same items, if there is one."""
        return _each_item_once(self.majority[: self.folds]) if self.majority else None

    def only_items(self, items: pd.Index) -> "Results":
        """The same on fewer items."""
        model, majority, prior = (
            [fit.only_items(items) for fit in fits]
            for fits in (self.model, self.majority, self.prior)
        )
        return replace(self, model=model, majority=majority, prior=prior)

    @property
    def scores(self) -> metrics.Scores:
        """The model's scores, as the mean over the fits."""
        return self.scored.model.scores

    @cached_property
    def scored(self) -> ScoredRun:
        """The model, the majority baseline and the annotator prior."""
        return ScoredRun(ScoredFits(self.model), ScoredFits(self.majority), ScoredFits(self.prior))


def _each_item_once(folds: Sequence[HeldOut]) -> HeldOut:
    """On another dataset, several folds may be tested on an item. The first of them counts."""
    parts, taken = [folds[0]], folds[0].dataset.items.index
    for fold in folds[1:]:
        items = fold.dataset.items.index
        if len(new := items.difference(taken)):
            parts.append(fold.only_items(new))
        taken = taken.union(items)
    return merged(parts)


def strongest_baseline(runs: Mapping[str, Results]) -> Results:
    """Of runs tested on the same items, the one whose majority baseline stands for them all.

    Each run trains its own. The one with the least error is the hardest to beat, and doesn't depend
    on the order of the runs.
    """
    runs = {name: results for name, results in runs.items() if results.majority} or runs
    if len(runs) == 1 or not next(iter(runs.values())).majority:
        return next(iter(runs.values()))

    def weakness(name: str) -> list[float]:
        scores = runs[name].scored.majority.scores
        each = [scores.individual_error, scores.soft_distance, -scores.majority_f1]
        return list(np.nan_to_num(each))

    return runs[min(sorted(runs), key=weakness)]


def on_common_items(runs: Mapping[str, Results]) -> dict[str, Results]:
    """Outside judges answer their own choice of items. Keep those that every run has."""
    if not any(results.held_out.judge for results in runs.values()):
        return dict(runs)
    tested = [results.scored.model.items for results in runs.values()]
    common = reduce(pd.Index.intersection, tested)
    if all(len(items) == len(common) for items in tested):
        return dict(runs)
    shared = {name: results.only_items(common) for name, results in runs.items()}
    if any(fit.dataset.items.empty for results in shared.values() for fit in results.model):
        raise DissensusError(f"{quoted(runs)} have too few test posts in common to be compared.")
    return shared


def compare_results(runs: Mapping[str, Results]) -> Comparison:
    """Runs on the items that they share, beside one majority baseline and the prior."""
    runs = on_common_items(runs)
    shared = strongest_baseline(runs)
    _, majority, prior = shared.scored
    scored = {name: results.scored.model for name, results in runs.items()}
    baselines = {MAJORITY: majority, PRIOR: prior} if shared.majority else {PRIOR: prior}
    majority_runs = [name for name in runs if runs[name].settings.model == "majority"]
    result = compare(
        scored | baselines, [*majority_runs, *baselines], shared.held_out.dataset.scale
    )
    return replace(result, judges=[name for name in runs if runs[name].held_out.judge])


def differing_items(first: HeldOut, second: HeldOut) -> pd.DataFrame:
    """The items whose predicted majority differs, those with the widest gap first.

    Columns: the texts, the `first` and `second` predictions, the actual `majority` and `votes`,
    and the `gap` between the two expected splits of the votes.
    """
    dataset, ours, theirs = first.dataset, first.prediction.pool, second.prediction.pool
    if not dataset.items.index.equals(second.dataset.items.index):
        raise DissensusError("These runs were tested on different items.")
    labels = np.array([*dataset.scale.labels, None])  # no majority is -1
    table = texts_of(dataset).assign(
        first=labels[ours.label],
        second=labels[theirs.label],
        majority=labels[first.majority],
        votes=describe_votes(dataset.votes(), dataset.scale),
        gap=metrics.soft_distances(ours.shares, theirs.shares, dataset.scale),
    )
    differing = differ(ours.label, theirs.label, dataset.scale)
    return table[differing].sort_values("gap", ascending=False, kind="stable")
