"""A review queue: posts, what one run says of them, and what people decided."""

import sqlite3
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.data import DissensusError, Scale, unknown
from dissensus.data.files import read_parquet, read_record
from dissensus.importing.posts import Headings
from dissensus.models.progress import Progress, silently
from dissensus.review.checks import (
    UNCHECKED,
    Period,
    QueueSettings,
    needs_second_opinion,
    same_decision,
    with_sample_spread,
)
from dissensus.review.quality import Oversight
from dissensus.review.queue import QueueFilter, assess
from dissensus.review.scoring import beside_input, posts_of
from dissensus.workspace.arrivals import Arrivals, Batch, start_period
from dissensus.workspace.decisions import (
    DECIDED,
    DESKS,
    DISPUTED,
    ESCALATED,
    PROPOSED,
    REOPENED,
    SKIPPED,
    WAITING,
    Decisions,
    Step,
)
from dissensus.workspace.formats import read_pool
from dissensus.workspace.home import Home, check_name
from dissensus.workspace.incoming import Incoming
from dissensus.workspace.permissions import authorise
from dissensus.workspace.queue_file import QueueFile
from dissensus.workspace.run import Run
from dissensus.workspace.status import Job, Status

SPEC = "queue.json"
SCORES = ["prediction", "harm", "uncertainty", "doubt", "unfamiliar"]  # those that are exported
ROUTE = ["action", "sampled"]  # exported too, once there has been a policy


