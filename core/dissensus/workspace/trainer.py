"""The child process of a run: `python -m dissensus.workspace.trainer HOME RUN TICKET`."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from dissensus.errors import DissensusError
from dissensus.evaluation.splits import Split, splits_of
from dissensus.evaluation.trial import MODEL, run_trial
from dissensus.models import team
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.settings import Settings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.files import publish
from dissensus.workspace.fit_files import FitFiles
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job
from dissensus.workspace.run import FITS, UNFINISHED, Run
from dissensus.workspace.workspace import Workspace


def train(home: Home, run: Run, progress: Progress) -> None:
    """Train, test and store each fit that the run still lacks."""
    fits = run.spec.splitting.fits

    def report(number: int, step: Step) -> None:
        stage = f"Fit {number + 1} of {fits}: {step.stage}" if fits > 1 else step.stage
        progress(step._replace(stage=stage, fit=number, fits=fits))

    if team.size() > 1 and run.spec.settings.fine_tune:
        team.join(run.spec.settings.device).wait_for_everyone()
    for number, split, settings in _missing_fits(home, run):
        folder = run.folder / UNFINISHED / str(number)
        trial = run_trial(
            split,
            settings,
            folder,
            test_traits=number == 0,
            cache=home.embeddings,
            progress=partial(report, number),
        )
        FitFiles(folder).write(trial)
        publish(folder, run.folder / FITS / str(number))
    shutil.rmtree(run.folder / UNFINISHED, ignore_errors=True)


def assist(workspace: Workspace, name: str, device: str | None) -> None:
    """Under `accelerate launch`, take a share of the fine-tuning that the leader has started."""
    from dissensus.models.fitting import fit_weights  # needs torch

    team.join(device).wait_for_everyone()  # the leader joins only once the run exists
    home, run = Home(workspace.path), workspace.runs.get(name)
    for number, split, settings in _missing_fits(home, run):
        folder = run.folder / UNFINISHED / str(number) / MODEL
        fit_weights(
            split.train,
            split.validation,
            settings,
            folder,
            cache=home.embeddings,
            progress=silently,
        )


def _missing_fits(home: Home, run: Run) -> Iterator[tuple[int, Split, Settings]]:
    spec = run.spec
    dataset = Datasets(home).load(spec.dataset, spec.task, spec.version)
    if dataset.fingerprint != spec.fingerprint:
        raise DissensusError(f'The dataset "{spec.dataset}" was replaced while the run waited.')
    for number, split in enumerate(splits_of(dataset, spec.splitting)):
        if not (run.folder / FITS / str(number)).exists():
            seed = (spec.settings.seed + number // spec.splitting.fits_a_repeat) % 2**32
            yield number, split, replace(spec.settings, seed=seed)


def main(path: str, name: str, ticket: str) -> None:
    """Wait for the run's turn, then train it."""
    home, run = Home(Path(path)), Workspace(path).runs.get(name)
    Job(run.folder).perform(partial(train, home, run), home.jobs, ticket)


if __name__ == "__main__":
    main(*sys.argv[1:])
