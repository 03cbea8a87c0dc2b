"""Who may do what. Whatever changes a workspace asks `authorise` first.

An administrator may do anything, as may the owner of a workspace without sign-in. A team's other
roles and a workshop's visitors have the limits here.
"""

from typing import Literal

from dissensus.data import DissensusError
from dissensus.workspace.home import Home, Role
from dissensus.workspace.status import Job

MOST_ITEMS, MOST_LABELS, MOST_FITS, MOST_JOBS, MOST_STORED = 5_000, 50_000, 3, 3, 12
UPLOAD_MEGABYTES = 20

Action = Literal[
    "save dataset", "delete dataset", "download corpus",
    "save clustering", "delete clustering", "cluster",
    "train", "choose encoder", "use Ray", "estimate", "load run", "delete run",
    "save policy", "delete policy",
    "create queue", "change queue", "add file", "add posts", "decide", "delete queue",
    "resume", "cancel",
]  # fmt: skip
ROLES: dict[Role, tuple[Action, ...]] = {
    "viewer": ("cluster",),  # which only fills a cache
    "reviewer": ("cluster", "decide", "add file", "add posts"),
}
NOT_FOR_VISITORS = {
    "download corpus": "download a corpus",
    "choose encoder": "choose or fine-tune an encoder",
    "use Ray": "train on Ray",
    "estimate": "run a trial outside the line of jobs",
    "load run": "load a run from a file",
}


def authorise(
    home: Home,
    action: Action,
    *,
    shared: bool = False,
    items: int = 0,
    labels: int = 0,
    fits: int = 0,
) -> None:
    """Raise the reason why the person whose workspace this is may not do this, if there is one.

    Args:
        shared: whether it would change something that all of a workshop's visitors see.
        items, labels, fits: the size of the work.
    """
    if (role := home.role()) in ROLES and action not in ROLES[role]:
        needed = "a reviewer" if action in ROLES["reviewer"] else "an administrator"
        raise DissensusError(f"That takes {needed}, and you are signed in as a {role}.")
    if not home.host:
        return
    if action in NOT_FOR_VISITORS:
        _refuse(NOT_FOR_VISITORS[action])
    if shared:
        _refuse("delete what everyone shares")
    if action in ("create queue", "add file") and items > MOST_ITEMS:
        _refuse(f"score more than {MOST_ITEMS:,} posts at once")
    if items > MOST_ITEMS or labels > MOST_LABELS:
        _refuse(f"train on more than {MOST_ITEMS:,} items or {MOST_LABELS:,} labels")
    if fits > MOST_FITS:
        _refuse(f"ask for more than {MOST_FITS} folds and repeats in one run")
    if action in ("train", "create queue", "add file", "cluster", "resume"):
        jobs = jobs_in(home)
        if sum(job.status().active for job in jobs) >= MOST_JOBS:
            _refuse(f"have more than {MOST_JOBS} jobs waiting. Try again when one has finished")
        stored = sum(job.folder.parent != home.cluster_jobs for job in jobs)
        if action in ("train", "create queue") and stored >= MOST_STORED:
            _refuse(f"keep more than {MOST_STORED} runs and queues. Delete one first")


def jobs_in(home: Home) -> list[Job]:
    """The jobs that train this workspace's runs, score its queues and cluster its crowds."""
    return [Job(status.parent) for status in home.path.glob("*/*/status.json")]


def _refuse(what: str) -> None:
    raise DissensusError(f"In a workshop you can't {what}.")
