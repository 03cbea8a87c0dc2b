"""Training a run's fits, and storing each as it ends."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dissensus.data import DissensusError
from dissensus.data.files import move_into_place
from dissensus.evaluation.fit import MODEL, FitEvaluation, fit_and_evaluate
from dissensus.evaluation.judges import cross_fit
from dissensus.evaluation.splits import Split, splits_of
from dissensus.jobs.classifying import classify
from dissensus.jobs.ray.address import prepare_for
from dissensus.models import process_group
from dissensus.models.progress import Progress, Step
from dissensus.models.settings import Settings
from dissensus.models.training import Training
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.fit_files import FitFiles
from dissensus.workspace.home import Home
from dissensus.workspace.judge_run import write_judge
from dissensus.workspace.run import FITS, Run
from dissensus.workspace.workspace import Workspace


class PendingFits:
    """A fit grows in a folder of its own, and moves among the run's fits once it is whole."""

    def __init__(self, home: Home, run: Run) -> None:
        spec = self.spec = run.spec
        stored = Datasets(home).load(spec.dataset, spec.task, spec.version)
        if stored.fingerprint != spec.fingerprint:
            raise DissensusError(f'The dataset "{spec.dataset}" was replaced while the run waited.')
        self.dataset = spec.view.apply(stored)
        self.unfinished = run.folder / "unfinished"
        self._finished = run.folder / FITS

    def __iter__(self) -> Iterator[tuple[int, Split, Settings]]:
        for number, split in enumerate(splits_of(self.dataset, self.spec.splitting)):
            if not (self._finished / str(number)).exists():
                yield number, split, self.spec.settings_of(number)

    def folder(self, number: int) -> Path:
        """Where a fit's weights and checkpoints go."""
        return self.unfinished / str(number)

    def store(self, number: int, fit: FitEvaluation) -> None:
        """Finish a fit whose weights are in its folder."""
        FitFiles(self.folder(number)).write(fit)
        self.finish(number)

    def finish(self, number: int) -> None:
        """Move a whole fit among the others."""
        move_into_place(self.folder(number), self._finished / str(number))


def train(home: Home, run: Run, ray: str, progress: Progress) -> None:
    """Train, test and store each fit that the run still lacks: here, or at a Ray address."""
    if process_group.size() > 1 and run.spec.settings.fine_tune:
        process_group.join(run.spec.settings.device).wait_for_everyone()
    pending = PendingFits(home, run)
    if run.spec.judge:
        judge = classify(run.name, run.spec.judge, pending.dataset, progress)
        write_judge(pending.folder(0), cross_fit(judge, pending.dataset))
        pending.finish(0)
    elif ray:
        prepare_for(ray)
        from dissensus.jobs.ray.training import train_on_ray

        train_on_ray(ray, home, pending, progress)
    else:
        _train_here(home, pending, progress)
    shutil.rmtree(pending.unfinished, ignore_errors=True)


def assist(workspace: Workspace, name: str, device: str | None) -> None:
    """Under `accelerate launch`, take a share of the fine-tuning that the leader has started."""
    from dissensus.models.neural.architecture import architecture_of  # needs torch

    process_group.join(device).wait_for_everyone()  # the leader joins only once the run exists
    home = Home(workspace.path)
    pending = PendingFits(home, workspace.runs.get(name))
    for number, split, settings in pending:
        folder = pending.folder(number) / MODEL
        training = Training(split.train, split.validation, settings, folder, home.embeddings)
        architecture_of(settings).fit_weights(training)


def _train_here(home: Home, pending: PendingFits, progress: Progress) -> None:
    fits = pending.spec.splitting.fits

    def report(number: int, step: Step) -> None:
        stage = f"Fit {number + 1} of {fits}: {step.stage}" if fits > 1 else step.stage
        progress(step._replace(stage=stage, fit=number, fits=fits))

    for number, split, settings in pending:
        folder, steps = pending.folder(number), partial(report, number)
        fit = fit_and_evaluate(
            split, settings, folder, test_traits=number == 0, cache=home.embeddings, progress=steps
        )
        pending.store(number, fit)
