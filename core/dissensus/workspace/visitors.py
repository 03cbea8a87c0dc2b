"""What a workshop's visitor may ask of the server. Other workspaces have none of these limits."""

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.evaluation.splits import Splitting
from dissensus.models.settings import Settings
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job

MOST_ITEMS, MOST_LABELS, MOST_FITS, MOST_JOBS, MOST_STORED = 5_000, 50_000, 3, 3, 12
UPLOAD_MEGABYTES = 20


def refuse(home: Home, doing: str) -> None:
    """For what a visitor may never do."""
    if home.host:
        raise DissensusError(f"In a workshop you can't {doing}.")


def check_training(home: Home, data: Dataset, settings: Settings, splitting: Splitting) -> None:
    """Only the frozen default encoder, on small data."""
    if settings.encoder or settings.fine_tune:
        refuse(home, "choose or fine-tune an encoder")
    if len(data.items) > MOST_ITEMS or len(data.annotations) > MOST_LABELS:
        refuse(home, f"train on more than {MOST_ITEMS:,} items or {MOST_LABELS:,} labels")
    if splitting.fits > MOST_FITS:
        refuse(home, f"ask for more than {MOST_FITS} folds and repeats in one run")
    _check_room(home)


def check_scoring(home: Home, posts: int) -> None:
    """Only small files."""
    if posts > MOST_ITEMS:
        refuse(home, f"score more than {MOST_ITEMS:,} posts at once")
    _check_room(home)


def check_turn(home: Home) -> None:
    """One visitor can't fill the line of jobs."""
    if home.host and sum(job.status().active for job in jobs_in(home)) >= MOST_JOBS:
        refuse(home, f"have more than {MOST_JOBS} jobs waiting. Try again when one has finished")


def jobs_in(home: Home) -> list[Job]:
    """Those of a workspace's own runs, queues and cluster jobs."""
    return [Job(status.parent) for status in home.path.glob("*/*/status.json")]


def _check_room(home: Home) -> None:
    check_turn(home)
    stored = [job for job in jobs_in(home) if job.folder.parent != home.cluster_jobs]
    if home.host and len(stored) >= MOST_STORED:
        refuse(home, f"keep more than {MOST_STORED} runs and queues. Delete one first")
