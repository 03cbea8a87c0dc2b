"""What the API does with posts: score them, apply a policy, and put them in a queue."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.violations import flagged_labels
from dissensus.data import DissensusError, unknown
from dissensus.data.wording import quoted
from dissensus.importing.posts import POST_ROLES
from dissensus.importing.values import tidy_cell
from dissensus.models.prediction import PoolPrediction
from dissensus.models.predictor import ReadsColumns
from dissensus.review.checks import QueueSettings
from dissensus.review.policy import Policy
from dissensus.review.scoring import DIGITS, input_names, predict_columns, score_names
from dissensus.server.api.batching import Batcher, Row
from dissensus.server.api.messages import MOST_POSTS, Refusal, ScoreRequest
from dissensus.workspace.arrivals import Batch
from dissensus.workspace.home import check_name
from dissensus.workspace.queue import Queue
from dissensus.workspace.workspace import Workspace

COLUMNS = pd.Index(POST_ROLES, object)
MOST_QUEUES = 100  # in the workspace, before a request can no longer start another


class Scored(NamedTuple):
    """One post's `columns` as `predict` writes them, and its row of each array of the `pool`."""

    columns: Row
    pool: tuple[Any, ...]


class Target(NamedTuple):
    """What a request's names stand for."""

    run: str
    policy: Policy | None
    queue: Queue | None


