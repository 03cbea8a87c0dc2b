"""Items that a model has not seen, with its predictions for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.majority import differ, majority_codes
from dissensus.data import Dataset
from dissensus.data.dataset import together
from dissensus.data.judge import Judge
from dissensus.models.judges import Conversion, JudgeModel
from dissensus.models.prediction import (
    PoolPrediction,
    Prediction,
    Thresholds,
    joined,
    predict,
    predict_pool,
    rows_of,
)
from dissensus.models.predictor import Predictor
from dissensus.models.progress import Progress, silently


class Answers(NamedTuple):
    """Annotators' labels beside those predicted for them, as positions."""

    item: np.ndarray
    annotator: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    predicted_for_f1: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True)
class HeldOut:
    """Items that a model wasn't trained on, with its predictions for them.

    Attributes:
        dataset: the items and their annotations, under the run's tie rule.
        prediction: its `pool` has a row for each item, and its `individual` for each annotation.
        unseen: in a test on unseen annotators, those annotators. Only their labels are scored,
            but the majority and the split of the votes are still everyone's.
        judge: the outside judge whose predictions these are, if they aren't a trained model's.
        conversion: of that judge's answers on new posts.
    """

    dataset: Dataset
    prediction: Prediction
    unseen: Sequence[str] = ()
    judge: Judge | None = None
    conversion: Conversion | None = None

    def with_judge(self, judge: Judge, conversion: Conversion) -> "HeldOut":
        """The same predictions, known to be this judge's."""
        return replace(self, judge=judge, conversion=conversion)

    @cached_property
    def as_new_posts(self) -> PoolPrediction:
        """What the items would be given if they arrived today, which is what a policy acts on.

        A judge's `prediction` converts each fold's answers a little differently. A threshold could
        fall between those, and so split posts that have one answer, which it can't on new posts.
        """
        if not (self.judge and self.conversion):
            return self.prediction.pool
        answers = self.judge.answers
        model = JudgeModel(self.conversion, lambda posts: answers.loc[posts.index].to_numpy(float))
        return predict_pool(model, self.dataset.items)

    def only_items(self, items: pd.Index) -> "HeldOut":
        """The predictions for those of these items that it has."""
        wanted = self.dataset.items.index.isin(items)
        if wanted.all():
            return self
        rows = np.flatnonzero(wanted), np.flatnonzero(wanted[self.dataset.codes.item])
        dataset = self.dataset.only_items(items)
        return replace(self, dataset=dataset, prediction=rows_of(self.prediction, *rows))

    @property
    def strangers(self) -> Sequence[str]:
        """The released name of `unseen`."""
        return self.unseen

    @cached_property
    def majority(self) -> np.ndarray:
        """Each item's actual majority as a position in the scale; negative for a dropped tie."""
        return majority_codes(self.dataset)

    @property
    def wrong(self) -> np.ndarray:
        """Whether each item has an actual majority that isn't the predicted one, or near it."""
        return differ(self.prediction.pool.label, self.majority, self.dataset.scale)

    @property
    def uncertainty(self) -> np.ndarray:
        """The expected variance of each item's votes."""
        return self.prediction.pool.uncertainty

    @property
    def by_uncertainty(self) -> np.ndarray:
        """The items' positions, the most contested first."""
        return highest_first(self.uncertainty)

    @property
    def by_doubt(self) -> np.ndarray:
        """The items' positions, the one whose predicted majority is likeliest to be wrong first."""
        return highest_first(self.prediction.pool.doubt)

    @cached_property
    def answers(self) -> Answers:
        """The individual labels that are scored. Anonymous votes are nobody's, so none is."""
        own = self.prediction.individual
        every = Answers(*self.dataset.codes, own.label, own.label_for_f1, own.probabilities)
        if self.dataset.anonymous:
            return Answers(*(column[:0] for column in every))
        if not self.unseen:
            return every
        scored = self.dataset.annotations["annotator"].isin(self.unseen).to_numpy()
        return Answers(*(column[scored] for column in every))


def predict_held_out(
    model: Predictor,
    dataset: Dataset,
    thresholds: Thresholds | None = None,
    unseen: Sequence[str] = (),
    progress: Progress = silently,
) -> HeldOut:
    """Predict every item and every annotation of a dataset. An anonymous vote gets the pool's."""
    annotators = dataset.annotations["annotator"]
    predicted = predict(
        model,
        dataset.items,
        dataset.codes.item,
        pd.Series(index=annotators.index, dtype="str") if dataset.anonymous else annotators,
        traits=dataset.annotators,
        thresholds=thresholds,
        progress=progress,
    )
    return HeldOut(dataset, predicted, unseen)


def highest_first(scores: np.ndarray) -> np.ndarray:
    """Positions by falling score. Equal ones are shuffled, as items may be in order of label."""
    return np.lexsort([np.random.default_rng(0).random(len(scores)), -scores])


def merged(folds: Sequence[HeldOut]) -> HeldOut:
    """Join the folds of one repeat, which share no item."""
    if len(folds) == 1:
        return folds[0]
    datasets = [fold.dataset for fold in folds]
    whole = together(datasets)
    items = pd.concat([each.items for each in datasets]).index.get_indexer(whole.items.index)
    rows = pd.concat([each.annotations for each in datasets], ignore_index=True)
    pairs = rows.sort_values(["item", "annotator"]).index.to_numpy()
    return HeldOut(whole, rows_of(joined([fold.prediction for fold in folds]), items, pairs))
