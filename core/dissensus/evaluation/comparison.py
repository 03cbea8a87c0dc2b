"""Runs and baselines against each other, on the same held-out items."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.metrics import HEADLINE, Scores, score, weighted_scorer
from dissensus.evaluation.resampling import resamples
from dissensus.scale import Scale
from dissensus.wording import count, number, quoted

ERROR = "individual_error"


@dataclass(frozen=True)
class Contender:
    """The fits of a run or of a baseline, each scored once and only when asked."""

    fits: Sequence[HeldOut]

    @cached_property
    def items(self) -> pd.Index:
        """Those that any fit was tested on."""
        return reduce(pd.Index.union, (fit.dataset.items.index for fit in self.fits))

    @cached_property
    def by_fit(self) -> pd.DataFrame:
        """A row of `Scores` for each."""
        return pd.DataFrame([score(fit) for fit in self.fits])

    @property
    def scores(self) -> Scores:
        """The mean over the fits that define each score."""
        table, items = self.by_fit, len(self.items)
        labels = round(items * table["annotations"].sum() / table["items"].sum())
        return Scores(**table.mean().to_dict() | {"items": items, "annotations": labels})

    @cached_property
    def resampled(self) -> pd.DataFrame:
        """The mean headline scores on resampled items.

        Whatever is tested on the same items gets the same resamples, which pairs them.
        """
        places = self.items.get_indexer
        scorers = [(weighted_scorer(fit), places(fit.dataset.items.index)) for fit in self.fits]
        parts = []
        for times in resamples(len(self.items)):
            each = pd.concat([scorer(times[:, own]) for scorer, own in scorers])
            parts.append(each.groupby(level=0).mean())
        return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True)
class Comparison:
    """Runs beside the baselines.

    Attributes:
        scores, sd: a row for each run and baseline: the mean over its fits, and their SD.
        differences: for each `run`, what it is set `against`, and each `metric`: the `difference`,
            its 95% interval from `low` to `high`, and the `verdict` "better", "worse" or "noise".
        baselines: the rows that are baselines, runs of the majority model among them.
    """

    scores: pd.DataFrame
    sd: pd.DataFrame
    differences: pd.DataFrame
    baselines: list[str]
    items: int
    fits: int
    scale: Scale

    @property
    def main_metric(self) -> str:
        """The score that a finding opens with."""
        if not self.scores["annotations"].any():
            return "majority_f1"
        return ERROR if self.scale.kind == "ordinal" else "individual_f1"


def compare(
    contenders: Mapping[str, Contender], baselines: Sequence[str], scale: Scale
) -> Comparison:
    """Every one against every other, by a paired bootstrap over the items."""
    means = {name: asdict(each.scores) for name, each in contenders.items()}
    scores = pd.DataFrame.from_dict(means, orient="index").rename_axis("run")
    sd = pd.DataFrame({name: each.by_fit.std() for name, each in contenders.items()}).T
    rows = []
    for name, ours in contenders.items():
        for other, theirs in contenders.items():
            if other == name:
                continue
            with warnings.catch_warnings(action="ignore"):  # a score may be undefined throughout
                bounds = (ours.resampled - theirs.resampled).quantile([0.025, 0.975])
            for metric, about in HEADLINE.items():
                difference, (low, high) = means[name][metric] - means[other][metric], bounds[metric]
                if not np.isnan([difference, low]).any():
                    better = (low > 0) == about.higher_is_better
                    verdict = "noise" if low <= 0 <= high else "better" if better else "worse"
                    rows.append((name, other, metric, difference, low, high, verdict))
    columns = ["run", "against", "metric", "difference", "low", "high", "verdict"]
    first = next(iter(contenders.values()))
    return Comparison(
        scores,
        sd.rename_axis("run"),
        pd.DataFrame(rows, columns=columns),
        list(baselines),
        len(first.items),
        len(first.fits),
        scale,
    )


def best_of(comparison: Comparison, metric: str, *, baseline: bool) -> str | None:
    """The best of the baselines, or of the others; None if none has this score."""
    values = comparison.scores[metric].dropna()
    values = values[values.index.isin(comparison.baselines) == baseline]
    if values.empty:
        return None
    return str(values.idxmax() if HEADLINE[metric].higher_is_better else values.idxmin())


def comparison_finding(comparison: Comparison, metric: str | None = None) -> str:
    """The best run beside the best baseline, and whether the difference is more than noise."""
    scores = comparison.scores
    metric = metric or comparison.main_metric
    title = HEADLINE[metric].title[0].lower() + HEADLINE[metric].title[1:]
    best, baseline = (best_of(comparison, metric, baseline=side) for side in (False, True))
    if not (first := best or baseline):
        return f"The held-out items vary too little to define the {title}."
    opening = (
        f"On {count(comparison.items, 'held-out item')}, the {title} of {quoted([first])} is "
        f"{number(scores.at[first, metric], 3)}"
    )
    gaps = comparison.differences.set_index(["run", "against", "metric"])
    if not best:
        return f"{opening}, the best of the baselines."
    if (best, baseline, metric) not in gaps.index:
        return f"{opening}. No baseline has this score."
    gap = gaps.loc[best, baseline, metric]
    on_error = gaps["verdict"].get((best, best_of(comparison, ERROR, baseline=True), ERROR))
    caveat = " Yet its error is clearly higher." * (metric != ERROR and on_error == "worse")
    verdict = "may be noise" if gap["verdict"] == "noise" else f"is {gap['verdict']} beyond noise"
    return (
        f"{opening}, against {number(scores.at[baseline, metric], 3)} for the best baseline, "
        f"{quoted([baseline])}. That {verdict}: the difference is {number(gap['low'], 3)} to "
        f"{number(gap['high'], 3)} (95% interval).{caveat}"
    )
