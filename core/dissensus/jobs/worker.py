"""The child process of a job: `python -m dissensus.jobs.worker WORK HOME TICKET ARGUMENT…`."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from dissensus.clustering.hierarchy import grow_tree
from dissensus.clustering.validation import validate_by_halves
from dissensus.clustering.verdict import cluster_shuffles
from dissensus.data import DissensusError
from dissensus.data.files import remove_file
from dissensus.jobs.process import AT_ONCE, tune_process
from dissensus.jobs.training import train
from dissensus.models.prediction import predict_pool
from dissensus.models.progress import Clock, Progress, Step
from dissensus.review.scoring import posts_for
from dissensus.workspace.arrivals import Batch, receipt_of
from dissensus.workspace.clusterings import ClusterJob, ClusterResults
from dissensus.workspace.home import Home
from dissensus.workspace.queue import Queue
from dissensus.workspace.queues import Queues
from dissensus.workspace.status import CANCELLED, POLL_SECONDS, Job, Process, Status
from dissensus.workspace.workspace import Workspace


def main(work: str, path: str, ticket: str, name: str, option: str = "") -> None:
    """Train a run (on Ray, given its address), score a queue, or cluster a crowd by a method."""
    home, workspace = Home(Path(path)), Workspace(path)
    if work == "train":
        run = workspace.runs.get(name)
        perform(Job(run.folder), partial(train, home, run, option), home.jobs, ticket)
    elif work == "score":
        queue = workspace.queues.get(name)
        perform(queue.job, partial(score, workspace.queues, queue), home.jobs, ticket)
    else:
        job = ClusterJob(Path(name), option, home)
        perform(job, partial(cluster, job), home.jobs, ticket)


def score(queues: Queues, queue: Queue, progress: Progress) -> None:
    """Predict a queue's incoming posts, and pass them through its policy."""
    if not (incoming := queue.incoming.take(queue.spec.columns)):
        return
    (given, headings), model = incoming, queues.run_of(queue).model
    posts = posts_for(model, given, headings)
    batch = Batch(given, posts, predict_pool(model, posts, progress))
    # A file that is queued on its own comes back row for row.
    one_off = bool(queue.spec.columns) and not (queue.arrivals.count() or queue.settings.policy)
    queue.incoming.finish(receipt_of(queue.arrivals.receive(batch, keep_repeats=one_off)))


def cluster(job: ClusterJob, progress: Progress) -> None:
    """Grow a crowd's tree, and the trees that its checks need."""
    labels = job.labels()
    progress(Step("Clustering the annotators"))
    tree = grow_tree(labels, job.method)
    progress(Step("Clustering halves of the items"))
    halves = validate_by_halves(labels, tree)
    shuffles = cluster_shuffles(
        labels, job.method, report=lambda *n: progress(Step("Clustering shuffled labels", *n))
    )
    job.store(ClusterResults(tree, halves, shuffles))


def perform(job: Job, work: Callable[[Progress], None], line: Path, ticket: str) -> None:
    """Wait for earlier jobs, do the work, and record how it ended."""
    tune_process()
    last, clock = (Step(""), 0.0), Clock()

    def progress(step: Step) -> None:
        nonlocal last
        left = clock.seconds_left(step)
        if step.stage != last[0].stage:
            print(step.stage, flush=True)
        elif time.monotonic() - last[1] < POLL_SECONDS:
            return
        last = step, time.monotonic()
        with suppress(DissensusError):  # another program may have the file open for long
            job.report(Status("running", step.stage, step.done, step.total, step.curve, left))

    if job.cancelled.exists():
        job.report(CANCELLED)
        return
    try:
        with _turn(line, ticket):
            progress(Step("Starting"))
            work(progress)
            job.mark_done()
    except Exception as error:
        traceback.print_exc()
        job.report(Status("failed", _cause(error, job.log)))


@contextmanager
def _turn(line: Path, ticket: str) -> Iterator[None]:
    """One job at a time for a whole workspace, or as many as `AT_ONCE` says, the earliest first."""
    line.mkdir(exist_ok=True)
    me, at_once = Process.of(), int(os.environ.get(AT_ONCE, 1))
    mine = line / f"{ticket}_{me.pid}_{me.started}.ticket"
    mine.touch()
    # Tickets keep the order. The locks keep the number, since a ticket can be late to appear.
    locks = [FileLock(line / f"running-{place}.lock") for place in range(at_once)]
    try:
        while _ahead_of(mine) >= at_once or not any(map(_acquire, locks)):
            time.sleep(POLL_SECONDS)
        yield
    finally:
        for lock in locks:
            lock.release()
        remove_file(mine)


def _ahead_of(mine: Path) -> int:
    """How many earlier jobs are still there. The tickets of dead ones are removed."""
    ahead = 0
    for ticket in (path for path in mine.parent.glob("*.ticket") if path < mine):
        _, pid, started = ticket.stem.split("_")
        if Process(int(pid), float(started)).find():
            ahead += 1
        else:
            remove_file(ticket)
    return ahead


def _acquire(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


def _cause(error: Exception, log: Path) -> str:
    if isinstance(error, DissensusError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"It couldn't read or write its files: {error.strerror}."
    return f"Something unexpected went wrong ({type(error).__name__}: {error}). See {log}."


if __name__ == "__main__":
    main(*sys.argv[1:])
