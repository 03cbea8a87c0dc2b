"""The agreement coefficients that papers report beside alpha, and agreement label by label.

Percent agreement and the kappas follow Gwet (2014), whose formulas allow missing labels. On an
ordinal scale they give a near miss partial credit, by quadratic weights. The intraclass
correlations (ICCs) follow McGraw & Wong (1996).
"""

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtri, stdtrit

from dissensus.agreement.alpha import Alpha, coincidences
from dissensus.agreement.majority import label_bands
from dissensus.data import Dataset, Scale
from dissensus.data.result import Result

RARE = 0.15  # of the labels
FAR_APART = 0.2  # between Fleiss' kappa and Gwet's coefficient


class Estimate(NamedTuple):
    """A coefficient with its 95% interval, and the agreement that it puts down to chance."""

    value: float = nan
    low: float = nan
    high: float = nan
    standard_error: float = nan
    chance: float = nan


@dataclass(frozen=True)
class Coefficients(Result):
    """How much annotators agree, by every usual measure.

    Attributes:
        table: each coefficient's `value`, its 95% interval from `low` to `high`, its
            `standard_error`, and the agreement that it puts down to `chance`. The rows are
            `percent_agreement`, `krippendorff_alpha`, `fleiss_kappa`, `gwet_ac` and
            `brennan_prediger`; `cohen_kappa` for two annotators; `icc_1_1` and `icc_1_k` unless the
            scale is nominal; and `icc_a_1`, `icc_c_1`, `icc_a_k` and `icc_c_k` if everyone also
            labelled every item.
        labels: for each label, its `share` of all labels; its `agreement`, the chance that a second
            annotator gives it too, from `low` to `high`; and that corrected for chance, as `kappa`.
            On a long scale, a label is a fifth of the scale.
        confusions: for each pair of labels, `first` and `second`, its `share` of the disagreements,
            and the share that it would have `by_chance`. The commonest comes first.
        suited: the row of the table that suits how the labels were collected.
        scale: that of the labels.
        per_item: the fewest and the most labels on an item.
    """

    table: pd.DataFrame
    labels: pd.DataFrame
    confusions: pd.DataFrame
    suited: str
    scale: Scale
    per_item: tuple[int, int]

    @property
    def raw_agreement(self) -> float:
        """How often a label is seconded. Percent agreement differs by weighing items equally."""
        return float(self.labels["share"] @ self.labels["agreement"])

    @property
    def rare_label(self) -> str | None:
        """The label whose rarity drives kappa and AC1 far apart, if one does."""
        values, rarest = self.table["value"], self.labels["share"].idxmin()
        apart = values["gwet_ac"] - values["fleiss_kappa"] >= FAR_APART
        rare = len(self.labels) == 2 and self.labels.at[rarest, "share"] < RARE
        return str(rarest) if apart and rare else None


def measure_coefficients(dataset: Dataset, alpha: Alpha) -> Coefficients:
    """Every coefficient that applies to a dataset in which some item has two labels."""
    votes, scale = dataset.votes(), dataset.scale
    votes = votes[votes.any(axis=1)]
    counts, sizes = votes.to_numpy(float), votes.sum(axis=1)
    people = 0 if dataset.anonymous else len(dataset.annotators)
    percent, kappas = _percent_and_kappas(counts, 1 - scale.distances())
    rows = {
        "percent_agreement": percent,
        "krippendorff_alpha": Estimate(alpha.value, alpha.low, alpha.high),
        **kappas,
    }
    if people == 2:
        rows["cohen_kappa"] = _cohen(dataset)
    if scale.kind != "nominal":
        rows |= _one_way_iccs(counts, scale.values)
        if (sizes == people).all():
            rows |= _two_way_iccs(scale.values[dataset.codes.label].reshape(-1, people))
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="coefficient"))
    if alpha.undefined:
        table.loc[table.index != "percent_agreement"] = nan
    bands = votes[sizes > 1].T.groupby(label_bands(scale), sort=False).sum().T
    bands = bands.loc[:, bands.any()]
    per_item = int(sizes.min()), int(sizes.max())
    suited = _suited(table.index, scale, per_item)
    return Coefficients(table, _by_label(bands), _confusions(bands), suited, scale, per_item)


def _suited(present: pd.Index, scale: Scale, per_item: tuple[int, int]) -> str:
    if scale.is_long:
        return "icc_a_1" if "icc_a_1" in present else "icc_1_1"
    if "cohen_kappa" in present:
        return "cohen_kappa"
    if scale.kind != "ordinal" and per_item[0] == per_item[1]:
        return "fleiss_kappa"
    return "krippendorff_alpha"


def _percent_and_kappas(
    votes: np.ndarray, weights: np.ndarray
) -> tuple[Estimate, dict[str, Estimate]]:
    """The three kappas differ only in how much agreement they put down to chance."""
    size, options = votes.sum(axis=1), len(weights)
    paired = size > 1
    agreeing = (votes * (votes @ weights - 1)).sum(axis=1) / np.maximum(size * (size - 1), 1)
    shares = votes / size[:, None]
    overall = shares.mean(axis=0)
    gwet_weight = weights.sum() / max(options * (options - 1), 1)
    chances = {  # each item's part in it
        "fleiss_kappa": shares @ weights @ overall,
        "gwet_ac": gwet_weight * shares @ (1 - overall),
        "brennan_prediger": np.full(len(votes), weights.mean()),
    }
    percent = _mean_of(agreeing[paired], lowest=0)
    return percent, {name: _kappa(agreeing, paired, each) for name, each in chances.items()}


