"""What any model has to beat."""

from dataclasses import dataclass, replace

import numpy as np

from dissensus.dataset import Dataset, tally
from dissensus.evaluation.held_out import HeldOut
from dissensus.models.prediction import IndividualPrediction, PoolPrediction, Prediction
from dissensus.models.settings import Settings

MAJORITY, HABIT = "majority baseline", "most frequent label"
BASELINES = {
    MAJORITY: "One classifier on the majority labels, reading what the run reads, frozen.",
    HABIT: "Each annotator's own most frequent training label, whatever the text.",
}
BASELINES_NOTE = " ".join(f"{name.capitalize()}: {about}" for name, about in BASELINES.items())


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
class Habits:
    """The shares of the labels in training: everyone's, and each annotator's own."""

    overall: list[float]
    own: dict[str, list[float]]

    @classmethod
    def of(cls, learnt: Dataset) -> "Habits":
        """From the items that a model learnt from."""
        shape = len(learnt.annotators), len(learnt.scale)
        counts = tally(learnt.codes.annotator, learnt.codes.label, shape)
        shares = (counts / counts.sum(axis=1, keepdims=True)).tolist()
        return cls(
            learnt.label_shares().tolist(), dict(zip(learnt.annotators.index, shares, strict=True))
        )

    def predict(self, like: HeldOut) -> HeldOut:
        """For the same items. A stranger, or someone with no favourite, goes with everyone's."""
        dataset, overall = like.dataset, np.array(self.overall)
        people = [self.own.get(name, self.overall) for name in dataset.annotators.index]
        own = np.reshape(people, (-1, len(overall)))[dataset.codes.annotator]
        label = (own + 1e-9 * overall).argmax(axis=1)
        shares = np.tile(overall, (len(dataset.items), 1))
        pooled = shares.argmax(axis=1)
        pool = PoolPrediction(shares, np.eye(len(overall), dtype=int)[pooled], pooled, pooled)
        return replace(like, prediction=Prediction(pool, IndividualPrediction(own, label, label)))
