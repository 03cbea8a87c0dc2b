"""A review queue: posts, what one run says of them, and what people decided."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from dissensus.data import DissensusError, Scale, unknown
from dissensus.data.files import read_parquet, read_record
from dissensus.importing.posts import Headings
from dissensus.models.prediction import PoolPrediction
from dissensus.models.progress import Progress, silently
from dissensus.review.queue import QueueFilter, assess
from dissensus.review.scoring import beside_input, posts_of
from dissensus.workspace.decisions import (
    DECIDED,
    ESCALATED,
    REOPENED,
    SKIPPED,
    WAITING,
    Decisions,
)
from dissensus.workspace.formats import read_pool
from dissensus.workspace.home import Home, check_name
from dissensus.workspace.permissions import authorise
from dissensus.workspace.status import Job, Status

SPEC, INPUT, POOL = "queue.json", "input.parquet", "pool.parquet"
SCORES = ["prediction", "harm", "uncertainty", "doubt", "unfamiliar"]  # those that are exported


@dataclass(frozen=True)
class QueueSpec:
    """The content of `queue.json`.

    Attributes:
        run, run_id, dataset, task, fingerprint, simulated: of the run that scored the posts.
        held_out: whether the posts are items of that dataset, or new ones.
        flagged: the labels that count as a violation.
        columns: which of the new posts' columns is the `text`, and which the `context`.
        order: the one that the desk starts in.
        item_effect: whether that run tells people's disagreement from its own doubt.
    """

    name: str
    created: str
    run: str
    run_id: str
    dataset: str
    task: str
    fingerprint: str
    simulated: bool
    held_out: bool
    scale: Scale
    flagged: tuple[str, ...]
    columns: dict[str, str] = field(default_factory=dict)
    order: str = "uncertainty"
    item_effect: bool = False


class Queue:
    """A stored queue. Get one from `Workspace.queues`. Its posts are numbered from 1."""

    def __init__(self, folder: Path, home: Home) -> None:
        self._home = home
        self.spec = read_record(folder / SPEC, QueueSpec)
        self.name = self.spec.name
        self.folder = folder
        self.id = folder.name
        self.job = Job(folder)
        self.log = Decisions(folder / "decisions.sqlite", self.spec.run, home)

    def __repr__(self) -> str:
        return f"<Queue {self.name!r}, scored by {self.spec.run!r}>"

    @property
    def tag(self) -> str:
        """What marks its items and annotations in a dataset. A name alone can be used again."""
        return f"{self.name} ({self.id[:6]})"

    def status(self) -> Status:
        """How far the scoring of its posts has got."""
        return self.job.status()

    def wait(self, progress: Progress = silently) -> "Queue":
        """Block until its posts are scored, and raise the error if they couldn't be."""
        self.job.wait(progress)
        self.job.require_done(f'Queue "{self.name}"')
        return self

    def cancel(self) -> None:
        """Stop scoring. `Workspace.queues.resume` goes on with the texts not yet encoded."""
        authorise(self._home, "cancel")
        self.job.cancel()

    @cached_property
    def input(self) -> pd.DataFrame:
        """The posts as they were given, with all their columns."""
        table = read_parquet(self.folder / INPUT)
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="post"))

    @cached_property
    def pool(self) -> PoolPrediction:
        """What the run's voters say of each post."""
        self.job.require_done(f'Queue "{self.name}"')
        return read_pool(self.folder / POOL, self.spec.scale)

    @cached_property
    def posts(self) -> pd.DataFrame:
        """A row for each post, indexed by its number.

        Columns: `item`, `text`, `context`, the `prediction`, `uncertainty`, `harm` and `doubt`, and
        the signals `fine_but_uncertain`, `minority_flags` and `unfamiliar`. A long scale adds the
        `spread`.
        """
        given, spec = self.input, self.spec
        posts = given.reindex(columns=["item", "text", "context"]).astype("str")
        if not spec.held_out:
            posts = posts_of(given, Headings(chosen=spec.columns))[["text", "context"]]
            posts.insert(0, "item", f"{self.tag} #" + given.index.astype("str"))
        return posts.join(assess(self.pool, spec.scale, spec.flagged).set_axis(given.index))

    def ranked(self) -> pd.DataFrame:
        """Every post in the queue's own order, with all its columns and what the run says of it."""
        order = QueueFilter(self.spec.order).of(self.posts)
        return self._beside_input(self.posts.loc[order, SCORES].round(6))

    def decide(
        self, post: int, reviewer: str, label: str, note: str = "", *, was: str = WAITING
    ) -> None:
        """Give a post one of the scale's labels.

        Args:
            post: its number in `posts`.
            reviewer: the name that is stored with the decision.
            was: "escalated" for a post that was. If its state has changed, nothing is saved.
        """
        if label not in self.spec.scale.labels:
            raise unknown("label", label, self.spec.scale.labels)
        self._record(post, reviewer, DECIDED, was, note, label)

    def escalate(self, post: int, reviewer: str, note: str = "") -> None:
        """Move a post to the escalations."""
        self._record(post, reviewer, ESCALATED, WAITING, note)

    def skip(self, post: int, reviewer: str, note: str = "", *, was: str = WAITING) -> None:
        """Leave a post to the others; for this reviewer it goes last."""
        self._record(post, reviewer, SKIPPED, was, note)

    def reopen(self, post: int, reviewer: str, note: str = "") -> None:
        """Put a decided post back among the waiting, whoever decided it."""
        self._record(post, reviewer, REOPENED, DECIDED, note)

    def decisions(self) -> pd.DataFrame:
        """The decided and escalated posts, the latest first, with all their columns."""
        standing = self.log.standing().rename(columns={"label": "decision"})
        added = standing.join(self.posts[SCORES].round(6))
        return self._beside_input(added)

    def decided(self) -> pd.DataFrame:
        """The `item`, `text`, `context`, `reviewer` and `label` of each decision that stands."""
        standing = self.log.standing()
        return standing[standing["state"] == DECIDED].join(self.posts)

    def history(self) -> pd.DataFrame:
        """Every step of every reviewer, skips and undos too, the oldest first."""
        events = self.log.history().rename(columns={"label": "decision"})
        return self._beside_input(events.reset_index().set_index("post"))

    def _beside_input(self, added: pd.DataFrame) -> pd.DataFrame:
        given = self.input.loc[added.index].rename(columns={"post": "post (input)"})
        return beside_input(given.reset_index(), added.reset_index(drop=True)).set_index("post")

    def _record(
        self, post: int, reviewer: str, action: str, was: str, note: str, label: str | None = None
    ) -> None:
        check_name(reviewer, "reviewer")
        if post not in self.input.index:
            raise DissensusError(f'Queue "{self.name}" has no post {post}.')
        self.log.record(post, reviewer, action, was=was, label=label, note=note)
