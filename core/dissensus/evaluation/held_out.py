"""Items that a model has not seen, with its predictions for them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dissensus.agreement.majority import majority_labels
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.evaluation.splits import modelled_items, post_keys
from dissensus.models.prediction import Prediction
from dissensus.models.progress import Progress, silently
from dissensus.scale import Scale
from dissensus.wording import quoted

if TYPE_CHECKING:
    from dissensus.models.model import Model


@dataclass(frozen=True)
class HeldOut:
    """The pool's predictions follow the dataset's items; the individual ones, its annotations."""

    dataset: Dataset
    prediction: Prediction

    @property
    def majority(self) -> np.ndarray:
        """Each item's actual majority as a position in the scale; negative where tied."""
        return pd.Index(self.dataset.scale.labels).get_indexer(majority_labels(self.dataset))

    @property
    def uncertainty(self) -> np.ndarray:
        """The expected variance of each item's votes."""
        return self.dataset.scale.variance(self.prediction.pool.shares)


def predict_held_out(model: "Model", dataset: Dataset, progress: Progress = silently) -> HeldOut:
    """Predict every item and every annotation of a dataset."""
    annotators = dataset.annotations["annotator"]
    return HeldOut(
        dataset,
        model.predict(dataset.items, dataset.codes.item, annotators, dataset.annotators, progress),
    )


def unseen_part(dataset: Dataset, scale: Scale, seen_texts: set[str]) -> Dataset:
    """Another dataset on a model's scale, without the texts that the model learnt from."""
    items = modelled_items(dataset)
    unseen = dataset.only_items(items.index[~post_keys(items).isin(seen_texts)])
    if unseen.items.empty:
        raise DissensusError(
            "The run was trained on every text of this dataset, so none is a test."
        )
    if strays := [label for label in dataset.scale.labels if label not in scale.labels]:
        raise DissensusError(
            f"The run knows the labels {quoted(scale.labels)}, but not {quoted(strays)}."
        )
    return unseen.replace(scale=scale)
