"""Training a head on features that stay as they are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from dissensus.models.neural.network import Network
from dissensus.models.progress import Epoch, Progress, Step, best_epoch
from dissensus.models.settings import FROZEN_EPOCHS, Settings
from dissensus.models.voters import Targets

LABELS_A_BATCH = 50_000
CELLS_WIDENED_AT_ONCE = 1_000_000  # from half precision; so few stay in the processor's cache
FIRST_STRENGTH = 30_000.0
EASING = 0.5
ITERATIONS = 40
SOLVES_A_STAGE = 2
CLEARLY_WORSE = 1e-3
FEATURES_A_POST = 5  # from so many, a change of basis saves clearly more time than it takes


class Batch(NamedTuple):
    """Some items' features, and the labels on them."""

    features: Tensor
    item: Tensor
    voter: Tensor
    label: Tensor


def batches_of(features: Tensor, targets: Targets) -> list[Batch]:
    """The targets, which are sorted by item, in pieces that fit in memory."""
    batches, size = [], LABELS_A_BATCH
    if features.dtype != torch.float32:
        size = min(size, len(targets.item) * CELLS_WIDENED_AT_ONCE // features.numel() + 1)
    for start in range(0, len(targets.item), size):
        item, voter, label = (
            torch.as_tensor(column[start : start + size], device=features.device)
            for column in targets
        )
        first, last = int(item[0]), int(item[-1])
        batches.append(Batch(features[first : last + 1], item - first, voter, label))
    return batches


@contextmanager
def in_smaller_basis(network: Network, inputs: Tensor, voters: int) -> Iterator[Tensor]:
    """Where posts are few, rotate them and the head's weights into the space that they span.

    No gradient leaves that space, and a rotation changes neither the loss nor the penalty. So the
    same problem is solved, on a matrix that is several times smaller.
    """
    posts, width = inputs.shape
    pays = posts * FEATURES_A_POST <= width and inputs.device.type == "cpu"
    # A reduction's columns aren't all alike. And a weight's axis is told by its length alone.
    if not pays or network.reduction or voters == width:
        yield inputs
        return
    weights = [(w, w.shape.index(width)) for w in network.head.parameters() if width in w.shape]
    starts = [weight.detach().movedim(axis, -1).reshape(-1, width) for weight, axis in weights]
    spanned = torch.cat([inputs, *(rows[rows.any(dim=1)] for rows in starts)])
    basis, coordinates = torch.linalg.qr(spanned.T)

    def rotate(by: Tensor) -> None:
        for weight, axis in weights:
            weight.grad = None
            weight.data = (weight.data.movedim(axis, -1) @ by).movedim(-1, axis).contiguous()

    rotate(basis)
    try:
        yield coordinates.T[:posts].contiguous()
    finally:
        rotate(basis.T)


def train(
    network: Network,
    training: list[Batch],
    validation: list[Batch],
    settings: Settings,
    progress: Progress,
) -> tuple[list[Epoch], float]:
    """Train until the validation loss stops falling, and keep the best epoch's weights.

    Each epoch halves the penalty on the weights and solves again by L-BFGS, so stopping early
    chooses the penalty, and there is no learning rate to tune. That penalty is returned too.
    """
    epochs, patience = settings.most_epochs, settings.patience
    if settings.fine_tune:  # then the settings speak of that
        epochs, patience = FROZEN_EPOCHS, Settings.patience
    curve: list[Epoch] = []
    start, best = deepcopy(network.state_dict()), deepcopy(network.state_dict())
    _choose_shrinkage(network, training, validation)
    for epoch in range(epochs):
        step = Step("Training", epoch, epochs, tuple(curve))
        progress(Step("Preparing") if settings.fine_tune else step)
        _revive(network, start)
        solve(network, training, strength_at(epoch))
        curve.append(Epoch(mean_loss(network, training), mean_loss(network, validation)))
        if best_epoch(curve) == epoch:
            best = deepcopy(network.state_dict())
        if has_stalled(curve, patience):
            break
    network.load_state_dict(best)
    strength = strength_at(best_epoch(curve))
    while network.head.next_stage():
        for _ in range(SOLVES_A_STAGE):
            solve(network, training, strength)
    return curve, strength


def _choose_shrinkage(network: Network, training: list[Batch], validation: list[Batch]) -> None:
    """Let the voters differ more and more, for as long as that lowers the validation loss."""
    losses: dict[float, float] = {}
    for shrinkage in network.head.shrinkages:
        network.head.shrinkage = shrinkage
        solve(network, training, strength_at(0))
        loss = losses[shrinkage] = mean_loss(network, validation)
        if loss > min(losses.values()) + CLEARLY_WORSE:
            break
    if losses:
        network.head.shrinkage = min(losses, key=lambda shrinkage: losses[shrinkage])


def strength_at(epoch: int) -> float:
    """The strength of the penalty in an epoch."""
    return FIRST_STRENGTH * EASING**epoch


def has_stalled(curve: Sequence[Epoch], patience: int) -> bool:
    """Whether so many epochs have passed since the best."""
    return bool(curve) and len(curve) - 1 - best_epoch(curve) >= patience


def solve(network: Network, batches: list[Batch], strength: float) -> None:
    """Minimise the summed loss plus the penalty."""
    labels = sum(len(batch.label) for batch in batches)
    optimiser = torch.optim.LBFGS(
        [parameter for parameter in network.train().parameters() if parameter.requires_grad],
        max_iter=ITERATIONS,
        history_size=10,
        tolerance_change=1e-6,
        line_search_fn="strong_wolfe",
    )

    def objective() -> float:
        optimiser.zero_grad()
        total = 0.0
        losses = (loss_of(network, batch) for batch in batches)  # one in memory at a time
        for term in chain([network.head.penalty(strength)], losses):
            (term / labels).backward()
            total += term.item() / labels
        return total

    optimiser.step(objective)
    network.eval()


@torch.no_grad()
def mean_loss(network: Network, batches: list[Batch]) -> float:
    """The cross-entropy of a label."""
    total = sum(network.loss.cross_entropy(_logits(network, b), b.label).item() for b in batches)
    return total / sum(len(batch.label) for batch in batches)


def loss_of(network: Network, batch: Batch) -> Tensor:
    """The summed loss."""
    cost = network.head.cost(batch.features, batch.item)
    return network.loss(_logits(network, batch), batch.label) + cost


def _logits(network: Network, batch: Batch) -> Tensor:
    return network.head.observed(batch.features.float(), batch.item, batch.voter)


@torch.no_grad()
def _revive(network: Network, start: dict[str, Tensor]) -> None:
    """Revive the hidden units that a stronger penalty silenced: at zero they get no gradient."""
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            parameter.add_(start[name], alpha=0.2)
