"""Time estimates, made in a child process so that the asker holds no GPU memory afterwards."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dissensus.errors import DissensusError
from dissensus.evaluation.splits import Splitting, splits_of
from dissensus.models.progress import Estimate
from dissensus.models.settings import MEMORY_ADVICE, Settings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.home import Home


@dataclass(frozen=True)
class Request:
    """Runs that might be started on one dataset."""

    home: str
    dataset: str
    task: str | None
    version: int | None
    settings: Sequence[Settings]
    splitting: Splitting


def ask(request: Request) -> list[Estimate]:
    """An estimate for each of the settings."""
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=json.dumps(asdict(request)),
        capture_output=True,
        text=True,
    )
    if child.returncode:
        cause = (child.stderr.strip().splitlines() or [f"It was killed. {MEMORY_ADVICE}"])[-1]
        raise DissensusError(f"The trial for the estimate failed. {cause}")
    return [Estimate(**fields) for fields in json.loads(child.stdout.splitlines()[-1])]


def _answer(asked: dict[str, Any]) -> list[Estimate]:
    from dissensus.models.estimate import estimate  # needs torch

    home, splitting = Home(Path(asked["home"])), Splitting(**asked["splitting"])
    dataset = Datasets(home).load(asked["dataset"], asked["task"], asked["version"])
    split = next(splits_of(dataset, splitting))
    parts = split.train, split.validation, split.held_out
    return [
        estimate(*parts, Settings.from_json(fields), fits=splitting.fits, cache=home.embeddings)
        for fields in asked["settings"]
    ]


if __name__ == "__main__":
    try:
        print(json.dumps([asdict(each) for each in _answer(json.load(sys.stdin))]))
    except DissensusError as error:
        sys.exit(str(error))
