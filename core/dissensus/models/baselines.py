"""What any model has to beat."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.data import Dataset
from dissensus.data.dataset import tally
from dissensus.models.prediction import likeliest
from dissensus.models.settings import Settings
from dissensus.models.voters import EVERYONE, Voters

MAJORITY, PRIOR = "majority baseline", "most frequent label"
BASELINES = (MAJORITY, PRIOR)


def majority_settings(settings: Settings) -> Settings:
    """The settings of a run's majority baseline. It is frozen, so that it costs seconds."""
    shared = ("encoder", "pair", "class_weights", "focal_loss", "seed", "device")
    return Settings(
        model="majority",
        spelling=settings.reads_spelling,
        **{name: getattr(settings, name) for name in shared},
    )


def is_own_baseline(settings: Settings) -> bool:
    """Whether training the baseline would only repeat the run's own training."""
    baseline = majority_settings(settings)
    deciding = ("model", "fine_tune", "most_epochs", "patience")
    return all(getattr(settings, name) == getattr(baseline, name) for name in deciding)


@dataclass(frozen=True)
class LabelShares:
    """The shares of the labels in training: everyone's, and each annotator's own."""

    overall: list[float]
    own: dict[str, list[float]]

    @classmethod
    def of(cls, learnt: Dataset) -> "LabelShares":
        """From the items that a model learnt from."""
        if learnt.anonymous:
            return cls(learnt.label_shares().tolist(), {})
        shape = len(learnt.annotators), len(learnt.scale)
        counts = tally(learnt.codes.annotator, learnt.codes.label, shape)
        shares = (counts / counts.sum(axis=1, keepdims=True)).tolist()
        own = dict(zip(learnt.annotators.index, shares, strict=True))
        return cls(learnt.label_shares().tolist(), own)


class AnnotatorPrior:
    """A `Predictor` that gives each annotator of a dataset their most frequent training label.

    Someone unseen, or with no favourite, gets everyone's. Annotators with the same favourite are
    one voter, and the pool is a last voter with everyone's shares. On a long scale, a favourite is
    a median.
    """

    def __init__(self, shares: LabelShares, dataset: Dataset) -> None:
        overall, annotators = np.array(shares.overall), dataset.annotators.index
        own = np.reshape([shares.own.get(name, overall) for name in annotators], (-1, len(overall)))
        favourites = likeliest(own + 1e-9 * overall, dataset.scale)[0].astype(str)
        groups = [str(label) for label in range(len(overall))]
        voter_of = dict(zip(annotators, favourites, strict=True))
        self.scale = dataset.scale
        self.voters = Voters("group", [*groups, EVERYONE], voter_of, left_out=groups)
        self._each_voter = np.vstack([np.eye(len(overall)), overall])

    def probabilities(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × voters × labels, the same for every post."""
        return np.broadcast_to(self._each_voter, (len(posts), *self._each_voter.shape))
