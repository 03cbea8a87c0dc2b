"""A judge's labels and chances for every item, each by a conversion learnt from other items."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError
from dissensus.data.judge import Judge
from dissensus.data.wording import count
from dissensus.evaluation.held_out import HeldOut, predict_held_out
from dissensus.models.judges import Conversion
from dissensus.models.voters import Voters

FOLDS, FEWEST_ITEMS = 5, 10


class Judged(NamedTuple):
    """What a judge says of the items that it answered and that people labelled.

    Attributes:
        dataset: those items, with the people's labels.
        labels: the judge's, as positions in the scale.
        chances: items × labels, the chance that an annotator gives each.
        conversion: as learnt from all the items, which is the one for new posts.
    """

    judge: Judge
    dataset: Dataset
    labels: np.ndarray
    chances: np.ndarray
    conversion: Conversion


def cross_fit(judge: Judge, dataset: Dataset) -> Judged:
    """Convert each fifth of the items by what the other four show."""
    dataset = judge.answered_part(dataset)
    answers = judge.answers.loc[dataset.items.index].to_numpy(float)
    votes = dataset.votes().to_numpy()
    labels, chances = np.zeros(len(votes), int), np.zeros(votes.shape)
    for tested in _folds(dataset, judge.name):
        conversion = Conversion.fit(judge, answers[~tested], votes[~tested])
        labels[tested] = conversion.labels(answers[tested])
        chances[tested] = conversion.chances(answers[tested])
    return Judged(judge, dataset, labels, chances, Conversion.fit(judge, answers, votes))


def as_held_out(judged: Judged) -> HeldOut:
    """The same in the form that a trained model's predictions have."""
    held_out = predict_held_out(_Lookup(judged), judged.dataset)
    return held_out.with_judge(judged.judge, judged.conversion)


class _Lookup:
    """A predictor for the items that were judged."""

    def __init__(self, judged: Judged) -> None:
        self.scale, self.voters, self._judged = judged.dataset.scale, Voters.of_votes(), judged

    def probabilities(self, posts: pd.DataFrame) -> np.ndarray:
        return self._judged.chances[self._rows(posts), None].astype(np.float32)

    def labels(self, posts: pd.DataFrame) -> np.ndarray:
        return self._judged.labels[self._rows(posts)]

    def _rows(self, posts: pd.DataFrame) -> np.ndarray:
        return self._judged.dataset.items.index.get_indexer(posts.index)


def _folds(dataset: Dataset, name: str) -> Iterator[np.ndarray]:
    """Whether each item is in a fold. Items with the same text stay together."""
    ids = dataset.items.index.to_series()
    keys = dataset.items["text"].fillna(ids) if dataset.has_text else ids
    distinct, number = np.unique(pd.util.hash_pandas_object(keys, index=False), return_inverse=True)
    if len(distinct) < FEWEST_ITEMS:
        raise DissensusError(
            f'"{name}" answered {count(len(distinct), "post")} that annotators labelled, and it '
            f"takes at least {FEWEST_ITEMS}."
        )
    return (number % FOLDS == fold for fold in range(FOLDS))
