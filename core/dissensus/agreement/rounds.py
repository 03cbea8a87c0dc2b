"""Two rounds, conditions or versions side by side: agreement, majorities, and who drifted."""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from dissensus.agreement.alpha import alpha_of, coincidences, level_of, resampled_alphas
from dissensus.agreement.majority import differ, majority_changes
from dissensus.agreement.matrix import MOST_SCORE_DIMENSIONS, LabelMatrix
from dissensus.agreement.significance import LEVEL, corrected
from dissensus.data import PAIR, Dataset, DissensusError, Scale, Selection
from dissensus.data.result import Result
from dissensus.data.view import values_in_order
from dissensus.data.wording import quoted

FEWEST_ITEMS = 10  # for an interval, and for an annotator's drift
ALL, SHARED = "all items", "shared items"
DRIFT_COLUMNS = ["repeated", "changed", "basis", "label", "drift", "low", "high", "p"]


@dataclass(frozen=True)
class Rounds(Result):
    """How the second of two sets of labels differs from the first.

    Attributes:
        names: what the two are called.
        sizes: for each of them, its `items`, `annotators` and `labels`.
        agreement: on "all items", and on the "shared items" that have two labels in both: the
            number of `items`, alpha in the `first` and the `second`, and its `change`, with a 95%
            interval from `low` to `high`.
        shared: how many items have a label in both.
        changes: those whose majority differs, with its `before`, `after` and `change`.
        annotators: for everyone in both: the items that they `repeated`, and on how many their
            label `changed`; their `drift` towards a `label`, as a share of their labels or of an
            ordinal scale's length, from `low` to `high`; and its `p`, corrected over everyone. Its
            `basis` is their "own labels" of the same items, or their distance from the
            "others" in each round.
        scale: that of the labels.
    """

    names: tuple[str, str]
    sizes: pd.DataFrame
    agreement: pd.DataFrame
    shared: int
    changes: pd.DataFrame
    annotators: pd.DataFrame
    scale: Scale

    @property
    def drifted(self) -> pd.DataFrame:
        """The `annotators` whose drift is beyond chance."""
        return self.annotators[self.annotators["p"] <= LEVEL]


def compare_rounds(
    first: Dataset,
    second: Dataset | None = None,
    *,
    by: str | None = None,
    names: tuple[str, str] | None = None,
    seed: int = 0,
) -> Rounds:
    """Compare two rounds, conditions or versions of one task.

    Args:
        first, second: the earlier labels and the later. Without `second`, `first` holds both.
        by: in that case, the column that tells them apart; by default its round or condition.
        names: what to call the two. With `by`, the two values to compare; by default the last two.
        seed: for the resampling.

    Example:
        >>> later = Selection(exclude="sim-01").apply(demo)
        >>> compare_rounds(demo, later).sizes["annotators"].tolist()
        [60, 59]
    """
    if second is None:
        first, second, names = _two_rounds(first, by, names)
    first, second = _on_one_scale(first, second)
    names = names or ("the first", "the second")
    sizes = [
        (len(each.items), nan if each.anonymous else len(each.annotators), len(each.annotations))
        for each in (first, second)
    ]
    shared = first.items.index.intersection(second.items.index)
    changes = majority_changes(first, second)
    return Rounds(
        names=names,
        sizes=pd.DataFrame(sizes, pd.Index(names, name="round"), ["items", "annotators", "labels"]),
        agreement=_agreement(first, second, np.random.default_rng(seed)),
        shared=len(shared),
        changes=changes[changes.index.isin(shared)],
        annotators=_drifts(first, second),
        scale=first.scale,
    )


def _two_rounds(
    dataset: Dataset, by: str | None, values: tuple[str, ...] | None
) -> tuple[Dataset, Dataset, tuple[str, str]]:
    if not (by := by or dataset.condition):
        raise DissensusError(
            "No column of this dataset is named like a round. Name the one that tells the two "
            "apart (--by), or compare two versions."
        )
    values = values or tuple(values_in_order(dataset, by)[-2:])
    if len(values) != 2 or values[0] == values[1]:
        raise DissensusError(f'It takes two different values of "{by}", not {quoted(values)}.')
    first, second = (Selection(where={by: [value]}).apply(dataset) for value in values)
    return first, second, (f"{by} {values[0]}", f"{by} {values[1]}")


def _on_one_scale(first: Dataset, second: Dataset) -> tuple[Dataset, Dataset]:
    """A later version may have gained a label, but no label may have changed its meaning."""
    if first.annotations.empty or second.annotations.empty:
        raise DissensusError("Comparing rounds takes annotators' own labels on both sides.")
    if first.scale == second.scale:
        return first, second
    narrow, wide = sorted([first.scale, second.scale], key=len)
    kept = [label for label in wide.labels if label in narrow.labels]
    if kept != list(narrow.labels) and (wide.kind != "nominal" or len(kept) < len(narrow)):
        raise DissensusError(
            f"The two have different scales ({first.scale.describe()}; {second.scale.describe()}). "
            "Import them with the same labels."
        )
    return first.replace(scale=wide, ties="drop"), second.replace(scale=wide, ties="drop")


def _agreement(first: Dataset, second: Dataset, rng: np.random.Generator) -> pd.DataFrame:
    items = first.items.index.union(second.items.index)
    votes = np.stack([each.votes().reindex(items, fill_value=0) for each in (first, second)], 1)
    paired = votes.sum(axis=2) > 1
    rows = {ALL: votes[paired.any(axis=1)], SHARED: votes[paired.all(axis=1)]}
    changes = {name: _change_in_alpha(part, first.scale, rng) for name, part in rows.items()}
    return pd.DataFrame.from_dict(changes, orient="index").rename_axis("on")


