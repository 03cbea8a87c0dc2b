"""The review queues in a workspace."""

import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from dissensus.agreement.violations import flagged_labels
from dissensus.data import DEMO, Dataset, DissensusError, files, unknown
from dissensus.data.exclusions import without_annotators
from dissensus.data.wording import quoted
from dissensus.importing.posts import Headings, Warn
from dissensus.review.annotating import with_decisions
from dissensus.review.checks import UNCHECKED, QueueSettings
from dissensus.review.policy import Policy
from dissensus.review.queue import ORDERS, sort_keys
from dissensus.review.scoring import NO_TEXT, column_warnings, posts_of
from dissensus.workspace.appending.ids import find_losses
from dissensus.workspace.arrivals import Batch, check_room, receipt_of
from dissensus.workspace.datasets import DatasetInfo, Datasets
from dissensus.workspace.home import Home, check_name, free_name
from dissensus.workspace.permissions import authorise
from dissensus.workspace.policies import Policies
from dissensus.workspace.queue import SPEC, Queue, QueueSpec
from dissensus.workspace.run import Run
from dissensus.workspace.runs import Runs


class Queues:
    """Make, feed, find and delete queues, and turn their decisions into annotations."""

    def __init__(self, home: Home, datasets: Datasets, runs: Runs) -> None:
        self._home = home
        self._datasets = datasets
        self._runs = runs
        self._policies = Policies(home)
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
        settings: QueueSettings | None = None,
        warn: Warn = warnings.warn,
    ) -> Queue:
        """Queue new posts, which a background job scores; or else the run's held-out items.

        Args:
            posts: a table of them. Rows without a text are left out. With `pd.DataFrame()` the
                queue starts empty, for `add` or the API to feed.
            flagged: the labels that count as a violation; by default the policy's, else the
                positive one, or the upper half of an ordinal scale.
            text, context: the columns of the posts and of what they reply to, as for `Run.predict`.
            order: the one that the desk starts in: by "uncertainty", "doubt" or "harm", or by one
                of the posts' own columns, the highest first.
            settings: its policy, guidelines and checks. Without any, each post gets one review.
            warn: is told if a model that reads context gets none, and if posts are cut short.
        """
        authorise(self._home, "create queue", items=0 if posts is None else len(posts))
        check_name(name, "queue")
        scale, settings = run.card().scale, settings or UNCHECKED
        policy = self._policies.get(run, settings.policy) if settings.policy else None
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
            flagged=flagged_labels(scale, policy.flagged if policy and not flagged else flagged),
            order=order,
            item_effect=run.card().has_item_effect,
            judge_column=run.spec.judge_column,
        )
        _check_order(spec, posts)
        _check_flagged(spec, policy)
        if posts is None or posts.columns.empty:
            with self._storing(spec, settings, policy) as draft:
                if posts is None:
                    outcomes = draft.arrivals.receive(_held_out_posts(run))
                    draft.incoming.finish(receipt_of(outcomes))
                draft.job.mark_done()
            return self.get(name)
        check_room(0, len(posts))
        headings = Headings(run.spec.headings, {"text": text, "context": context})
        posts = _with_text(posts, run, headings, warn)
        columns = headings.find(posts.columns)
        with self._storing(replace(spec, columns=columns), settings, policy) as draft:
            draft.incoming.put(posts, columns)
            draft.job.prepare()
        return self._launch(self.get(name))

    def add(
        self,
        name: str,
        posts: pd.DataFrame,
        *,
        text: str | None = None,
        context: str | None = None,
        warn: Warn = warnings.warn,
    ) -> Queue:
        """Have a background job score more posts, and pass them through the queue's policy.

        A post that the queue already has is left out. The arguments are as for `create`.
        """
        authorise(self._home, "add file", items=len(posts))
        queue = self.get(name)
        check_room(queue.arrivals.count(), len(posts))
        run = self.run_of(queue)
        headings = Headings(queue.headings(run), {"text": text, "context": context})
        posts = _with_text(posts, run, headings, warn)
        columns = headings.find(posts.columns)
        for role, usual in queue.spec.columns.items():  # so that an export has one such column
            if usual and columns[role] and usual not in posts:
                posts, columns[role] = posts.rename(columns={columns[role]: usual}), usual
        with self._home.lock("reviews"):
            if (status := queue.status()).state != "done":
                remedy = "Wait for it" if status.active else "Resume that, or drop it"
                raise DissensusError(f'Queue "{name}" hasn\'t scored its last file. {remedy}.')
            queue.incoming.put(posts, columns)
            return self._launch(queue)

    def configure(self, name: str, settings: QueueSettings) -> None:
        """Change a queue's settings. Posts that have arrived keep the action that they got."""
        authorise(self._home, "change queue")
        queue, policy = self.get(name), None
        before = queue.arrivals.periods()[-1]
        try:
            if settings.policy:
                policy = self._policies.get(self.run_of(queue), settings.policy)
        except DissensusError:
            if settings.policy != before.settings.policy:
                raise
            policy = before.policy  # the queue's copy outlives the saved one
        _check_flagged(queue.spec, policy)
        queue.arrivals.configure(settings, policy)

    def resume(self, name: str) -> Queue:
        """Score a queue's last file again, after that failed or was cancelled."""
        authorise(self._home, "resume")
        return self._launch(self._interrupted(name))

    def drop_file(self, name: str) -> None:
        """Give up on that file instead. None of its posts is in the queue."""
        authorise(self._home, "cancel")
        queue = self._interrupted(name)
        queue.incoming.drop()
        queue.job.mark_done()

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
        queue.held()  # which says why, if it has no posts yet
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
                if each.spec.dataset == spec.dataset and each.is_ready
            }
            after_review = with_decisions(before, queue.tag, decided, earlier)
            [tasks[number]] = without_annotators([after_review], info.excluded)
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

    def _interrupted(self, name: str) -> Queue:
        queue = self.get(name)
        if not (status := queue.status()).interrupted:
            raise DissensusError(f'Queue "{name}" is {status.state}, so it can\'t be resumed.')
        return queue

    @contextmanager
    def _storing(
        self, spec: QueueSpec, settings: QueueSettings, policy: Policy | None
    ) -> Iterator[Queue]:
        """A draft of a queue, which appears whole or not at all."""
        with self._home.lock("reviews"), files.scratch_folder(self._home.scratch) as scratch:
            if self.free_name(spec.name) != spec.name:
                raise DissensusError(f'There is already a queue called "{spec.name}".')
            folder = scratch / uuid.uuid4().hex  # so a stale tab can't write to a namesake
            folder.mkdir()
            files.write_json(folder / SPEC, asdict(spec))
            draft = Queue(folder, self._home)
            draft.file.create()
            draft.arrivals.configure(settings, policy)
            yield draft
            files.move_into_place(folder, self._folder / folder.name)

    def _launch(self, queue: Queue) -> Queue:
        self._home.create()
        queue.job.prepare()
        queue.job.start("score", self._home.path, queue.name)
        return queue


