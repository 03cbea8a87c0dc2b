"""A run's fits as Ray tasks: one for each fit, after one for each member of a tuned ensemble.

Workers send their progress and files to the driver, which alone writes to a workspace.
"""

import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import ray
from ray.util.queue import Queue

from dissensus.data import Dataset
from dissensus.data.files import move_into_place, remove_file, scratch_folder
from dissensus.data.wording import count
from dissensus.evaluation.fit import MODEL, FitEvaluation, fit_and_evaluate
from dissensus.evaluation.splits import splits_of
from dissensus.jobs.ray import cluster
from dissensus.jobs.training import PendingFits
from dissensus.models.baselines import majority_settings
from dissensus.models.card import FINISHED, member_folder
from dissensus.models.catalog import MODELS
from dissensus.models.neural.architecture import architecture_of
from dissensus.models.neural.plan import PrecomputedEmbeddings, TrainingPlan
from dissensus.models.progress import FINE_TUNING, Progress, Step
from dissensus.models.training import Training
from dissensus.workspace.home import Home
from dissensus.workspace.run_spec import Spec
from dissensus.workspace.status import POLL_SECONDS

MESSAGES_IN_FLIGHT = 32  # beyond that workers wait, so a slow disk here can't fill the memory


class Written(NamedTuple):
    """The chunks since the last such message make up this file."""

    name: str


class Removed(NamedTuple):
    """This file is no more."""

    name: str


Message = Step | bytes | Written | Removed


class Mirror:
    """On a worker, sends `(sender, message)` of a task's steps and of changes in its folder."""

    def __init__(self, folder: Path, queue: Queue, sender: object) -> None:
        self._folder = folder
        self._queue = queue
        self._sender = sender
        self._sent = self._files()
        self._last = Step(""), 0.0

    def progress(self, step: Step) -> None:
        """Training waits while this runs, so no file is half written."""
        last, at = self._last
        same = (step.stage, step.curve) == (last.stage, last.curve)
        if not same or time.monotonic() - at >= POLL_SECONDS:
            self.send_changes()
            self._send(step)
            self._last = step, time.monotonic()

    def send_changes(self) -> None:
        """In an order that leaves the driver a folder to resume from, wherever it is cut short."""
        files = self._files()
        for name in sorted(files, key=lambda name: name.endswith(FINISHED)):
            if files[name] != self._sent.get(name):
                for chunk in cluster.chunks_of(self._folder / name):
                    self._send(chunk)
                self._send(Written(name))
        for name in self._sent.keys() - files.keys():
            self._send(Removed(name))
        self._sent = files

    def _send(self, message: Message) -> None:
        self._queue.put((self._sender, message))

    def _files(self) -> dict[str, tuple[int, int]]:
        stats = {path: path.stat() for path in self._folder.rglob("*") if path.is_file()}
        return {
            cluster.name_in(self._folder, p): (s.st_ino, s.st_mtime_ns) for p, s in stats.items()
        }


def receive(message: bytes | Written | Removed, folder: Path, draft: Path) -> None:
    """On the driver, make the same change. A file grows in `draft` until it is whole."""
    if isinstance(message, Removed):
        remove_file(folder / message.name)
    elif isinstance(message, Written):
        draft.touch()
        move_into_place(draft, folder / message.name)
    else:
        with draft.open("ab") as file:
            file.write(message)


class Task(NamedTuple):
    """Fine-tuning one member of a fit; or, without a member, all that is left of the fit."""

    fit: int
    member: int | None = None


@dataclass(frozen=True)
class RunInputs:
    """What all the tasks of a run share.

    Attributes:
        encoders: of each fit.
        vectors: a cache that holds the dataset's texts.
        messages: the way back to the driver.
    """

    spec: Spec
    dataset: Dataset
    encoders: dict[int, cluster.PackedEncoder]
    vectors: cluster.SharedFiles
    setup: cluster.Setup
    messages: Queue


def perform(task: Task, so_far: cluster.SharedFiles, inputs: RunInputs) -> FitEvaluation | None:
    """Go on from the fit's files so far, and send the driver every file that this adds."""
    spec, packed = inputs.spec, inputs.encoders[task.fit]
    split = next(islice(splits_of(inputs.dataset, spec.splitting), task.fit, None))
    settings, fit = spec.settings_of(task.fit), None
    with cluster.worker_folder(inputs.setup) as scratch:
        folder, cache = so_far.unpack(scratch / "fit"), inputs.vectors.unpack(scratch / "vectors")
        encoder, mirror = packed.unpack(scratch / "encoder"), Mirror(folder, inputs.messages, task)
        if task.member is None:
            fit = fit_and_evaluate(
                split,
                settings,
                folder,
                test_traits=task.fit == 0,
                cache=cache,
                encoder=encoder,
                progress=mirror.progress,
            )
            cards = {role: card.with_encoder(packed.id) for role, card in fit.cards.items()}
            fit = replace(fit, cards=cards)
        else:
            parts = split.train, split.validation
            training = Training(*parts, settings, folder / MODEL, cache, encoder, mirror.progress)
            architecture_of(settings).fit_weights(training, [task.member])
        mirror.send_changes()
    return fit