def _change_in_alpha(votes: np.ndarray, scale: Scale, rng: np.random.Generator) -> dict[str, float]:
    """A row of `Rounds.agreement`, from votes of shape items × 2 rounds × labels."""
    paired, level = (votes.sum(axis=2) > 1).sum(axis=0), level_of(scale)
    alphas = [alpha_of(coincidences(votes[:, side]), scale, level) for side in (0, 1)]
    first, second = np.where(paired > 1, alphas, nan)
    low = high = nan
    if paired.min() >= FEWEST_ITEMS:
        drawn = resampled_alphas(votes, scale, level, rng)
        low, high = (drawn[1] - drawn[0]).quantile([0.025, 0.975])
    figures = {"items": len(votes), "first": first, "second": second, "change": second - first}
    return figures | {"low": low, "high": high}


def _drifts(first: Dataset, second: Dataset) -> pd.DataFrame:
    """`Rounds.annotators`. Each person is tested in two ways, and the clearer result is kept.

    On repeated items they are compared with their own earlier labels, and on new items with the
    other annotators.
    """
    people = first.annotators.index.intersection(second.annotators.index)
    if first.anonymous or second.anonymous or people.empty:
        return pd.DataFrame(columns=DRIFT_COLUMNS, index=people[:0], dtype=float)
    scale, scores = first.scale, _scores(first, second)
    was, now = (_with_residuals(each, scores) for each in (first, second))
    both = was[["code"]].join(now[["code"]], how="inner", rsuffix="_now")
    changed = pd.Series(differ(both["code"], both["code_now"], scale), both.index)
    table = changed.groupby("annotator").agg(repeated="size", changed="sum")
    table = table.reindex(people, fill_value=0)
    steps = scores.iloc[both["code_now"]].set_axis(both.index) - scores.to_numpy()[both["code"]]
    own = _paired(steps)
    relative = _unpaired(was.drop(columns="code"), now.drop(both.index).drop(columns="code"))
    # A later version repeats the labels that it kept, which is no sign of holding steady.
    own = own if changed.any() else own.head(0)
    tests = pd.concat([own.assign(basis="own labels"), relative.assign(basis="others")])
    tests["p"] = (tests["p"] * tests.groupby(level=0)["p"].transform("size")).clip(upper=1)
    tests = tests.sort_values("p", kind="stable").groupby(level=0).head(1)
    table = table.join(tests.assign(p=corrected(tests["p"])))[DRIFT_COLUMNS]
    return table.sort_values("drift", key=abs, ascending=False, kind="stable")


def _scores(first: Dataset, second: Dataset) -> pd.DataFrame:
    """Labels × the ways in which one can drift: up the scale, or to each of the common labels."""
    scale = first.scale
    if scale.kind != "nominal":
        return pd.DataFrame({scale.labels[-1]: scale.positions}).rename_axis(columns="label")
    common = (first.label_shares() + second.label_shares()).nlargest(MOST_SCORE_DIMENSIONS).index
    return pd.DataFrame(np.eye(len(scale)), columns=pd.Index(scale.labels, name="label"))[common]


def _with_residuals(dataset: Dataset, scores: pd.DataFrame) -> pd.DataFrame:
    labels = LabelMatrix.of(dataset)
    residuals = labels.residuals(scores.to_numpy()[labels.label])
    residuals[labels.company() == 0] = nan
    rows = pd.MultiIndex.from_frame(dataset.annotations[PAIR])
    return pd.DataFrame(residuals, rows, scores.columns).assign(code=labels.label)


def _paired(steps: pd.DataFrame) -> pd.DataFrame:
    """Each annotator's mean change of label. The error assumes no drift, as in McNemar's test."""
    size = steps.groupby("annotator").count()
    error = (steps**2).groupby("annotator").sum() ** 0.5 / size
    return _clearest(steps.groupby("annotator").mean(), error, size)


def _unpaired(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """The change in each one's mean residual. Their variance counts as at least half the pool's."""
    was, now = before.groupby("annotator"), after.groupby("annotator")
    variance = pd.concat([before, after]).groupby("annotator").var().clip(before.var() / 2, axis=1)
    error = (variance * (1 / was.count() + 1 / now.count())) ** 0.5
    size = was.count().combine(now.count().reindex(was.count().index, fill_value=0), np.minimum)
    drift = now.mean() - was.mean()
    if len(drift.dropna()) > 2:  # one person's drift moves everyone else's residuals the other way
        drift -= drift.median()
    return _clearest(drift, error, size)


def _clearest(drift: pd.DataFrame, error: pd.DataFrame, size: pd.DataFrame) -> pd.DataFrame:
    """For each annotator with enough labels, the label that they drift on most surely."""
    tests = pd.DataFrame({"drift": drift.stack(), "error": error.stack(), "size": size.stack()})
    tests = tests[tests["size"] >= FEWEST_ITEMS]
    t, freedom = (tests["drift"] / tests["error"]).fillna(0), tests["size"] - 1
    margin = stdtrit(freedom, 0.975) * tests["error"]
    p = (2 * stdtr(freedom, -t.abs()) * len(drift.columns)).clip(upper=1)
    tests = tests.assign(low=tests["drift"] - margin, high=tests["drift"] + margin, p=p)
    tests = tests.sort_values(["p", "drift"], ascending=[True, False]).reset_index("label")
    return tests[~tests.index.duplicated()].drop(columns=["error", "size"])
