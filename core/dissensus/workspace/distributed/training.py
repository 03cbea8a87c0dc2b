"""A run's fits as Ray tasks: one for each fit, after one for each member of a tuned ensemble."""

import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import ray
from ray.util.queue import Queue

from dissensus.evaluation.trial import MODEL
from dissensus.models.card import FINISHED, member_folder
from dissensus.models.lesson import Lesson
from dissensus.models.progress import FINE_TUNING, Progress, Step
from dissensus.models.stock import Stock
from dissensus.wording import count
from dissensus.workspace.distributed.driver import Share, connected
from dissensus.workspace.distributed.mirror import receive
from dissensus.workspace.distributed.tasks import Supplies, Task, perform
from dissensus.workspace.distributed.worker import PackedEncoder, Parcel, Setup
from dissensus.workspace.files import scratch_folder
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import POLL_SECONDS
from dissensus.workspace.pending import Pending

NEWS_IN_FLIGHT = 32  # beyond that workers wait, so a slow disk here can't fill the memory


def train_on_ray(address: str, home: Home, pending: Pending, progress: Progress) -> None:
    """Train, test and store the fits."""
    progress(Step("Connecting to Ray"))
    with connected(address):
        share, pack = Share.of_a_task(pending.spec.settings.device), cache(PackedEncoder.of)
        encoders, tasks = {}, []
        with scratch_folder(home.scratch) as scratch:
            stock = Stock(scratch, home.embeddings)
            for number, split, settings in pending:
                progress(Step("Preparing"))
                lesson = Lesson.of(split.train, split.validation, settings)
                stock.add(lesson, split.held_out.items, progress)
                encoders[number] = pack(lesson.encoder)
                tasks += _tasks_of(number, lesson, pending.folder(number))
            vectors = Parcel.of(stock.folder)
        news = Queue(NEWS_IN_FLIGHT, {"num_cpus": 0})
        supplies = Supplies(
            pending.spec, pending.dataset, encoders, vectors, Setup(share.cpus), news
        )
        try:
            Dispatch(tasks, pending, supplies, share, progress).run()
        finally:
            news.shutdown(force=True)


def _tasks_of(number: int, lesson: Lesson, folder: Path) -> list[Task]:
    members = range(len(lesson.members))
    if not lesson.settings.fine_tune or len(members) == 1:
        return [Task(number)]
    left = [n for n in members if not (member_folder(folder / MODEL, n) / FINISHED).exists()]
    return [*(Task(number, member) for member in left), Task(number)]


class Dispatch:
    """Starts each task once those that it needs have ended, and stores what comes back."""

    def __init__(
        self,
        tasks: Iterable[Task],
        pending: Pending,
        supplies: Supplies,
        share: Share,
        progress: Progress,
    ) -> None:
        self._waiting = list(tasks)
        self._running: dict[ray.ObjectRef, Task] = {}
        self._done = dict.fromkeys(self._waiting, 0.0)
        self._pending = pending
        self._news = supplies.news
        self._supplies = ray.put(supplies)
        self._progress = progress
        self._at_once = share.at_once
        self._drafts = pending.unfinished / "arriving"
        # No retries: they would start from stale files, and resuming starts from the newest.
        self._perform = ray.remote(num_cpus=share.cpus, num_gpus=share.gpus, max_retries=0)(perform)

    def run(self) -> None:
        """Until every task has ended. If one fails, the others are stopped."""
        shutil.rmtree(self._drafts, ignore_errors=True)
        self._drafts.mkdir(parents=True)
        self._progress(Step("Waiting for a Ray worker"))
        try:
            while self._waiting or self._running:
                self._start_those_ready()
                ended, _ = ray.wait(list(self._running), timeout=POLL_SECONDS)
                self._take_news()  # afterwards, so that it holds all that an ended task sent
                for result in ended:
                    task, trial = self._running.pop(result), ray.get(result)
                    if trial:
                        self._pending.store(task.fit, trial)
                    self._report(task, 1)
        finally:
            for result in self._running:
                ray.cancel(result)

    def _start_those_ready(self) -> None:
        unfinished = [*self._waiting, *self._running.values()]
        lacking_members = {task.fit for task in unfinished if task.member is not None}
        for task in list(self._waiting):
            # Ray lends out the CPUs of a task that is sending news, so it would start them all.
            if len(self._running) >= self._at_once:
                return
            folder = self._pending.folder(task.fit)
            if task.member is not None:
                so_far = Parcel.of(folder, member_folder(folder / MODEL, task.member).rglob("*"))
            elif task.fit not in lacking_members:
                so_far = Parcel.of(folder)
            else:
                continue
            self._waiting.remove(task)
            self._running[self._perform.remote(task, so_far, self._supplies)] = task

    def _take_news(self) -> None:
        for task, news in self._news.get_nowait_batch(self._news.qsize()):
            if not isinstance(news, Step):
                draft = self._drafts / f"{task.fit}-{task.member}"
                receive(news, self._pending.folder(task.fit), draft)
            elif len(self._done) == 1:
                self._progress(news)
            else:
                tuning = news.stage == FINE_TUNING
                self._report(task, news.done / news.total if tuning else self._done[task])

    def _report(self, task: Task, done: float) -> None:
        self._done[task] = done
        stage = f"Training on Ray, in {count(len(self._done), 'task')}"
        self._progress(Step(stage, round(100 * sum(self._done.values())), 100 * len(self._done)))
