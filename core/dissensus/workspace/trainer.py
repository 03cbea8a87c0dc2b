"""The child process of a run: `python -m dissensus.workspace.trainer HOME RUN TICKET`."""

import sys
from functools import partial
from pathlib import Path

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.evaluation.held_out import predict_held_out
from dissensus.evaluation.splits import post_keys, split_items
from dissensus.models.progress import Progress
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.files import writing
from dissensus.workspace.fit_files import FitFiles
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace


def train(home: Home, run: Run, progress: Progress) -> None:
    """Train the run's model, predict its held-out items, and store both."""
    from dissensus.models.fitting import fit_model  # a queued job shouldn't hold torch in memory

    spec = run.spec
    dataset = Datasets(home).load(spec.dataset, spec.task, spec.version)
    if dataset.fingerprint != spec.fingerprint:
        raise DissensusError(f'The dataset "{spec.dataset}" was replaced while the run waited.')
    split = split_items(dataset, spec.split_seed)
    model = fit_model(
        split.train, split.validation, spec.settings, cache=home.embeddings, progress=progress
    )
    held_out = predict_held_out(model, split.held_out, progress)
    seen = post_keys(pd.concat([split.train.items, split.validation.items]))
    with writing(run.folder / "fits" / "0", home.scratch) as folder:
        FitFiles(folder).write(model, held_out, set(seen))


def main(path: str, name: str, ticket: str) -> None:
    """Wait for the run's turn, then train it."""
    home, run = Home(Path(path)), Workspace(path).runs.get(name)
    Job(run.folder).perform(partial(train, home, run), home.queue, ticket)


if __name__ == "__main__":
    main(*sys.argv[1:])
