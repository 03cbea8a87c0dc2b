"""The training loop."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dissensus.models.heads import Head
from dissensus.models.panel import Targets
from dissensus.models.progress import Progress, Step

LABELS_A_BATCH = 50_000
FIRST_STRENGTH = 30_000.0
EPOCHS = 14
EASING = 0.5
ITERATIONS = 40


class Batch(NamedTuple):
    """Some items' features, and the labels on them."""

    features: Tensor
    item: Tensor
    voter: Tensor
    label: Tensor


@dataclass(frozen=True)
class Epoch:
    """The mean loss of a label after one epoch."""

    train_loss: float
    validation_loss: float


def batches_of(features: Tensor, targets: Targets) -> list[Batch]:
    """The targets, which are sorted by item, in pieces that fit in memory."""
    batches = []
    for start in range(0, len(targets.item), LABELS_A_BATCH):
        item, voter, label = (
            torch.as_tensor(column[start : start + LABELS_A_BATCH], device=features.device)
            for column in targets
        )
        first, last = int(item[0]), int(item[-1])
        batches.append(Batch(features[first : last + 1], item - first, voter, label))
    return batches


def train(
    head: Head,
    training: list[Batch],
    validation: list[Batch],
    *,
    epochs: int,
    patience: int,
    progress: Progress,
) -> list[Epoch]:
    """Train until the validation loss stops falling, and keep the best epoch's weights.

    Each epoch halves the penalty on the weights and solves again by L-BFGS, so stopping early
    chooses the penalty, and there is no learning rate to tune.
    """
    history: list[Epoch] = []
    start, best = deepcopy(head.state_dict()), deepcopy(head.state_dict())
    for epoch in range(epochs):
        progress(Step("Training", epoch, epochs))
        _jostle(head, start)
        solve(head, training, strength_at(epoch))
        history.append(Epoch(mean_loss(head, training), mean_loss(head, validation)))
        if best_epoch(history) == epoch:
            best = deepcopy(head.state_dict())
        elif epoch - best_epoch(history) >= patience:
            break
    head.load_state_dict(best)
    return history


def strength_at(epoch: int) -> float:
    """The strength of the penalty in an epoch."""
    return FIRST_STRENGTH * EASING**epoch


def best_epoch(history: list[Epoch]) -> int:
    """The epoch with the least validation loss."""
    return int(np.argmin([epoch.validation_loss for epoch in history]))


def solve(head: Head, batches: list[Batch], strength: float) -> None:
    """Minimise the summed loss plus the penalty."""
    labels = sum(len(batch.label) for batch in batches)
    optimiser = torch.optim.LBFGS(
        head.parameters(),
        max_iter=ITERATIONS,
        history_size=10,
        tolerance_change=1e-6,
        line_search_fn="strong_wolfe",
    )

    def objective() -> float:
        optimiser.zero_grad()
        total = 0.0
        for term in _terms(head, batches, strength):
            (term / labels).backward()
            total += term.item() / labels
        return total

    optimiser.step(objective)


@torch.no_grad()
def mean_loss(head: Head, batches: list[Batch]) -> float:
    """The cross-entropy of a label."""
    total = sum(_loss(head, batch).item() for batch in batches)
    return total / sum(len(batch.label) for batch in batches)


def _terms(head: Head, batches: list[Batch], strength: float) -> Iterator[Tensor]:
    yield head.penalty(strength)
    for batch in batches:
        yield _loss(head, batch)


def _loss(head: Head, batch: Batch) -> Tensor:
    logits = head.observed(batch.features, batch.item, batch.voter)
    return cross_entropy(logits, batch.label, reduction="sum")


@torch.no_grad()
def _jostle(head: Head, start: dict[str, Tensor]) -> None:
    """Revive the hidden units that a stronger penalty silenced: at zero they get no gradient."""
    for name, parameter in head.named_parameters():
        parameter.add_(start[name], alpha=0.2)