def _kappa(agreeing: np.ndarray, paired: np.ndarray, chances: np.ndarray) -> Estimate:
    """Agreement beyond chance. Its error comes from each item's influence on it."""
    chance = chances.mean()
    if chance > 1 - 1e-12:
        return Estimate()
    beyond = np.where(paired, agreeing - chance, 0) / paired.mean() / (1 - chance)
    influence = beyond - 2 * (1 - beyond.mean()) * (chances - chance) / (1 - chance)
    return _mean_of(influence)._replace(chance=chance)


def _mean_of(values: np.ndarray, lowest: float = -1) -> Estimate:
    mean, error = values.mean(), pd.Series(values).sem()
    margin = stdtrit(len(values) - 1, 0.975) * error
    return Estimate(mean, max(mean - margin, min(lowest, mean)), min(mean + margin, 1), error)


def _cohen(dataset: Dataset) -> Estimate:
    """Of two annotators, on the items that both labelled. Chance follows each one's own rates."""
    item, _, label = dataset.codes
    first, second = label[np.bincount(item)[item] == 2].reshape(-1, 2).T
    weights = 1 - dataset.scale.distances()
    rates = [np.bincount(each, minlength=len(weights)) / len(each) for each in (first, second)]
    chances = ((weights @ rates[1])[first] + (weights @ rates[0])[second]) / 2
    return _kappa(weights[first, second], np.full(len(first), True), chances)


def _one_way_iccs(votes: np.ndarray, values: np.ndarray) -> dict[str, Estimate]:
    """For items with different annotators. Unequal numbers of them count as one typical number."""
    votes = votes[votes.sum(axis=1) > 1]
    size, items, total = votes.sum(axis=1), len(votes), votes.sum()
    if items < 2:
        return {"icc_1_1": Estimate(), "icc_1_k": Estimate()}
    means = votes @ values / size
    between = size @ (means - size @ means / total) ** 2 / (items - 1)
    within = (votes * (values - means[:, None]) ** 2).sum() / (total - items)
    typical = (total - size @ size / total) / (items - 1)
    single = _icc_from_f(between, within, items - 1, total - items, typical)
    return {"icc_1_1": single, "icc_1_k": _of_the_mean(single, typical)}


def _two_way_iccs(ratings: np.ndarray) -> dict[str, Estimate]:
    """For items × annotators with no gap. Only consistency forgives someone's being stricter."""
    n, k = ratings.shape
    if n < 2:
        return {}
    items, people = k * ratings.mean(axis=1).var(ddof=1), n * ratings.mean(axis=0).var(ddof=1)
    centred = ratings - ratings.mean(axis=0)
    error = ((centred - centred.mean(axis=1, keepdims=True)) ** 2).sum() / ((n - 1) * (k - 1))
    consistency = _icc_from_f(items, error, n - 1, (n - 1) * (k - 1), k)
    with np.errstate(all="ignore"):  # NaN where nothing varies
        icc = (items - error) / (items + (k - 1) * error + k * (people - error) / n)
        a, b = k * icc * people, (n * (1 + (k - 1) * icc) - k * icc) * error
        freedom = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))  # Satterthwaite's
        f = fdtri(n - 1, freedom, np.array([0.975, 0.025]))
        rest = k * people + (k * n - k - n) * error
        absolute = Estimate(icc, *(n * (items - f * error) / (f * rest + n * items)))
    return {
        "icc_a_1": absolute,
        "icc_c_1": consistency,
        "icc_a_k": _of_the_mean(absolute, k),
        "icc_c_k": _of_the_mean(consistency, k),
    }


def _icc_from_f(between: float, error: float, df1: float, df2: float, raters: float) -> Estimate:
    """One rating's reliability from two mean squares, with the interval of their F ratio."""
    if between + error < 1e-12:
        return Estimate()
    errors = error * np.array([1, fdtri(df1, df2, 0.975), fdtri(df1, df2, 0.025)])
    return Estimate(*((between - errors) / (between + (raters - 1) * errors)))


def _of_the_mean(single: Estimate, raters: float) -> Estimate:
    return Estimate(*spearman_brown(np.array(single[:3]), raters))


def spearman_brown(single: np.ndarray, raters: float | np.ndarray) -> np.ndarray:
    """The reliability of the mean of so many ratings, from that of one. NaN where it has none."""
    divisor = 1 + (raters - 1) * single
    return raters * single / np.where(divisor > 1e-12, divisor, nan)


def _by_label(votes: pd.DataFrame) -> pd.DataFrame:
    """Specific agreement: of the times that one annotator gave a label, how often another did."""
    seconded = votes.mul(votes - 1).div(votes.sum(axis=1) - 1, axis=0)
    uses = votes.sum()
    share, agreement = uses / uses.sum(), seconded.sum() / uses
    error = (seconded - agreement * votes).std() * len(votes) ** 0.5 / uses
    margin = stdtrit(len(votes) - 1, 0.975) * error
    table = {
        "share": share,
        "agreement": agreement,
        "low": (agreement - margin).clip(lower=0),
        "high": (agreement + margin).clip(upper=1),
        "kappa": (agreement - share) / (1 - share),
    }
    return pd.DataFrame(table).rename_axis("label")


def _confusions(votes: pd.DataFrame) -> pd.DataFrame:
    pairs = coincidences(votes.to_numpy(float))
    first, second = np.triu_indices(len(pairs), 1)
    uses = pairs.sum(axis=0)
    met, expected = pd.Series(pairs[first, second]), pd.Series(uses[first] * uses[second])
    table = pd.DataFrame({"first": votes.columns[first], "second": votes.columns[second]})
    table = table.assign(share=met / met.sum(), by_chance=expected / expected.sum())
    return table[met > 0].sort_values("share", ascending=False, kind="stable", ignore_index=True)
