"""The child process of a time estimate. It reads JSON on stdin, and answers on stdout."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from dissensus.data import DissensusError, View
from dissensus.data.files import as_record
from dissensus.evaluation.splits import Splitting, splits_of
from dissensus.models.neural.estimate import estimate
from dissensus.models.settings import Settings
from dissensus.models.training import Training
from dissensus.workspace.home import Home
from dissensus.workspace.workspace import Workspace


def main(path: str) -> None:
    """Time each of the settings that `Runs.estimate` asks about."""
    request = json.load(sys.stdin)
    view, splitting, settings = as_record(tuple[View, Splitting, list[Settings]], request)
    home, dataset = Home(Path(path)), Workspace(path).open(view, clusterings=False)
    split = next(splits_of(dataset, splitting))
    estimates = []
    for each in settings:
        training = Training(split.train, split.validation, each, home.scratch, home.embeddings)
        estimates.append(asdict(estimate(training, split.held_out, splitting.fits)))
    print(json.dumps(estimates))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except DissensusError as error:
        sys.exit(str(error))
