"""The child process of a queue: `python -m dissensus.workspace.scorer HOME QUEUE TICKET`."""

import sys
from pathlib import Path

from dissensus.models.progress import Progress
from dissensus.review.scoring import pool_for, posts_of
from dissensus.workspace.files import write_arrays, writing
from dissensus.workspace.home import Home
from dissensus.workspace.queue import POOL
from dissensus.workspace.workspace import Workspace


def main(path: str, name: str, ticket: str) -> None:
    """Wait for the queue's turn, then score its posts."""
    queues = Workspace(path).queues
    queue = queues.get(name)

    def score(progress: Progress) -> None:
        pool = pool_for(queues.run_of(queue).model, posts_of(queue.input), progress)
        with writing(queue.folder / POOL) as file:
            write_arrays(file, pool._asdict())

    queue.job.perform(score, Home(Path(path)).jobs, ticket)


if __name__ == "__main__":
    main(*sys.argv[1:])
