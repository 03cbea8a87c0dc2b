"""An encoder and a network as one module, and the batches that it learns from."""

import numpy as np
import torch
from torch import Tensor, nn

from dissensus.models.card import Reading
from dissensus.models.encoder import Encoder
from dissensus.models.features import post_features
from dissensus.models.lesson import Examples
from dissensus.models.network import Network

BATCHES_A_POOL = 20


class Student(nn.Module):
    """Reads a batch of posts once, whatever the number of voters."""

    def __init__(self, encoder: Encoder, network: Network, reading: Reading) -> None:
        super().__init__()
        self.encoder = encoder
        self.network = network
        self.reading = reading

    def forward(
        self, examples: Examples, items: np.ndarray, strength: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The loss to minimise on these items, and their summed cross-entropy with its count."""
        targets, network = examples.targets, self.network
        starts, ends = (np.searchsorted(targets.item, items, side) for side in ("left", "right"))
        rows = np.concatenate(list(map(np.arange, starts, ends)))
        features = post_features(examples.posts.iloc[items], self.reading, self.encoder)
        item, voter, label = (
            torch.as_tensor(column, device=features.device)
            for column in (
                np.repeat(np.arange(len(items)), ends - starts),
                targets.voter[rows],
                targets.label[rows],
            )
        )
        with torch.autocast(features.device.type, enabled=False):  # the head is cheap in full
            features = network.standardised(features)
            logits = network.head.observed(features, item, voter)
            loss = (network.loss(logits, label) + network.head.cost(features, item)) / len(label)
            loss = loss + network.head.penalty(strength) / len(targets.item)
            plain = network.loss.cross_entropy(logits, label)
        return loss, torch.stack([plain, plain.new_tensor(len(label))])


def batches_by_length(examples: Examples, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The labelled items in a random order, with those of like length together to pad less."""
    posts = examples.posts.filter(["text", "context"]).fillna("")
    length = sum(column.str.len().to_numpy() for _, column in posts.items())
    items, batches = rng.permutation(np.unique(examples.targets.item)), []
    for start in range(0, len(items), size * BATCHES_A_POOL):
        pool = items[start : start + size * BATCHES_A_POOL]
        pool = pool[np.argsort(np.asarray(length)[pool], kind="stable")]
        batches += np.split(pool, range(size, len(pool), size))
    return [batches[place] for place in rng.permutation(len(batches))]


def new_optimiser(student: Student, learning_rate: float) -> torch.optim.Optimizer:
    """Adam, as one fused operation where the device has that."""
    fused = student.network.mean.device.type != "mps"
    return torch.optim.Adam(student.parameters(), learning_rate, fused=fused)