@dataclass(frozen=True)
class QueueSpec:
    """The content of `queue.json`.

    Attributes:
        run, run_id, dataset, task, fingerprint, simulated: of the run that scored the posts.
        held_out: whether its first posts were items of that dataset.
        flagged: the labels that count as a violation.
        columns: which of its first file's columns is the `text`, and which the `context`.
        order: the one that the desk starts in: one of `ORDERS`, or a column of the posts.
        item_effect: whether that run tells people's disagreement from its own doubt.
        judge_column: if it is an outside judge, the name of its answers among the posts' columns.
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
    judge_column: str | None = None


class Posts(NamedTuple):
    """Some of a queue's posts: as `given`, as `assessed`, and the `split` of each one's votes."""

    given: pd.DataFrame
    assessed: pd.DataFrame
    split: pd.DataFrame


class Queue:
    """A stored queue. Get one from `Workspace.queues`. Its posts are numbered from 1."""

    def __init__(self, folder: Path, home: Home) -> None:
        self._home = home
        spec = self.spec = read_record(folder / SPEC, QueueSpec)
        self.name = spec.name
        self.folder = folder
        self.id = folder.name
        self.job = Job(folder)
        self.incoming = Incoming(folder)
        self.file = QueueFile(folder / "decisions.sqlite", home, self._fill_from_format_1)
        self.arrivals = Arrivals(self.file, spec.scale, salt=self.id)
        agree = partial(same_decision, scale=spec.scale, flagged=spec.flagged)
        self.log = Decisions(self.file, spec.run, agree)
        self._loaded: Posts | None = None

    def __repr__(self) -> str:
        return f"<Queue {self.name!r}, scored by {self.spec.run!r}>"

    @property
    def tag(self) -> str:
        """What marks its items and annotations in a dataset. A name alone can be used again."""
        return f"{self.name} ({self.id[:6]})"

    @property
    def settings(self) -> QueueSettings:
        """Those in force."""
        return self.arrivals.periods()[-1].settings

    @property
    def is_ready(self) -> bool:
        """Whether it can be reviewed, as it can while a later file is being scored."""
        return self.status().state == "done" or self.arrivals.count() > 0

    def headings(self, run: Run) -> dict[str, str]:
        """Where to look for a later file's text and context: as in its first, or the run's."""
        return run.spec.headings | {role: name for role, name in self.spec.columns.items() if name}

    def status(self) -> Status:
        """How far the scoring of its latest file has got."""
        return self.job.status()

    def wait(self, progress: Progress = silently) -> "Queue":
        """Block until that file is scored, and raise the error if it couldn't be."""
        self.job.wait(progress)
        self.job.require_done(f'Queue "{self.name}"')
        return self

    def cancel(self) -> None:
        """Stop scoring. `Workspace.queues.resume` goes on with the texts not yet encoded."""
        authorise(self._home, "cancel")
        self.job.cancel()

    @property
    def posts(self) -> pd.DataFrame:
        """A row for each post that goes to people, indexed by its number.

        Columns: `item`, `text`, `context`, the `prediction`, `uncertainty`, `harm` and `doubt`; the
        signals `fine_but_uncertain`, `minority_flags` and `unfamiliar`; the policy's `action`,
        whether it was `sampled`, and the `time` that it arrived. A long scale adds the `spread`.
        """
        return self.held().assessed

    def held(self) -> Posts:
        """The posts that go to people. Only those that are new since the last call are read."""
        loaded = self._loaded
        if loaded is None:
            if not self.is_ready:
                self.job.require_done(f'Queue "{self.name}"')
            loaded = self._assessed(self.arrivals.read())
        elif self.arrivals.last_held() > (
            last := int(loaded.given.index.to_numpy().max(initial=0))
        ):
            new = self._assessed(self.arrivals.read(after=last))
            loaded = Posts(*(pd.concat(tables) for tables in zip(loaded, new, strict=True)))
        self._loaded = loaded
        return loaded

    def order(self, wanted: QueueFilter) -> np.ndarray:
        """The numbers of the matching posts, as the desk hands them out.

        A filter leaves out the random sample, which wouldn't be random if people picked from it.
        """
        given, posts, _ = self.held()
        order = wanted.of(posts, given)
        if wanted.is_narrow:
            return order[~posts["sampled"].loc[order].to_numpy(bool)]
        return with_sample_spread(order, posts)

    def ranked(self) -> pd.DataFrame:
        """Every post that has arrived, with all its columns, its scores and the policy's action."""
        given, posts, _ = self._assessed(self.arrivals.read(only_held=False))
        order = QueueFilter.by(self.spec.order).of(posts, given)
        return _beside(given, posts.loc[order, self._exported()].round(6))

    def outcomes(self) -> pd.DataFrame:
        """As `ranked`, with the final `decision` of each post that people have decided."""
        ranked, standing = self.ranked(), self.log.standing()
        decision = standing["label"][standing["state"] == DECIDED].reindex(ranked.index)
        return beside_input(ranked, decision.to_frame("decision"))

    def decide(
        self,
        post: int,
        reviewer: str,
        label: str,
        note: str = "",
        *,
        was: str = WAITING,
        reason: str | None = None,
        ask_another: bool = False,
        late: bool = False,
    ) -> int:
        """Give a post one of the scale's labels, as a first, a second or a settling opinion.

        Args:
            post: its number in `posts`.
            reviewer: the name that is stored with the decision.
            was: "escalated" for a post that was, or that two reviewers dispute. If its state has
                changed, nothing is saved.
            reason: one of the reasons in the queue's settings.
            ask_another: send the post to a second reviewer, whatever those settings are.
            late: if another reviewer has decided it already, save this as a second opinion.

        Returns:
            The number of the event, as do `escalate`, `skip` and `reopen`.
        """
        spec, settings, row = self.spec, self.settings, self._row(post, reviewer)
        if was not in DESKS:
            raise unknown("desk", was, DESKS)
        if label not in spec.scale.labels:
            raise unknown("label", label, spec.scale.labels)
        if reason not in (None, *settings.reasons):
            raise unknown("reason", str(reason), settings.reasons)
        check = ask_another or needs_second_opinion(row, label, settings, spec.scale, spec.flagged)
        step = Step(post, reviewer, PROPOSED if check else DECIDED, label, note, reason)
        return self.log.record(step, was=was, late=late)

    def escalate(self, post: int, reviewer: str, note: str = "") -> int:
        """Move a post to the escalations."""
        return self._record(Step(post, reviewer, ESCALATED, note=note), WAITING)

    def skip(self, post: int, reviewer: str, note: str = "", *, was: str = WAITING) -> int:
        """Leave a post to the others; for this reviewer it goes last."""
        return self._record(Step(post, reviewer, SKIPPED, note=note), was)

    def reopen(self, post: int, reviewer: str, note: str = "") -> int:
        """Put a decided or disputed post back among the waiting, whoever decided it."""
        disputed = self.log.state(post) == DISPUTED
        step = Step(post, reviewer, REOPENED, note=note)
        return self._record(step, DISPUTED if disputed else DECIDED)

    def decisions(self) -> pd.DataFrame:
        """The posts that aren't waiting, the latest first, with all their columns.

        Where two reviewers decided one blind, `first_reviewer`, `first_decision`, `second_reviewer`
        and `second_decision` give both.
        """
        standing = self.log.standing().rename(columns={"label": "decision"})
        if len(pairs := self.log.blind_pairs()):
            standing = standing.join(pairs.drop(columns="action"))
        given, posts, _ = self.held()
        return _beside(given, standing.join(posts[self._exported()].round(6)))

    def decided(self) -> pd.DataFrame:
        """The `item`, `text`, `context`, `reviewer` and `label` of each opinion that stands."""
        opinions = self.log.opinions().drop_duplicates(["post", "reviewer"], keep="last")
        return opinions.set_index("post").join(self.posts[["item", "text", "context"]])

    def history(self) -> pd.DataFrame:
        """Every step of every reviewer, skips and undos too, the oldest first."""
        events = self.log.history().rename(columns={"label": "decision"})
        return _beside(self.held().given, events.reset_index().set_index("post"))

    def oversight(self) -> Oversight:
        """What it has received and decided, with the live rates and the reviewers' labels."""
        standing, opinions, pairs = self.log.standing(), self.log.opinions(), self.log.blind_pairs()
        posts = self.posts
        volumes = self.arrivals.volumes()  # after the posts, and the periods after both
        return Oversight(
            queue=self.name,
            run=self.spec.run,
            scale=self.spec.scale,
            flagged=self.spec.flagged,
            periods=self.arrivals.periods(),
            volumes=volumes,
            posts=posts.assign(day=posts["time"].str[:10]),
            standing=standing,
            opinions=opinions,
            pairs=pairs,
        )

    def _assessed(self, batch: Batch) -> Posts:
        given, posts, pool = batch
        items = posts["item"].fillna(f"{self.tag} #" + posts.index.to_series().astype("str"))
        scores = assess(pool, self.spec.scale, self.spec.flagged).set_axis(posts.index)
        texts = posts[["item", "text", "context"]].assign(item=items)
        assessed = pd.concat([texts, scores, posts.drop(columns=texts.columns)], axis=1)
        return Posts(given, assessed, pd.DataFrame(pool.split, posts.index))

    def _exported(self) -> list[str]:
        return SCORES + ROUTE if any(each.policy for each in self.arrivals.periods()) else SCORES

    def _row(self, post: int, reviewer: str) -> pd.Series:
        check_name(reviewer, "reviewer")
        if post not in (posts := self.posts).index:
            raise DissensusError(f'Queue "{self.name}" has no post {post} to review.')
        return posts.loc[post]

    def _record(self, step: Step, was: str) -> int:
        self._row(step.post, step.reviewer)
        return self.log.record(step, was=was)

    def _fill_from_format_1(self, database: sqlite3.Connection) -> None:
        """It had no settings, and kept its one file of posts and their scores as Parquet."""
        spec, created = self.spec, self.spec.created[:19] + "+00:00"
        start_period(database, Period(created, UNCHECKED, None))
        if (scores := self.folder / "pool.parquet").exists():
            given = read_parquet(self.folder / "input.parquet")
            posts = given if spec.held_out else posts_of(given, Headings(chosen=spec.columns))
            posts = posts.reindex(columns=["item", "text", "context"])
            batch = Batch(given, posts, read_pool(scores, spec.scale))
            self.arrivals.insert(database, batch, created, keep_repeats=True)


def _beside(given: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    given = given.loc[added.index].rename(columns={"post": "post (input)"})
    return beside_input(given.reset_index(), added.reset_index(drop=True)).set_index("post")