def train_on_ray(address: str, home: Home, pending: PendingFits, progress: Progress) -> None:
    """Train, test and store the fits."""
    progress(Step("Connecting to Ray"))
    with cluster.connected(address):
        resources = cluster.TaskResources.of_a_task(pending.spec.settings.device)
        pack = cache(cluster.PackedEncoder.of)
        encoders, tasks = {}, []
        with scratch_folder(home.scratch) as scratch:
            embeddings = PrecomputedEmbeddings(scratch, home.embeddings)
            for number, split, settings in pending:
                progress(Step("Preparing"))
                neural = settings if MODELS[settings.model].neural else majority_settings(settings)
                training = Training(split.train, split.validation, neural, scratch)
                plan = architecture_of(neural).plan(training)
                embeddings.add(plan, split.held_out.items, progress)
                encoders[number] = pack(plan.encoder)
                tasks += _tasks_of(number, plan, pending.folder(number))
            vectors = cluster.SharedFiles.of(embeddings.folder)
        messages = Queue(MESSAGES_IN_FLIGHT, {"num_cpus": 0})
        setup = cluster.Setup(resources.cpus)
        inputs = RunInputs(pending.spec, pending.dataset, encoders, vectors, setup, messages)
        try:
            Dispatch(tasks, pending, inputs, resources, progress).run()
        finally:
            messages.shutdown(force=True)


def _tasks_of(number: int, plan: TrainingPlan, folder: Path) -> list[Task]:
    members = range(len(plan.members))
    if not plan.settings.fine_tune or len(members) == 1:
        return [Task(number)]
    left = [n for n in members if not (member_folder(folder / MODEL, n) / FINISHED).exists()]
    return [*(Task(number, member) for member in left), Task(number)]


class Dispatch:
    """Starts each task once those that it needs have ended, and stores what comes back."""

    def __init__(
        self,
        tasks: Iterable[Task],
        pending: PendingFits,
        inputs: RunInputs,
        resources: cluster.TaskResources,
        progress: Progress,
    ) -> None:
        self._waiting = list(tasks)
        self._running: dict[ray.ObjectRef, Task] = {}
        self._done = dict.fromkeys(self._waiting, 0.0)
        self._pending = pending
        self._messages = inputs.messages
        self._inputs = ray.put(inputs)
        self._progress = progress
        self._at_once = resources.at_once
        self._drafts = pending.unfinished / "arriving"
        # No retries: they would start from stale files, and resuming starts from the newest.
        remote = ray.remote(num_cpus=resources.cpus, num_gpus=resources.gpus, max_retries=0)
        self._perform = remote(perform)

    def run(self) -> None:
        """Until every task has ended. If one fails, the others are stopped."""
        shutil.rmtree(self._drafts, ignore_errors=True)
        self._drafts.mkdir(parents=True)
        self._progress(Step("Waiting for a Ray worker"))
        try:
            while self._waiting or self._running:
                self._start_those_ready()
                ended, _ = ray.wait(list(self._running), timeout=POLL_SECONDS)
                self._take_messages()  # afterwards, so that it holds all that an ended task sent
                for result in ended:
                    task, fit = self._running.pop(result), ray.get(result)
                    if fit:
                        self._pending.store(task.fit, fit)
                    self._report(task, 1)
        finally:
            for result in self._running:
                ray.cancel(result)

    def _start_those_ready(self) -> None:
        unfinished = [*self._waiting, *self._running.values()]
        lacking_members = {task.fit for task in unfinished if task.member is not None}
        for task in list(self._waiting):
            # Ray lends out the CPUs of a task that is sending messages, so it would start them all.
            if len(self._running) >= self._at_once:
                return
            folder = self._pending.folder(task.fit)
            if task.member is not None:
                own = member_folder(folder / MODEL, task.member)
                so_far = cluster.SharedFiles.of(folder, own.rglob("*"))
            elif task.fit not in lacking_members:
                so_far = cluster.SharedFiles.of(folder)
            else:
                continue
            self._waiting.remove(task)
            self._running[self._perform.remote(task, so_far, self._inputs)] = task

    def _take_messages(self) -> None:
        for task, message in self._messages.get_nowait_batch(self._messages.qsize()):
            if not isinstance(message, Step):
                draft = self._drafts / f"{task.fit}-{task.member}"
                receive(message, self._pending.folder(task.fit), draft)
            elif len(self._done) == 1:
                self._progress(message)
            else:
                tuning = message.stage == FINE_TUNING
                self._report(task, message.done / message.total if tuning else self._done[task])

    def _report(self, task: Task, done: float) -> None:
        self._done[task] = done
        stage = f"Training on Ray, in {count(len(self._done), 'task')}"
        self._progress(Step(stage, round(100 * sum(self._done.values())), 100 * len(self._done)))
