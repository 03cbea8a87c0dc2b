"""Ways to tell that a post is contested, set against how much annotators really disagreed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.metrics import actual_variance, item_weights, weighted_correlation
from dissensus.models.prediction import likeliest, predict_pool
from dissensus.models.predictor import EncodesText, HasDropout, Predictor
from dissensus.models.progress import Progress, silently

EXPECTED, VOTES, ACTUAL = "Expected vote variance", "Predicted vote variance", "Real disagreement"
BASELINE_MEASURES = {
    "softmax": "Softmax",
    "dropout": "Monte Carlo dropout",
    "regressor": "Direct regressor",
}
MOST_ITEMS_TO_REGRESS = 4000


@dataclass(frozen=True)
class Uncertainties:
    """The measures side by side (Davani 2022, section 4.3.3).

    Attributes:
        items: each measure, the real disagreement and the `outcome` of the predicted majority.
        measures: each one's Pearson `r` with real disagreement, from `low` to `high` at 95%, and
            whether its difference from the expected vote variance is `beyond_noise`.
        matrix: the measures' correlations with each other.
        judged: how many items had two labels to judge by.
    """

    items: pd.DataFrame
    measures: pd.DataFrame
    matrix: pd.DataFrame
    judged: int


def uncertainty_baselines(
    majority: Predictor,
    learnt: Dataset,
    posts: pd.DataFrame,
    *,
    through_encoder: bool,
    progress: Progress = silently,
) -> pd.DataFrame:
    """Each post's `BASELINE_MEASURES`, as far as the majority model's abilities allow."""
    _, confidence = likeliest(predict_pool(majority, posts).shares, majority.scale)
    measures = {"softmax": 1 - confidence}
    if isinstance(majority, HasDropout):
        measures["dropout"] = majority.dropout_variance(
            posts, through_encoder=through_encoder, progress=progress
        )
    if isinstance(majority, EncodesText):
        measures["regressor"] = _regressed(majority, learnt, posts)
    return pd.DataFrame(measures, index=posts.index)


def compare_uncertainties(held_out: HeldOut, baselines: pd.DataFrame) -> Uncertainties:
    """A run's own measures beside the baselines."""
    dataset, votes = held_out.dataset, held_out.prediction.pool.votes
    own = {
        EXPECTED: held_out.uncertainty,
        VOTES: dataset.scale.variance(votes / votes.sum(axis=1, keepdims=True)),
    }
    items = pd.DataFrame(own, dataset.items.index).join(baselines.rename(columns=BASELINE_MEASURES))
    items = items.loc[:, items.std() > 0]  # a single voter has no variance
    real = actual_variance(dataset)
    known = ~np.isnan(real)
    judged = items[known]
    if len(judged) < 10 or EXPECTED not in items or not np.nanstd(real):
        raise DissensusError(
            "This takes ten held-out items with two labels, and some disagreement."
        )
    weights = item_weights(len(judged))
    r = judged.apply(lambda measure: weighted_correlation(measure.to_numpy(), real[known], weights))
    r = r.reset_index(drop=True)
    low, high = r[1:].quantile([0.025, 0.975]).to_numpy()
    behind = r[1:].sub(r[EXPECTED][1:], axis=0).quantile([0.025, 0.975]).to_numpy()
    measures = pd.DataFrame(
        {"r": r.iloc[0], "low": low, "high": high, "beyond_noise": behind[0] * behind[1] > 0}
    )
    items = items.assign(**{ACTUAL: real, "outcome": outcomes(held_out)})
    return Uncertainties(items, measures.rename_axis("measure"), judged.corr(), len(judged))


def outcomes(held_out: HeldOut) -> pd.Categorical:
    """The predicted majority as a true or false positive or negative, or as right or wrong."""
    actual, predicted = held_out.majority, held_out.prediction.pool.label
    if held_out.dataset.scale.positive:
        names = ["True negative", "False positive", "False negative", "True positive"]
        codes = 2 * actual + predicted
    else:
        names, codes = ["Right", "Wrong"], held_out.wrong.astype(int)
    return pd.Categorical.from_codes(np.where(actual < 0, -1, codes), names)


def _regressed(model: EncodesText, learnt: Dataset, posts: pd.DataFrame) -> np.ndarray:
    """Ridge regression from the encoder's features straight to the variance of the votes."""
    from sklearn.linear_model import RidgeCV  # slow to import

    known = learnt.items.assign(target=actual_variance(learnt)).dropna(subset="target")
    if len(known) < 10:
        return np.full(len(posts), np.nan)
    known = known.sample(min(len(known), MOST_ITEMS_TO_REGRESS), random_state=0)
    ridge = RidgeCV(np.logspace(1, 5, 9)).fit(model.features(known), known["target"])
    return ridge.predict(model.features(posts))
