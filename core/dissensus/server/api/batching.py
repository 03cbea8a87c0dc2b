"""Scoring the posts of concurrent requests together, in one thread that owns the models."""

import asyncio
import heapq
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from dissensus.server.api.messages import MOST_POSTS_WAITING, Refusal

POSTS_A_BATCH, CHARACTERS_A_BATCH = 32, 6_000

Row = dict[str, Any]


class Task(NamedTuple):
    """One post to score. Its `turn` is its place in its request, so a large one delays nobody."""

    turn: int
    ticket: int
    run: str
    post: Row
    result: Future[Any]


class Batcher:
    """Whatever has arrived while a batch was being scored makes up the next.

    Args:
        score: from a run's name and some posts to a result for each.
    """

    def __init__(self, score: Callable[[str, list[Row]], Sequence[Any]]) -> None:
        self._score = score
        self._tasks: list[Task] = []  # a heap
        self._changed = threading.Condition()
        self._tickets = itertools.count()
        self._stopping = False

    async def score(self, run: str, posts: Sequence[Row]) -> list[Any]:
        """The result for each post."""
        tasks = [Task(n, next(self._tickets), run, post, Future()) for n, post in enumerate(posts)]
        with self._changed:
            if len(tasks) > 1 and len(self._tasks) + len(tasks) > MOST_POSTS_WAITING:
                raise Refusal(429, "Too many posts are waiting to be scored. Try again shortly.")
            for task in tasks:
                heapq.heappush(self._tasks, task)
            self._changed.notify()
        return [await asyncio.wrap_future(task.result) for task in tasks]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Score whatever comes, until the block ends."""
        worker = threading.Thread(target=self._work, daemon=True)
        worker.start()
        try:
            yield
        finally:
            with self._changed:
                self._stopping = True
                self._changed.notify()
            worker.join()

    def _work(self) -> None:
        # After each small product, NumPy's own threads would spin on a core that torch needs.
        with ThreadpoolController().select(internal_api="openblas").limit(limits=1):
            while batch := self._next_batch():
                self._finish([each for each in batch if each.result.set_running_or_notify_cancel()])

    def _next_batch(self) -> list[Task]:
        with self._changed:
            self._changed.wait_for(lambda: self._tasks or self._stopping)
            batch: list[Task] = []
            size = 0
            while self._tasks and len(batch) < POSTS_A_BATCH and size < CHARACTERS_A_BATCH:
                batch.append(heapq.heappop(self._tasks))
                size += len(batch[-1].post["text"])
            return batch

    def _finish(self, batch: list[Task]) -> None:
        """If a batch fails, each post is tried alone, so that one request can't fail another."""
        for run in {task.run for task in batch}:
            tasks = [task for task in batch if task.run == run]
            try:
                results = self._score(run, [task.post for task in tasks])
            except Exception as error:
                if len(tasks) == 1:
                    tasks[0].result.set_exception(error)
                else:
                    for task in tasks:
                        self._finish([task])
            else:
                for task, result in zip(tasks, results, strict=True):
                    task.result.set_result(result)
