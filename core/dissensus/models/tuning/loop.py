"""The fine-tuning loop, the same on one CPU as on several GPUs."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from dissensus.errors import DissensusError
from dissensus.models.lesson import Examples
from dissensus.models.progress import Epoch, best_epoch
from dissensus.models.settings import Settings
from dissensus.models.training import has_stalled
from dissensus.models.tuning.checkpoint import Checkpoint
from dissensus.models.tuning.student import Student, batches_by_length, new_optimiser

WARM_UP = 0.1


def fine_tune(
    student: Student,
    training: Examples,
    validation: Examples,
    settings: Settings,
    *,
    strength: float,
    accelerator: Accelerator,
    resume_file: Path,
    report: Callable[[float, Sequence[Epoch]], None],
) -> list[Epoch]:
    """Train until the validation loss stops falling, and keep the best epoch's weights.

    An epoch's randomness depends only on its number and the seed, so a resumed run ends as an
    unbroken one would. `report` is told the share of the epochs that is done.
    """
    epochs, rank, team = settings.most_epochs, accelerator.process_index, accelerator.num_processes
    saved = Checkpoint(resume_file, student, new_optimiser(student, settings.learning_rate))
    saved.restore()
    prepared, optimiser = accelerator.prepare(student, saved.optimiser)
    while len(saved.curve) < epochs and not has_stalled(saved.curve, settings.patience):
        epoch = len(saved.curve)
        rng = np.random.default_rng([settings.seed, epoch])
        batches = batches_by_length(training, settings.batch_size, rng)
        torch.manual_seed(int(rng.integers(2**31)) + rank)
        steps, total = math.ceil(len(batches) / team), torch.zeros(2, device=accelerator.device)
        prepared.train()
        for step in range(steps):
            done = (epoch + (step + 0.5) / steps) / epochs
            report(done, saved.curve)
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * min(
                    done / WARM_UP, (1 - done) / (1 - WARM_UP)
                )
            items = batches[(step * team + rank) % len(batches)]  # every process takes every step
            loss, plain = prepared(training, items, strength)
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(prepared.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            total += plain
        train_loss = _mean(total, accelerator)
        if not math.isfinite(train_loss):
            raise DissensusError("The loss became infinite. Lower the learning rate.")
        saved.curve.append(Epoch(train_loss, _validate(student, validation, settings, accelerator)))
        if best_epoch(saved.curve) == epoch:
            saved.keep_as_best()
        if accelerator.is_main_process:
            saved.save()
    student.load_state_dict(saved.best)
    return saved.curve


@torch.no_grad()
def _validate(
    student: Student, validation: Examples, settings: Settings, accelerator: Accelerator
) -> float | None:
    batches = batches_by_length(validation, settings.batch_size, np.random.default_rng(0))
    total = torch.zeros(2, device=accelerator.device)
    for items in batches[accelerator.process_index :: accelerator.num_processes]:
        total += student.eval()(validation, items)[1]
    return _mean(total, accelerator) if batches else None


def _mean(total: torch.Tensor, accelerator: Accelerator) -> float:
    loss, labels = accelerator.reduce(total, "sum")
    return float(loss / labels)
