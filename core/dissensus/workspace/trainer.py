"""The child process of a run: `python -m dissensus.workspace.trainer HOME RUN RAY TICKET`."""

import sys
from functools import partial
from pathlib import Path

from dissensus.evaluation.trial import MODEL, run_trial
from dissensus.models import team
from dissensus.models.progress import Progress, Step, silently
from dissensus.workspace.distributed.address import prepare_for
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job
from dissensus.workspace.pending import Pending
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace


def train(home: Home, run: Run, ray: str, progress: Progress) -> None:
    """Train, test and store each fit that the run still lacks: here, or at a Ray address."""
    if team.size() > 1 and run.spec.settings.fine_tune:
        team.join(run.spec.settings.device).wait_for_everyone()
    pending = Pending(home, run)
    if ray:
        prepare_for(ray)
        from dissensus.workspace.distributed.training import train_on_ray

        train_on_ray(ray, home, pending, progress)
    else:
        _train_here(home, pending, progress)
    pending.clear()


def assist(workspace: Workspace, name: str, device: str | None) -> None:
    """Under `accelerate launch`, take a share of the fine-tuning that the leader has started."""
    from dissensus.models.fitting import fit_weights  # needs torch

    team.join(device).wait_for_everyone()  # the leader joins only once the run exists
    home = Home(workspace.path)
    pending = Pending(home, workspace.runs.get(name))
    for number, split, settings in pending:
        parts, folder = (split.train, split.validation), pending.folder(number) / MODEL
        fit_weights(*parts, settings, folder, cache=home.embeddings, progress=silently)


def _train_here(home: Home, pending: Pending, progress: Progress) -> None:
    fits = pending.spec.splitting.fits

    def report(number: int, step: Step) -> None:
        stage = f"Fit {number + 1} of {fits}: {step.stage}" if fits > 1 else step.stage
        progress(step._replace(stage=stage, fit=number, fits=fits))

    for number, split, settings in pending:
        trial = run_trial(
            split,
            settings,
            pending.folder(number),
            test_traits=number == 0,
            cache=home.embeddings,
            progress=partial(report, number),
        )
        pending.store(number, trial)


def main(path: str, name: str, ray: str, ticket: str) -> None:
    """Wait for the run's turn, then train it. Without Ray, its address is empty."""
    home, run = Home(Path(path)), Workspace(path).runs.get(name)
    Job(run.folder).perform(partial(train, home, run, ray), home.jobs, ticket)


if __name__ == "__main__":
    main(*sys.argv[1:])
