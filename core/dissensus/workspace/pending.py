"""The fits that a run still lacks."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from dissensus.errors import DissensusError
from dissensus.evaluation.splits import Split, splits_of
from dissensus.evaluation.trial import Trial
from dissensus.models.settings import Settings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.files import publish
from dissensus.workspace.fit_files import FitFiles
from dissensus.workspace.home import Home
from dissensus.workspace.run import FITS, Run


class Pending:
    """A fit grows in a folder of its own, and moves among the run's fits once it is whole."""

    def __init__(self, home: Home, run: Run) -> None:
        spec = self.spec = run.spec
        self.dataset = Datasets(home).load(spec.dataset, spec.task, spec.version)
        if self.dataset.fingerprint != spec.fingerprint:
            raise DissensusError(f'The dataset "{spec.dataset}" was replaced while the run waited.')
        self.unfinished = run.folder / "unfinished"
        self._finished = run.folder / FITS

    def __iter__(self) -> Iterator[tuple[int, Split, Settings]]:
        for number, split in enumerate(splits_of(self.dataset, self.spec.splitting)):
            if not (self._finished / str(number)).exists():
                yield number, split, self.spec.settings_of(number)

    def folder(self, number: int) -> Path:
        """Where a fit's weights and checkpoints go."""
        return self.unfinished / str(number)

    def store(self, number: int, trial: Trial) -> None:
        """Finish a fit whose weights are in its folder."""
        FitFiles(self.folder(number)).write(trial)
        publish(self.folder(number), self._finished / str(number))

    def clear(self) -> None:
        """Once every fit is stored, remove what is left."""
        shutil.rmtree(self.unfinished, ignore_errors=True)