class Service:
    """Some runs, loaded and ready.

    Args:
        policy, queue: for requests that name none.
        attributes: the run behind each of Perspective's attributes.
    """

    def __init__(
        self,
        workspace: Workspace,
        runs: Sequence[str],
        *,
        policy: str | None = None,
        queue: str | None = None,
        attributes: Mapping[str, str] | None = None,
    ) -> None:
        self._workspace, self._policy, self.usual_queue = workspace, policy, queue
        self.runs = {name: workspace.runs.get(name) for name in runs}
        self.attributes = dict(attributes or ({"TOXICITY": runs[0]} if len(self.runs) == 1 else {}))
        for name in self.attributes.values():
            self._served(name)
        if policy:
            for run in self.runs.values():
                workspace.policies.get(run, policy)  # refuses one that the run lacks
        self.models = {name: run.live_model() for name, run in self.runs.items()}
        self._queues: dict[str, Queue] = {}
        self._opening = threading.Lock()
        self.batcher = Batcher(self._score_batch)
        if queue:
            self._target(None, None, queue, store=True)

    def warm_up(self) -> None:
        """Load each model now, so that the first request doesn't wait, and a fault shows."""
        for name, model in self.models.items():
            if not isinstance(model, ReadsColumns):
                self._score_batch(name, [{"text": "ready"}])

    async def score(self, asked: ScoreRequest) -> list[Row]:
        """The reply's posts. Those for a queue are on the disk before it returns."""
        if len(asked.posts) > MOST_POSTS:
            raise Refusal(413, f"A request can have up to {MOST_POSTS} posts.")
        given = [post.model_dump(exclude_unset=True) for post in asked.posts]
        queue, store = asked.queue or self.usual_queue, not asked.do_not_store
        target = await self.target(asked.run, asked.policy, queue, store=store)
        read = [n for n, post in enumerate(given) if tidy_cell(post["text"])]
        posts = [given[n] for n in read]
        scored = await self.batcher.score(target.run, posts)
        added = [each.columns for each in scored]
        scale = self.models[target.run].scale
        if posts and target.policy:
            actions = target.policy.apply_to_pool(pool_of(scored), scale)
            added = _joined(added, actions.astype({"harm": float}).round(DIGITS))
        if posts and target.queue and store:
            outcomes = await self.store(target.queue, posts, scored)
            added = _joined(added, outcomes if target.policy else outcomes.drop(columns="action"))
        blank = dict.fromkeys(added[0] if added else score_names(scale, bool(target.policy)))
        by_place = dict(zip(read, added, strict=True))
        return [_beside(post, by_place.get(n, blank)) for n, post in enumerate(given)]

    async def target(
        self, run: str | None, policy: str | None, queue: str | None, *, store: bool
    ) -> Target:
        """Look up a request's names. A missing queue is started, if posts are to be stored."""
        if queue is None:
            return self._target(run, policy, None, store=store)
        return await asyncio.to_thread(self._target, run, policy, queue, store=store)

    async def store(self, queue: Queue, posts: list[Row], scored: list[Scored]) -> pd.DataFrame:
        """Pass posts through a queue's policy, and return as `Arrivals.receive` does."""
        headings = {role: name for role, name in queue.spec.columns.items() if name}
        given = pd.DataFrame(posts, dtype=object).astype("str")
        given = given.rename(columns={r: name for r, name in headings.items() if name not in given})
        try:
            return await asyncio.to_thread(
                queue.arrivals.receive, Batch(given, _as_posts(posts), pool_of(scored))
            )
        except DissensusError as error:
            raise Refusal(503, f"Nothing was stored. {error}") from error

    def flagged(self, target: Target) -> tuple[str, ...]:
        """The labels whose share of the votes is a post's harm."""
        chosen = target.policy.flagged if target.policy else None
        if not (labels := flagged_labels(self.models[target.run].scale, chosen)):
            raise DissensusError(
                f'No label of "{target.run}" is known to be the harmful one. Start the server with '
                "a policy that says which (--policy)."
            )
        return labels

    def _target(
        self, run: str | None, policy: str | None, queue: str | None, *, store: bool
    ) -> Target:
        found = self._open(queue, run, policy or self._policy, store) if queue else None
        name = self._served(run or (found.spec.run if found else None))
        if found and found.spec.run_id != self.runs[name].id:
            raise DissensusError(f'Queue "{queue}" belongs to another run than this "{name}".')
        period = found.arrivals.periods()[-1] if found else None
        policy = policy or (period and period.settings.policy) or self._policy
        if period and policy != period.settings.policy:
            has = f'the policy "{period.settings.policy}"' if period.policy else "no policy"
            raise DissensusError(
                f'Queue "{queue}" has {has}. To use "{policy}", change its settings.'
            )
        if period:
            return Target(name, period.policy, found)
        rule = self._workspace.policies.get(self.runs[name], policy) if policy else None
        return Target(name, rule, None)

    def _open(self, name: str, run: str | None, policy: str | None, start: bool) -> Queue | None:
        check_name(name, "queue")
        queues = self._workspace.queues
        with self._opening:
            if (known := self._queues.get(name)) and known.folder.is_dir():
                return known
            self._queues = {queue.name: queue for queue in queues.all()}
            if start and name not in self._queues:
                if len(self._queues) >= MOST_QUEUES:
                    raise DissensusError(f'There is no queue "{name}", and no room for another.')
                scorer = self.runs[self._served(run)]
                settings = QueueSettings(policy) if policy else None
                self._queues[name] = queues.create(name, scorer, pd.DataFrame(), settings=settings)
            return self._queues.get(name)

    def _served(self, name: str | None) -> str:
        if name is None and len(self.runs) > 1:
            raise DissensusError(f'Say which "run" to use: {quoted(self.runs, last="or")}.')
        if name is not None and name not in self.runs:
            raise unknown("run", name, self.runs, where="this server")
        return name or next(iter(self.runs))

    def _score_batch(self, run: str, given: list[Row]) -> list[Scored]:
        model, posts = self.models[run], _as_posts(given)
        if isinstance(model, ReadsColumns):  # one by one, so that none passes on another's fields
            answers = [model.columns_of(pd.DataFrame([post], dtype=object)) for post in given]
            posts = posts.join(pd.concat(answers, ignore_index=True))
        columns, pool = predict_columns(model, posts)
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [
            Scored(dict(zip(columns, row, strict=True)), own)
            for row, own in zip(rows, zip(*pool, strict=True), strict=True)
        ]


def pool_of(scored: Sequence[Scored]) -> PoolPrediction:
    """The prediction for some posts together."""
    return PoolPrediction(*map(np.array, zip(*(each.pool for each in scored), strict=True)))


def _as_posts(given: list[Row]) -> pd.DataFrame:
    """As `posts_of` gives them, but sooner: most requests have one post."""
    cells = [[tidy_cell(post.get(role) or "") or None for role in POST_ROLES] for post in given]
    return pd.DataFrame(np.array(cells, object), columns=COLUMNS, dtype=object)


def _joined(rows: list[Row], more: pd.DataFrame) -> list[Row]:
    return [row | new for row, new in zip(rows, more.to_dict("records"), strict=True)]


def _beside(given: Row, added: Row) -> Row:
    """As in `predict`'s files, a field of the caller's with the name of ours gets " (input)"."""
    names = input_names(given, added)
    return {names.get(name, name): value for name, value in given.items()} | added
