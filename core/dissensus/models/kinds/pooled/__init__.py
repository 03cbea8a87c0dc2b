"""The default model (ours): annotators as departures from one shared prediction.

`heads.py` gives each annotator's probabilities, and an item effect says how far a post's votes go
together. Anonymous votes all train one voter.
"""

from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dissensus.data import Scale, files
from dissensus.models.item_effect import ItemEffect, log_likelihoods
from dissensus.models.kinds.ensembles import every_annotator
from dissensus.models.kinds.pooled.heads import LinearHead, PooledHead, StackedHead
from dissensus.models.neural.architecture import Architecture
from dissensus.models.neural.model import NeuralPredictor, TraitPredictor
from dissensus.models.neural.network import Head, Network
from dissensus.models.neural.solver import Batch
from dissensus.models.prediction import LARGEST_CROWD, expected_shares
from dissensus.models.predictor import Crowd
from dissensus.models.settings import Settings
from dissensus.models.training import StoredModel, Training
from dissensus.models.voters import Voters

POOL = "pool.safetensors"
FEWEST_POSTS_FOR_ITEM_EFFECT = 30
MOST_CELLS_FOR_ITEM_EFFECT = 400_000  # labels × the scale's length


class PooledPredictor(TraitPredictor):
    """One that also `SummarisesCrowd`."""

    @torch.inference_mode()
    def crowd(self, posts: pd.DataFrame) -> Crowd:
        """The pool, with each group of like annotators as its mean."""
        return self._crowd(self.inputs(posts))

    def _expected_shares(self, inputs: Tensor) -> np.ndarray:
        crowd = self._crowd(inputs)
        return expected_shares(crowd.probabilities, crowd.weights)

    def _crowd(self, inputs: Tensor) -> Crowd:
        network, group, workloads = self.member(0).network, self._pool["group"], self.voters.weights
        assert isinstance(network.head, PooledHead)
        weights = np.bincount(group, workloads)
        index = torch.as_tensor(group, device=inputs.device)
        part = inputs.new_tensor(workloads / weights[group])
        means = [
            layer.new_zeros(len(weights), *layer.shape[1:]).index_add_(
                0, index, torch.einsum("v,v...->v...", part, layer)
            )
            for layer in network.head.layers()
        ]
        logits = network.head.with_layers(inputs, *means)
        return Crowd(network.chances(logits), weights, np.bincount(group))

    @torch.inference_mode()
    def probabilities_of(
        self, posts: pd.DataFrame, post: np.ndarray, voter: np.ndarray
    ) -> np.ndarray:
        """Pairs × labels."""
        network, inputs = self.member(0).network, self.inputs(posts)
        pairs = (torch.as_tensor(each, device=inputs.device) for each in (post, voter))
        return network.chances(network.head.observed(inputs, *pairs))

    @cached_property
    def _pool(self) -> dict[str, np.ndarray]:
        with files.reading(path := self._stored.folder / POOL):
            return files.read_tensors(path)


class ItemEffectPredictor(PooledPredictor):
    """One that also `HasItemEffect`."""

    def correlation(self, posts: pd.DataFrame) -> np.ndarray:
        """For each post, how far its votes go together."""
        effect = ItemEffect(self._pool["weights"], self._pool["intercept"])
        return effect.correlation(self.inputs(posts).cpu().numpy())


class Pooled(Architecture):
    """Stacked on kernel ridge regression when frozen, and linear when fine-tuned or in format 1."""

    def head_for(self, settings: Settings) -> type[Head]:
        return LinearHead if settings.fine_tune else StackedHead

    def load(self, stored: StoredModel) -> NeuralPredictor:
        assert stored.card.network
        if stored.card.network.input_format.legacy:
            return TraitPredictor(stored, LinearHead)
        predictor = ItemEffectPredictor if stored.card.has_item_effect else PooledPredictor
        return predictor(stored, self.head_for(stored.card.settings))

    def has_item_effect(self, training: Training) -> bool:
        """Only posts with several labels show it, and a fine-tuned encoder has learnt its own."""
        parts = [training.validation, *([] if training.settings.fine_tune else [training.train])]
        several = sum((np.bincount(part.codes.item) > 1).sum() for part in parts)
        return bool(several >= FEWEST_POSTS_FOR_ITEM_EFFECT)

    @torch.inference_mode()
    def after_training(
        self, network: Network, batches: list[Batch], voters: Voters, training: Training
    ) -> None:
        """Group the annotators of a crowd, and fit the item effect."""
        pool = {"group": _like_annotators(network, batches[0].features, voters)}
        if self.has_item_effect(training):
            pool |= vars(_item_effect(network, batches, training.train.scale))
        files.write_tensors(training.folder / POOL, pool)


def _item_effect(network: Network, batches: list[Batch], scale: Scale) -> ItemEffect:
    features, likelihoods = [], []
    step = sum(len(b.label) for b in batches) * len(scale) // MOST_CELLS_FOR_ITEM_EFFECT + 1
    for batch in batches:
        kept = batch.item % step == 0
        inputs, item, voter, label = batch.features.float(), *(c[kept] for c in batch[1:])
        probabilities = network.chances(network.head.observed(inputs, item, voter))
        rows, item = item.unique(return_inverse=True)
        features.append(inputs[rows].cpu().numpy())
        likelihoods.append(
            log_likelihoods(probabilities, item.cpu().numpy(), label.cpu().numpy(), scale)
        )
    return ItemEffect.fit(np.concatenate(features), np.concatenate(likelihoods))


def _like_annotators(network: Network, inputs: Tensor, voters: Voters) -> np.ndarray:
    """Each voter's group, by k-means on their logits for some posts. A small pool needs none."""
    if len(voters) <= LARGEST_CROWD:
        return np.arange(len(voters))
    from sklearn.cluster import KMeans  # slow to import

    posts = inputs[:: len(inputs) // 64 + 1].float()
    logits = network.head(posts)
    logits = (logits - logits.mean(dim=2, keepdim=True)).transpose(0, 1).flatten(1).cpu().numpy()
    means = KMeans(LARGEST_CROWD, max_iter=20, random_state=0)
    group = means.fit_predict(logits, sample_weight=voters.weights)
    return np.unique(group, return_inverse=True)[1]


POOLED = Pooled(every_annotator, StackedHead)
