"""Who may do what. Whatever changes a workspace asks `authorise` first.

A workspace's owner may do anything. A workshop's visitor has the limits here.
"""

from dataclasses import dataclass
from typing import Literal

from dissensus.data.errors import DissensusError
from dissensus.workspace.home import Home
from dissensus.workspace.status import Job

MOST_ITEMS, MOST_LABELS, MOST_FITS, MOST_JOBS, MOST_STORED = 5_000, 50_000, 3, 3, 12
UPLOAD_MEGABYTES = 20

Action = Literal[
    "save dataset", "delete dataset", "download corpus",
    "save clustering", "delete clustering", "cluster",
    "train", "choose encoder", "use Ray", "estimate", "load run", "delete run",
    "save policy", "delete policy",
    "create queue", "decide", "delete queue",
    "resume", "cancel",
]  # fmt: skip
NOT_FOR_VISITORS = {
    "download corpus": "download a corpus",
    "choose encoder": "choose or fine-tune an encoder",
    "use Ray": "train on Ray",
    "estimate": "run a trial outside the line of jobs",
    "load run": "load a run from a file",
}


@dataclass(frozen=True)
class Request:
    """Something that a person asks to do.

    Attributes:
        shared: whether it would change something that all of a workshop's visitors see.
        items, labels, fits: the size of the work.
    """

    action: Action
    shared: bool = False
    items: int = 0
    labels: int = 0
    fits: int = 0


def authorise(home: Home, request: Request) -> None:
    """Raise the reason why the person whose workspace this is may not do this, if there is one."""
    if refusal := _refusal(home, request):
        raise DissensusError(refusal)


def jobs_in(home: Home) -> list[Job]:
    """Those of a workspace's own runs, queues and cluster jobs."""
    return [Job(status.parent) for status in home.path.glob("*/*/status.json")]


def _refusal(home: Home, request: Request) -> str | None:
    if home.host and (refused := _refused_to_visitors(home, request)):
        return f"In a workshop you can't {refused}."
    return None


def _refused_to_visitors(home: Home, request: Request) -> str | None:
    action = request.action
    if action in NOT_FOR_VISITORS:
        return NOT_FOR_VISITORS[action]
    if request.shared:
        return "delete what everyone shares"
    if action == "create queue" and request.items > MOST_ITEMS:
        return f"score more than {MOST_ITEMS:,} posts at once"
    if request.items > MOST_ITEMS or request.labels > MOST_LABELS:
        return f"train on more than {MOST_ITEMS:,} items or {MOST_LABELS:,} labels"
    if request.fits > MOST_FITS:
        return f"ask for more than {MOST_FITS} folds and repeats in one run"
    if action in ("train", "create queue", "cluster", "resume"):
        jobs = jobs_in(home)
        if sum(job.status().active for job in jobs) >= MOST_JOBS:
            return f"have more than {MOST_JOBS} jobs waiting. Try again when one has finished"
        stored = sum(job.folder.parent != home.cluster_jobs for job in jobs)
        if action in ("train", "create queue") and stored >= MOST_STORED:
            return f"keep more than {MOST_STORED} runs and queues. Delete one first"
    return None
