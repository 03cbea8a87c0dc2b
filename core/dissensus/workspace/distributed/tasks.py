"""What a Ray worker does for a training run."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from ray.util.queue import Queue

from dissensus.dataset import Dataset
from dissensus.evaluation.splits import splits_of
from dissensus.evaluation.trial import MODEL, Trial, run_trial
from dissensus.workspace.distributed.mirror import Mirror
from dissensus.workspace.distributed.worker import PackedEncoder, Parcel, Setup, workbench
from dissensus.workspace.spec import Spec


class Task(NamedTuple):
    """Fine-tuning one member of a fit; or, without a member, all that is left of the fit."""

    fit: int
    member: int | None = None


@dataclass(frozen=True)
class Supplies:
    """What all the tasks of a run share.

    Attributes:
        encoders: of each fit.
        vectors: a cache that holds the dataset's texts.
        news: the way back to the driver.
    """

    spec: Spec
    dataset: Dataset
    encoders: dict[int, PackedEncoder]
    vectors: Parcel
    setup: Setup
    news: Queue


def perform(task: Task, so_far: Parcel, supplies: Supplies) -> Trial | None:
    """Go on from the fit's files so far, and send the driver every file that this adds."""
    spec, packed = supplies.spec, supplies.encoders[task.fit]
    split = next(islice(splits_of(supplies.dataset, spec.splitting), task.fit, None))
    settings, trial = spec.settings_of(task.fit), None
    with workbench(supplies.setup) as bench:
        from dissensus.models.fitting import fit_weights  # needs torch

        folder, cache = so_far.unpack(bench / "fit"), supplies.vectors.unpack(bench / "vectors")
        encoder, mirror = packed.unpack(bench / "encoder"), Mirror(folder, supplies.news, task)
        if task.member is None:
            trial = run_trial(
                split,
                settings,
                folder,
                test_traits=task.fit == 0,
                cache=cache,
                encoder=encoder,
                progress=mirror.progress,
            )
            cards = {role: replace(card, encoder=packed.id) for role, card in trial.cards.items()}
            trial = replace(trial, cards=cards)
        else:
            fit_weights(
                split.train,
                split.validation,
                settings,
                folder / MODEL,
                cache=cache,
                encoder=encoder,
                progress=mirror.progress,
                members=[task.member],
            )
        mirror.send_changes()
    return trial