def _check_order(spec: QueueSpec, posts: pd.DataFrame | None) -> None:
    if spec.order == "harm" and not spec.flagged:
        raise DissensusError("To order by harm, say which labels count as a violation (--flag).")
    if spec.order in ORDERS or (posts is not None and posts.columns.empty):
        return
    table = pd.DataFrame() if posts is None else posts.rename(columns=str)
    if spec.order not in table:
        raise unknown("order", spec.order, [*ORDERS, *table])
    if sort_keys(table[spec.order].astype("str")) is None:
        raise DissensusError(f'To order by "{spec.order}", it must hold numbers or ISO dates.')


def _check_flagged(spec: QueueSpec, policy: Policy | None) -> None:
    if policy and set(policy.flagged) != set(spec.flagged):
        raise DissensusError(
            f"That policy counts {quoted(policy.flagged)} as a violation, and the queue "
            f"{quoted(spec.flagged) or 'no label'}. Make a new queue for it."
        )


def _held_out_posts(run: Run) -> Batch:
    """A judge may have answered items that have no text to review."""
    held_out = run.held_out()
    if not held_out.dataset.has_text:
        raise DissensusError("Reviewers read the items' texts, and this dataset has none.")
    held_out = held_out.only_items(held_out.dataset.items["text"].dropna().index)
    given = held_out.dataset.items.filter(["text", "context"]).reset_index()
    posts = given.reindex(columns=["item", "text", "context"])
    return Batch(given, posts, held_out.as_new_posts)


def _with_text(table: pd.DataFrame, run: Run, headings: Headings, warn: Warn) -> pd.DataFrame:
    """The rows that a run can score, as text."""
    table = table.rename(columns=str).astype("str").reset_index(drop=True)
    if (posts := posts_of(table, headings)).empty:
        raise DissensusError(NO_TEXT)
    run.check_columns(table)
    cut = run.cut_posts().add(posts)
    for warning in (*column_warnings(run.card(), table, headings), *cut.warnings()):
        warn(warning)
    return table.loc[posts.index]
