"""A run: one model trained on one dataset, from its first second in the queue."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.evaluation.held_out import HeldOut, predict_held_out, unseen_part
from dissensus.evaluation.metrics import Scores, score
from dissensus.models.card import Card
from dissensus.models.progress import Progress, silently
from dissensus.models.settings import Settings
from dissensus.review.scoring import Aim, score_posts
from dissensus.workspace.files import read_json, reading
from dissensus.workspace.fit_files import FitFiles
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job, Status

if TYPE_CHECKING:
    from dissensus.models.model import Model

SPEC = "spec.json"


@dataclass(frozen=True)
class Spec:
    """What a run was asked to do.

    Attributes:
        dataset, version, task, fingerprint: exactly which data it learns from.
        held_out: which items it is tested on, in words.
        versions: of the libraries that it was started with.
    """

    name: str
    created: str
    dataset: str
    version: int
    task: str
    fingerprint: str
    simulated: bool
    settings: Settings
    split_seed: int
    held_out: str
    versions: dict[str, str]


class Run:
    """A stored run. Get one from `Workspace.runs`."""

    def __init__(self, folder: Path, home: Home) -> None:
        with reading(folder / SPEC):
            fields = read_json(folder / SPEC)
            self.spec = Spec(**fields | {"settings": Settings.from_json(fields["settings"])})
        self.name = self.spec.name
        self.folder = folder
        self._home = home
        self._job = Job(folder)

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.spec.settings.model} on {self.spec.dataset!r}>"

    def status(self) -> Status:
        """Whether it is queued, running, done, failed or cancelled, and how far it has got."""
        return self._job.status()

    def wait(self, progress: Progress = silently) -> "Run":
        """Block until training ends, and raise its error if it didn't end well."""
        self._job.wait(progress)
        self._fit()
        return self

    def cancel(self) -> None:
        """Stop training."""
        self._job.cancel()

    def card(self) -> Card:
        """The trained model's scale, voters, thresholds and encoder."""
        return self._fit().card()

    def held_out(self) -> HeldOut:
        """The items that it was tested on, with its predictions."""
        return self._fit().held_out()

    def evaluate(self, on: Dataset | None = None, progress: Progress = silently) -> Scores:
        """Scores on its held-out items, or on the texts of another dataset that it hasn't seen."""
        fit = self._fit()
        if on is None:
            return fit.scores()
        unseen = unseen_part(on, fit.card().scale, fit.seen_texts())
        return score(predict_held_out(self._model, unseen, progress))

    def predict(
        self, posts: pd.DataFrame, *, aim: Aim = "error", progress: Progress = silently
    ) -> pd.DataFrame:
        """Add `prediction`, `probability` and `uncertainty` to a table of posts.

        Args:
            posts: with a `text` column, and optionally `context` and `annotator`.
            aim: decide for the least "error", or for the best "f1", which flags more.
        """
        return score_posts(self._model, posts, aim=aim, progress=progress)

    @cached_property
    def _model(self) -> "Model":
        return self._fit().model(self._home.embeddings)

    def _fit(self) -> FitFiles:
        status = self.status()
        if status.state == "failed":
            raise DissensusError(f'Run "{self.name}" failed. {status.message}')
        if status.state != "done":
            verb = "is still" if status.active else "was"
            raise DissensusError(f'Run "{self.name}" {verb} {status.state}.')
        return FitFiles(self.folder / "fits" / "0")


def score_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Finished runs' `model` and scores, a row a run."""
    rows = {run.name: {"model": run.spec.settings.model, **asdict(run.evaluate())} for run in runs}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("run")
