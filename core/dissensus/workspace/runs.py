"""The runs in a workspace."""

from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import IO

from dissensus.dataset import Dataset, together
from dissensus.errors import DissensusError, unknown
from dissensus.evaluation.baselines import BASELINES
from dissensus.evaluation.splits import Splitting, splits_of
from dissensus.models import team
from dissensus.models.card import FINISHED, RESUME
from dissensus.models.encoder_choice import identify
from dissensus.models.progress import Estimate
from dissensus.models.settings import Settings
from dissensus.workspace import transfer, visitors
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.distributed.address import check_address
from dissensus.workspace.estimator import Request, ask
from dissensus.workspace.files import (
    check_name,
    folder_name,
    free_name,
    publish,
    remove_folder,
    scratch_folder,
    write_json,
    writing,
)
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job
from dissensus.workspace.run import FITS, Run
from dissensus.workspace.spec import SPEC, Spec, library_versions

RUNS = "runs"
MOST_ITEMS_TO_SPELL = 50_000  # character n-grams take 8 kB an item, several times over


class Runs:
    """Start, find, move and delete runs."""

    def __init__(self, home: Home, datasets: Datasets) -> None:
        self._home = home
        self._datasets = datasets
        self._folder = home.path / RUNS

    def all(self) -> list[Run]:
        """Every run, the oldest first. A damaged one doesn't hide the others."""
        runs = []
        for home in self._home.in_view:
            for spec in home.path.glob(f"{RUNS}/*/{SPEC}"):
                with suppress(DissensusError):
                    runs.append(Run(spec.parent, home))
        return sorted(runs, key=lambda run: run.spec.created)

    def unreadable(self) -> list[Path]:
        """The folders of runs that are too damaged to list."""
        return sorted(set(self._folder.glob("*/")) - {run.folder for run in self.all()})

    def on(self, dataset: Dataset) -> list[Run]:
        """The runs that learn from exactly this data, under whatever name."""
        return [run for run in self.all() if run.spec.fingerprint == dataset.fingerprint]

    def get(self, name: str) -> Run:
        """The run with this name."""
        if not (home := self._home_of(name)):
            raise unknown("run", name, [run.name for run in self.all()])
        return Run(home.path / RUNS / folder_name(name), home)

    def is_shared(self, name: str) -> bool:
        """Whether a run is a workshop's own, which its visitors can use but not change."""
        return self._home_of(name) not in (None, self._home)

    def dataset_of(self, run: Run) -> Dataset:
        """The data that a run learnt from; if that has been deleted, its held-out part."""
        with suppress(DissensusError):
            return self._datasets.find(run.spec.fingerprint)[1]
        return together([fit.dataset for fit in run.fits()[: run.spec.splitting.fits_a_repeat]])

    def free_name(self, wanted: str) -> str:
        """This name, or the first of `name 2`, `name 3`… that no run has."""
        return free_name(wanted, lambda name: self._exists(name) or name in BASELINES)

    def estimate(
        self,
        dataset: str,
        *settings: Settings,
        task: str | None = None,
        version: int | None = None,
        splitting: Splitting | None = None,
    ) -> list[Estimate]:
        """How long a run with each of these settings would take here, from a short trial."""
        visitors.refuse(self._home, "run a trial outside the line of jobs")
        data, splitting = self._datasets.load(dataset, task, version), splitting or Splitting()
        next(splits_of(data, splitting))
        checked = [_checked(each, data) for each in settings]
        return ask(Request(str(self._home.path), dataset, task, version, checked, splitting))

    def start(
        self,
        name: str,
        dataset: str,
        settings: Settings | None = None,
        *,
        task: str | None = None,
        version: int | None = None,
        splitting: Splitting | None = None,
        ray: str | None = None,
    ) -> Run:
        """Queue a training run in the background, and return at once.

        A failed or cancelled run of the same name is resumed if it was asked to do the same. If
        not, it is replaced, unless that would lose a finished fit or epoch.

        Args:
            ray: the `HOST:PORT` of a Ray cluster to train on. The run keeps no record of it.
        """
        _check_name(name)
        self._check_ray(ray)
        settings, splitting = settings or Settings(), splitting or Splitting()
        info = self._datasets.info(dataset, version)
        data = self._datasets.load(dataset, task, info.version)
        split = next(splits_of(data, splitting))
        visitors.check_training(self._home, data, settings, splitting)
        settings = _checked(settings, data)
        spec = Spec(
            name=name,
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            dataset=dataset,
            version=info.version,
            task=data.task,
            fingerprint=data.fingerprint,
            simulated=data.simulated,
            settings=settings,
            splitting=splitting,
            held_out=split.how,
            versions=library_versions(),
        )
        folder = self._folder / folder_name(name)
        with self._home.lock(RUNS):
            if self.is_shared(name) or (folder.is_dir() and not Job(folder).status().interrupted):
                raise _taken(name)
            if not _asks_the_same(folder, spec):
                if _holds_work(folder):
                    raise DissensusError(
                        f'Run "{name}" was interrupted with other settings or data, and part of it '
                        "is trained. Resume it, delete it, or choose another name."
                    )
                remove_folder(folder, self._home.scratch)
                with writing(folder, self._home.scratch) as new:
                    new.mkdir()
                    write_json(new / SPEC, asdict(spec))
                    Job(new).prepare()
            return self._launch(name, ray)

    def resume(self, name: str, *, ray: str | None = None) -> Run:
        """Queue a failed or cancelled run again. It keeps its finished fits, members and epochs."""
        run = self.get(name)
        self._check_ray(ray)
        with self._home.lock(RUNS):
            if not (status := run.status()).interrupted:
                raise DissensusError(f'Run "{name}" is {status.state}, so it can\'t be resumed.')
            visitors.check_turn(self._home)
            return self._launch(name, ray)

    def export(self, name: str, path: str | PathLike[str]) -> None:
        """Write a finished run as one file, with its dataset if that is still here."""
        run, dataset = self.get(name), None
        with suppress(DissensusError):
            dataset = self._datasets.find(run.spec.fingerprint)[1]
        with scratch_folder(self._home.scratch) as scratch, writing(Path(path)) as file:
            transfer.write_run(run, dataset, file, scratch)

    def load(self, file: str | PathLike[str] | IO[bytes], name: str | None = None) -> Run:
        """Store an exported run, under its own name or a free one like it.

        Its dataset is stored too, unless it is already here.
        """
        visitors.refuse(self._home, "load a run from a file")
        source = Path(file) if isinstance(file, str | PathLike) else file
        if isinstance(source, Path) and not source.is_file():
            raise DissensusError(f"Can't read {source}: there is no such file.")
        with scratch_folder(self._home.scratch) as folder:
            run, data = transfer.read_run(source, folder, self._home)
            with self._home.lock(RUNS):
                spec = replace(run.spec, name=name or self.free_name(run.name))
                _check_name(spec.name)
                if self._exists(spec.name):
                    raise _taken(spec.name)
                if data:
                    info = self._datasets.adopt(spec.dataset, data)
                    spec = replace(spec, dataset=info.name, version=info.version)
                write_json(folder / SPEC, asdict(spec))
                publish(folder, self._folder / folder_name(spec.name))
        return self.get(spec.name)

    def delete(self, name: str) -> None:
        """Delete a run with its policies, stopping it first if need be."""
        if not self._exists(name):
            self.get(name)
        if self.is_shared(name):
            visitors.refuse(self._home, "delete a run that everyone shares")
        folder = self._folder / folder_name(name)
        Job(folder).cancel()
        with suppress(DissensusError):  # it may be too damaged to read
            remove_folder(self._home.policies / self.get(name).id, self._home.scratch)
        remove_folder(folder, self._home.scratch)

    def _check_ray(self, ray: str | None) -> None:
        if ray is not None:
            visitors.refuse(self._home, "train on Ray")
            if team.size() > 1:
                raise DissensusError("Train either on Ray or under `accelerate launch`, not both.")
            check_address(ray)

    def _launch(self, name: str, ray: str | None) -> Run:
        job = Job(self._folder / folder_name(name))
        job.prepare()
        job.start("dissensus.workspace.trainer", str(self._home.path), name, ray or "")
        return self.get(name)

    def _home_of(self, name: str) -> Home | None:
        places = (h for h in self._home.in_view if (h.path / RUNS / folder_name(name)).is_dir())
        return next(places, None)

    def _exists(self, name: str) -> bool:
        return self._home_of(name) is not None


def _checked(settings: Settings, dataset: Dataset) -> Settings:
    """With a local encoder as a full path, so that the run can be resumed from anywhere."""
    settings.check_against(dataset)
    if settings.spelling is None and len(dataset.items) > MOST_ITEMS_TO_SPELL:
        settings = replace(settings, spelling=False)
    return replace(settings, encoder=settings.encoder and identify(settings.encoder).name)


def _check_name(name: str) -> None:
    check_name(name, "run")
    if name.startswith(tuple(BASELINES)):
        raise DissensusError(f'"{name}" names a built-in baseline. Choose another name.')


def _taken(name: str) -> DissensusError:
    return DissensusError(
        f'There is already a run called "{name}". Choose another name, or delete it.'
    )


def _holds_work(folder: Path) -> bool:
    return any(any(folder.glob(kept)) for kept in (f"{FITS}/*", f"**/{RESUME}", f"**/{FINISHED}"))


def _asks_the_same(folder: Path, spec: Spec) -> bool:
    try:
        return replace(Spec.read(folder), created=spec.created, versions=spec.versions) == spec
    except DissensusError:
        return False
