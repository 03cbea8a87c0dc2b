"""The review queues in a workspace."""

import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from dissensus.agreement.violations import flagged_labels
from dissensus.data import DEMO, Dataset, DissensusError, files, unknown
from dissensus.data.wording import count
from dissensus.importing.posts import Headings, Warn
from dissensus.models.cut_posts import CutPosts
from dissensus.models.prediction import PoolPrediction
from dissensus.review.annotating import with_decisions
from dissensus.review.queue import ORDERS
from dissensus.review.scoring import NO_TEXT, column_warnings, posts_of
from dissensus.workspace.appending.ids import find_losses
from dissensus.workspace.datasets import DatasetInfo, Datasets
from dissensus.workspace.home import Home, check_name, free_name
from dissensus.workspace.permissions import authorise
from dissensus.workspace.queue import INPUT, POOL, SPEC, Queue, QueueSpec
from dissensus.workspace.run import Run
from dissensus.workspace.runs import Runs

MOST_QUEUED = 1_000_000


class Queues:
    """Make, find and delete queues, and turn their decisions into annotations."""

    def __init__(self, home: Home, datasets: Datasets, runs: Runs) -> None:
        self._home = home
        self._datasets = datasets
        self._runs = runs
        self._folder = home.path / "reviews"

    def all(self) -> list[Queue]:
        """Every queue, the oldest first. A damaged one doesn't hide the others."""
        queues = []
        for folder in self._folder.glob("*/"):
            with suppress(DissensusError):
                queues.append(Queue(folder, self._home))
        return sorted(queues, key=lambda queue: queue.spec.created)

    def unreadable(self) -> list[Path]:
        """The folders of queues that are too damaged to list."""
        return sorted(set(self._folder.glob("*/")) - {queue.folder for queue in self.all()})

    def on(self, dataset: str) -> list[Queue]:
        """The queues of a dataset's runs, and any whose own dataset has been deleted."""
        others = set(self._datasets.names()) - {dataset}
        return [queue for queue in self.all() if queue.spec.dataset not in others]

    def get(self, name: str) -> Queue:
        """The queue with this name."""
        by_name = {queue.name: queue for queue in self.all()}
        if name not in by_name:
            raise unknown("queue", name, by_name)
        return by_name[name]

    def free_name(self, wanted: str) -> str:
        """This name, or the first of `name 2`, `name 3`… that no queue has."""
        return free_name(wanted, {queue.name for queue in self.all()}.__contains__)

    def create(
        self,
        name: str,
        run: Run,
        posts: pd.DataFrame | None = None,
        *,
        flagged: Collection[str] | None = None,
        text: str | None = None,
        context: str | None = None,
        order: str = "uncertainty",
        warn: Warn = warnings.warn,
    ) -> Queue:
        """Queue new posts, which a background job scores; or else the run's held-out items.

        Args:
            posts: a table of them. Rows without a text are left out.
            flagged: the labels that count as a violation; by default the positive one, or the
                upper half of an ordinal scale.
            text, context: the columns of the posts and of what they reply to, as for `Run.predict`.
            order: the one that the desk starts in: by "uncertainty", "doubt" or "harm".
            warn: is told if a model that reads context gets none, and if posts are cut short.
        """
        authorise(self._home, "create queue", items=0 if posts is None else len(posts))
        check_name(name, "queue")
        scale, pool = run.card().scale, None
        spec = QueueSpec(
            name=name,
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            run=run.name,
            run_id=run.id,
            dataset=run.spec.dataset,
            task=run.spec.task,
            fingerprint=run.spec.fingerprint,
            simulated=run.spec.simulated,
            held_out=posts is None,
            scale=scale,
            flagged=flagged_labels(scale, flagged),
            order=order,
            item_effect=run.card().has_item_effect,
        )
        if order not in ORDERS:
            raise unknown("order", order, ORDERS)
        if order == "harm" and not spec.flagged:
            raise DissensusError(
                "To order by harm, say which labels count as a violation (--flag)."
            )
        if posts is None:
            items, pool = _held_out_posts(run)
            return self._store(spec, items.filter(["text", "context"]).reset_index(), pool)
        headings = Headings(run.spec.headings, {"text": text, "context": context})
        posts = _with_text(posts, headings)
        cut = CutPosts(run.card(), run.encoder).add(posts_of(posts, headings))
        for warning in (*column_warnings(run.card(), posts, headings), *cut.warnings()):
            warn(warning)
        spec = replace(spec, columns=headings.find(posts.columns))
        return self._launch(self._store(spec, posts, pool))

    def resume(self, name: str) -> Queue:
        """Score a queue's posts again, after that failed or was cancelled."""
        authorise(self._home, "resume")
        queue = self.get(name)
        if not (status := queue.status()).interrupted:
            raise DissensusError(f'Queue "{name}" is {status.state}, so it can\'t be resumed.')
        return self._launch(queue)

    def run_of(self, queue: Queue) -> Run:
        """The run that scored a queue."""
        with suppress(DissensusError):
            if (run := self._runs.get(queue.spec.run)).id == queue.spec.run_id:
                return run
        raise DissensusError(f'The run "{queue.spec.run}" has been deleted.')

    def add_to_dataset(self, name: str, *, warn: Warn = warnings.warn) -> DatasetInfo:
        """Store a queue's dataset again with the decisions as annotations, as a new version.

        The demo never changes, so its new versions are those of "demo reviewed".

        Args:
            warn: is told if undone decisions take items or reviewers out of the dataset.
        """
        authorise(self._home, "save dataset")
        queue = self.get(name)
        spec = queue.spec
        queue.job.require_done(f'Queue "{name}"')
        if spec.fingerprint not in self._datasets.fingerprints(spec.dataset):
            raise DissensusError(
                f'The dataset "{spec.dataset}" that this queue belongs to has been deleted. '
                "Export the decisions instead."
            )
        target = f"{DEMO} reviewed" if spec.dataset == DEMO else spec.dataset
        with self._home.lock("reviews"):
            source = target if target in self._datasets.names() else spec.dataset
            info = self._datasets.info(source)
            tasks = self._datasets.load_all(info)
            number = info.task_number(spec.task)
            before, earlier = tasks[number], self._history(source, spec.task)
            decided = {
                each.tag: each.decided()
                for each in self.all()
                if each.spec.dataset == spec.dataset and each.status().state == "done"
            }
            tasks[number] = with_decisions(before, queue.tag, decided, earlier)
            if tasks[number].fingerprint == before.fingerprint:
                raise DissensusError(f'There is no decision that "{source}" doesn\'t hold already.')
            lost = find_losses([before], [tasks[number]], info.version + 1).sentence
            notes = [f"{lost} Their decisions were undone."] if lost else []
            provenance = replace(info, warnings=[*info.warnings, *notes])
            after = info.version if source == target else None
            saved = self._datasets.store(target, tasks, provenance, after=after)
        for note in notes:
            warn(note)
        return saved

    def delete(self, name: str) -> None:
        """Delete a queue with its decisions."""
        authorise(self._home, "delete queue")
        queue = self.get(name)
        queue.job.cancel()
        files.remove_folder(queue.folder, self._home.scratch)

    def _history(self, dataset: str, task: str) -> Iterator[Dataset]:
        """A task in each version of a dataset, the newest first."""
        for version in self._datasets.versions(dataset)[::-1]:
            if task in self._datasets.info(dataset, version).task_names:
                yield self._datasets.load(dataset, task, version)

    def _store(self, spec: QueueSpec, posts: pd.DataFrame, pool: PoolPrediction | None) -> Queue:
        target = self._folder / uuid.uuid4().hex  # so a stale tab can't write to a namesake
        with self._home.lock("reviews"), files.scratch_folder(self._home.scratch) as folder:
            if self.free_name(spec.name) != spec.name:
                raise DissensusError(f'There is already a queue called "{spec.name}".')
            files.write_json(folder / SPEC, asdict(spec))
            files.write_parquet(folder / INPUT, posts)
            draft = Queue(folder, self._home)
            draft.log.create()
            if pool is None:
                draft.job.prepare()
            else:
                files.write_arrays(folder / POOL, pool._asdict())
                draft.job.mark_done()
            files.move_into_place(folder, target)
        return Queue(target, self._home)

    def _launch(self, queue: Queue) -> Queue:
        self._home.create()
        queue.job.prepare()
        queue.job.start("score", self._home.path, queue.name)
        return queue


def _held_out_posts(run: Run) -> tuple[pd.DataFrame, PoolPrediction]:
    """A judge may have answered items that have no text to review."""
    held_out = run.held_out()
    if not held_out.dataset.has_text:
        raise DissensusError("Reviewers read the items' texts, and this dataset has none.")
    held_out = held_out.only_items(held_out.dataset.items["text"].dropna().index)
    return held_out.dataset.items, held_out.prediction.pool


def _with_text(posts: pd.DataFrame, headings: Headings) -> pd.DataFrame:
    if len(posts) > MOST_QUEUED:
        raise DissensusError(
            f"A queue holds up to {count(MOST_QUEUED, 'post')}, not {len(posts):,}. Split the file."
        )
    posts = posts.rename(columns=str).astype("str").reset_index(drop=True)
    if (posts := posts.loc[posts_of(posts, headings).index]).empty:
        raise DissensusError(NO_TEXT)
    return posts
