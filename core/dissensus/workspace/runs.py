"""The runs in a workspace."""

from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path

from filelock import FileLock

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError, unknown
from dissensus.evaluation.splits import split_items
from dissensus.models.encoder_choice import identify
from dissensus.models.settings import Settings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.files import check_name, folder_name, remove_folder, write_json, writing
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job
from dissensus.workspace.run import SPEC, Run, Spec

RECORDED_LIBRARIES = ("dissensus", "torch", "transformers", "numpy", "pandas", "scikit-learn")


class Runs:
    """Start, find, list and delete runs."""

    def __init__(self, home: Home, datasets: Datasets) -> None:
        self._home = home
        self._datasets = datasets
        self._folder = home.path / "runs"

    def all(self) -> list[Run]:
        """Every run, the oldest first. A damaged one doesn't hide the others."""
        runs = []
        for spec in self._folder.glob(f"*/{SPEC}"):
            with suppress(DissensusError):
                runs.append(Run(spec.parent, self._home))
        return sorted(runs, key=lambda run: run.spec.created)

    def unreadable(self) -> list[Path]:
        """The folders of runs that are too damaged to list."""
        return sorted(set(self._folder.glob("*/")) - {run.folder for run in self.all()})

    def on(self, dataset: Dataset) -> list[Run]:
        """The runs that learn from exactly this data, under whatever name."""
        return [run for run in self.all() if run.spec.fingerprint == dataset.fingerprint]

    def get(self, name: str) -> Run:
        """The run with this name."""
        if not self._exists(name):
            raise unknown("run", name, [run.name for run in self.all()])
        return Run(self._folder / folder_name(name), self._home)

    def free_name(self, wanted: str) -> str:
        """This name, or the first of `name 2`, `name 3`… that no run has."""
        names = (wanted if number == 1 else f"{wanted} {number}" for number in count(1))
        return next(name for name in names if not self._exists(name))

    def start(
        self,
        name: str,
        dataset: str,
        settings: Settings | None = None,
        *,
        task: str | None = None,
        split_seed: int = 0,
    ) -> Run:
        """Queue a training run in the background, and return at once.

        It replaces a failed or cancelled run of the same name. Runs with the same `split_seed`
        are tested on the same items, whatever their own seed.
        """
        check_name(name, "run")
        settings = settings or Settings()
        info = self._datasets.info(dataset)
        data = self._datasets.load(dataset, task, info.version)
        split = split_items(data, split_seed)
        settings.check_against(data)
        if settings.encoder:
            identify(settings.encoder)
        spec = Spec(
            name=name,
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            dataset=dataset,
            version=info.version,
            task=data.task,
            fingerprint=data.fingerprint,
            simulated=data.simulated,
            settings=settings,
            split_seed=split_seed,
            held_out=split.how,
            versions=_library_versions(),
        )
        self._home.create()
        folder = self._folder / folder_name(name)
        with FileLock(self._home.path / "runs.lock"):
            if self._exists(name) and Job(folder).status().state not in ("failed", "cancelled"):
                raise DissensusError(
                    f'There is already a run called "{name}". Choose another name, or delete it.'
                )
            remove_folder(folder, self._home.scratch)
            with writing(folder, self._home.scratch) as new:
                new.mkdir()
                write_json(new / SPEC, asdict(spec))
                Job(new).prepare()
            Job(folder).start("dissensus.workspace.trainer", str(self._home.path), name)
        return self.get(name)

    def delete(self, name: str) -> None:
        """Delete a run, stopping it first if need be."""
        if not self._exists(name):
            self.get(name)
        folder = self._folder / folder_name(name)
        Job(folder).cancel()
        remove_folder(folder, self._home.scratch)

    def _exists(self, name: str) -> bool:
        return (self._folder / folder_name(name)).is_dir()


def _library_versions() -> dict[str, str]:
    versions = {}
    for library in RECORDED_LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
