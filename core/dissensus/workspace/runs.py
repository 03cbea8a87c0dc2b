"""The runs in a workspace."""

import json
import subprocess
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from dissensus.data import Dataset, DissensusError, View, files, unknown
from dissensus.data.dataset import NO_MODELS
from dissensus.data.judge import MARGIN, Judge, check_margin, check_threshold
from dissensus.evaluation.judges import cross_fit
from dissensus.evaluation.splits import Splitting, splits_of
from dissensus.importing.posts import Warn
from dissensus.jobs.ray.address import check_address
from dissensus.models import process_group
from dissensus.models.baselines import BASELINES
from dissensus.models.card import FINISHED, RESUME
from dissensus.models.catalog import MODELS
from dissensus.models.classifier import Classifier
from dissensus.models.cut_posts import count_too_long, cut_warnings
from dissensus.models.encoders import identify
from dissensus.models.progress import Estimate
from dissensus.models.settings import JUDGE, MEMORY_ADVICE, Settings
from dissensus.workspace import recipes, transfer
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.home import Home, check_name, folder_name, free_name
from dissensus.workspace.judge_run import JudgeRun, open_run, write_judge
from dissensus.workspace.permissions import authorise
from dissensus.workspace.policies import Policies
from dissensus.workspace.run import FITS, Run
from dissensus.workspace.run_spec import SPEC, JudgeSpec, Spec, library_versions
from dissensus.workspace.status import Job, child_environment

RUNS = "runs"
MOST_ITEMS_FOR_NGRAMS = 50_000  # character n-grams take 8 kB an item, several times over


class Runs:
    """Start, find, move and delete runs."""

    def __init__(self, home: Home, datasets: Datasets) -> None:
        self._home = home
        self._datasets = datasets
        self._folder = home.path / RUNS

    def all(self) -> list[Run]:
        """Every run, the oldest first. A damaged one doesn't hide the others."""
        runs = []
        for home in self._home.visible:
            for spec in home.path.glob(f"{RUNS}/*/{SPEC}"):
                with suppress(DissensusError):
                    runs.append(open_run(spec.parent, self._home))
        return sorted(runs, key=lambda run: run.spec.created)

    def unreadable(self) -> list[Path]:
        """The folders of runs that are too damaged to list."""
        return sorted(set(self._folder.glob("*/")) - {run.folder for run in self.all()})

    def on(self, dataset: Dataset) -> list[Run]:
        """The runs that learn from exactly this data, under whatever name."""
        return [run for run in self.all() if run.spec.fingerprint == dataset.fingerprint]

    def judges_on(self, dataset: Dataset) -> list[JudgeRun]:
        """Those of them that are outside judges, and are done."""
        judges = [run for run in self.on(dataset) if isinstance(run, JudgeRun)]
        return [run for run in judges if run.status().state == "done"]

    def get(self, name: str) -> Run:
        """The run with this name."""
        if not (home := self._home_of(name)):
            raise unknown("run", name, [run.name for run in self.all()])
        return open_run(home.path / RUNS / folder_name(name), self._home)

    def is_shared(self, name: str) -> bool:
        """Whether a run is a workshop's own, which its visitors can use but not change."""
        return self._home_of(name) not in (None, self._home)

    def dataset_of(self, run: Run) -> Dataset:
        """The data that a run learnt from, as it saw it; if that is gone, its own held-out copy."""
        stored = self._stored_dataset(run)
        return run.spec.view.apply(stored) if stored else run.held_out().dataset

    def free_name(self, wanted: str) -> str:
        """This name, or the first of `name 2`, `name 3`… that no run has."""
        return free_name(wanted, lambda name: self._exists(name) or name in BASELINES)

    def check_free(self, name: str) -> None:
        """Refuse a name that no new run can have."""
        _check_name(name)
        if self._exists(name):
            raise _taken(name)

    def estimate(
        self,
        dataset: str | View,
        *settings: Settings,
        task: str | None = None,
        version: int | None = None,
        splitting: Splitting | None = None,
    ) -> list[Estimate]:
        """How long a run with each of these settings would take here, from a short trial.

        The trial runs in a child process, so that this one holds no GPU memory afterwards. The
        other arguments are as for `start`.
        """
        authorise(self._home, "estimate")
        view, splitting = _as_view(dataset, task, version), splitting or Splitting()
        data = view.apply(self._datasets.load(view.dataset, view.task, view.version))
        next(splits_of(data, splitting))
        checked = [asdict(_checked(each, data)) for each in settings]
        if untimed := [each.model for each in settings if not MODELS[each.model].neural]:
            raise DissensusError(f"Only neural models can be timed, and {untimed[0]} isn't one.")
        child = subprocess.run(
            [sys.executable, "-P", "-m", "dissensus.jobs.estimate", self._home.path],
            input=json.dumps([asdict(view), asdict(splitting), checked]),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=child_environment(),
        )
        if child.returncode:
            cause = (child.stderr.strip().splitlines() or [f"It was killed. {MEMORY_ADVICE}"])[-1]
            raise DissensusError(f"The trial for the estimate failed. {cause}")
        return [Estimate(**fields) for fields in json.loads(child.stdout.splitlines()[-1])]

    def start(
        self,
        name: str,
        dataset: str | View,
        settings: Settings | None = None,
        *,
        task: str | None = None,
        version: int | None = None,
        splitting: Splitting | None = None,
        ray: str | None = None,
        warn: Warn = warnings.warn,
    ) -> Run:
        """Queue a training run in the background, and return at once.

        A failed or cancelled run of the same name is resumed if it was asked to do the same. If
        not, it is replaced, unless that would lose a finished fit or epoch.

        Args:
            name: for the run.
            dataset: a dataset's name, or a view, whose filters and tie rule the run then follows.
            settings: what to train; by default `pooled` on a frozen encoder.
            task, version: by default the first task of the newest version, or those of the view.
            splitting: how to test it; by default on the dataset's own split, or a random fifth.
            ray: the `HOST:PORT` of a Ray cluster to train on. The run keeps no record of it.
            warn: is told how many posts are longer than a model reads.
        """
        _check_name(name)
        self._check_ray(ray)
        settings, splitting = settings or Settings(), splitting or Splitting()
        spec, data = self._describe(name, _as_view(dataset, task, version))
        split = next(splits_of(data, splitting))
        if settings.encoder or settings.fine_tune:
            authorise(self._home, "choose encoder")
        items, labels = len(data.items), len(data.annotations)
        authorise(self._home, "train", items=items, labels=labels, fits=splitting.fits)
        settings = _checked(settings, data)
        for warning in cut_warnings(count_too_long(data.items)):
            warn(warning)
        return self._queue(
            replace(spec, settings=settings, splitting=splitting, held_out=split.how), ray
        )

    def save_judge(self, name: str, dataset: str | View, judge: Judge) -> JudgeRun:
        """Store an outside judge's answers as a finished run.

        Args:
            name: for the run.
            dataset: the name of the dataset that it answered, or a view of that.
            judge: from `read_judges`.
        """
        _check_name(name)
        view = _as_view(dataset, None, None)
        if judge.annotator:  # it never votes in the majority that it is measured against
            exclude = [*view.selection.exclude, judge.annotator]
            view = replace(view, selection=replace(view.selection, exclude=exclude))
        about = JudgeSpec(judge.name, None, judge.threshold, judge.trained_on_items, judge.margin)
        spec, data = self._describe(name, view)
        authorise(self._home, "train", items=len(data.items), labels=len(data.annotations))
        self.check_free(name)
        self._home.create()
        with files.scratch_folder(self._home.scratch) as folder:
            write_judge(folder / FITS / "0", cross_fit(judge, data))
            files.write_json(folder / SPEC, asdict(replace(spec, judge=about)))
            Job(folder).mark_done()
            with self._home.lock(RUNS):
                self.check_free(name)
                files.move_into_place(folder, self._folder / folder_name(name))
        return JudgeRun(self._folder / folder_name(name), self._home)

    def start_classifier(
        self,
        name: str,
        dataset: str | View,
        classifier: str,
        *,
        labels: Mapping[str, str] | None = None,
        threshold: float | None = None,
        trained_on_items: bool | None = None,
        margin: float = MARGIN,
    ) -> JudgeRun:
        """Queue a job that runs a text classifier on every post, and stores it as a judge.

        Args:
            name, dataset: as for `save_judge`.
            classifier: a Hugging Face name or a local folder.
            labels: for its outputs, the label that each means. One alone is used as a score.
            threshold, trained_on_items: as for `read_judges`.
            margin: as for `audit_judges`.
        """
        _check_name(name)
        authorise(self._home, "choose encoder")
        spec, data = self._describe(name, _as_view(dataset, None, None))
        if not data.has_text:
            raise DissensusError("A classifier reads the items' texts, and this dataset has none.")
        pinned = Classifier.of(classifier, data.scale, labels or {})
        check_threshold(threshold, name, pinned.kind, data.scale)
        check_margin(margin)
        about = JudgeSpec(None, pinned, threshold, trained_on_items, margin)
        self._queue(replace(spec, judge=about), None)
        return JudgeRun(self._folder / folder_name(name), self._home)

    def resume(self, name: str, *, ray: str | None = None) -> Run:
        """Queue a failed or cancelled run again. It keeps its finished fits, members and epochs."""
        run = self.get(name)
        self._check_ray(ray)
        with self._home.lock(RUNS):
            authorise(self._home, "resume")
            if not (status := run.status()).interrupted:
                raise DissensusError(f'Run "{name}" is {status.state}, so it can\'t be resumed.')
            return self._launch(name, ray)

    def export(self, name: str, path: str | PathLike[str]) -> None:
        """Write a finished run as one file, with its policies, and its dataset if that is here."""
        run = self.get(name)
        dataset = self._stored_dataset(run)
        info = self._datasets.find(run.spec.fingerprint)
        path = Path(path)
        files.check_output(path, run.encoder.name if run.reads_text else None, *self._home.stored)
        # Not the workspace's own scratch folder, which may be read-only.
        with files.writing(path) as file, TemporaryDirectory() as scratch:
            recipe, policies = info.recipe if info else None, Policies(self._home).all(run)
            transfer.write_run(run, dataset, recipe, policies, file, Path(scratch))

    def load(self, file: str | PathLike[str] | IO[bytes], name: str | None = None) -> Run:
        """Store an exported run, and its dataset too unless that is already here.

        Args:
            file: the path of a file that `export` wrote, or that file opened for reading bytes.
            name: by default the run's own, or a free one like it.
        """
        authorise(self._home, "load run")
        source = Path(file) if isinstance(file, str | PathLike) else file
        if isinstance(source, Path) and not source.is_file():
            raise DissensusError(f"Can't read {source}: there is no such file.")
        with files.scratch_folder(self._home.scratch) as folder:
            run, data, recipe, policies = transfer.read_run(source, folder, self._home)
            with self._home.lock(RUNS):
                spec = replace(run.spec, name=name or self.free_name(run.name))
                self.check_free(spec.name)
                if data:
                    info = self._datasets.adopt(spec.dataset, data, recipe)
                    spec = replace(spec, dataset=info.name, version=info.version)
                files.write_json(folder / SPEC, asdict(spec))
                files.move_into_place(folder, self._folder / folder_name(spec.name))
        run = self.get(spec.name)
        for title, policy in policies.items():
            Policies(self._home).save(run, title, policy)
        return run

    def delete(self, name: str) -> None:
        """Delete a run with its policies, stopping it first if need be."""
        if not self._exists(name):
            self.get(name)
        authorise(self._home, "delete run", shared=self.is_shared(name))
        folder = self._folder / folder_name(name)
        Job(folder).cancel()
        with suppress(DissensusError):  # it may be too damaged to read
            files.remove_folder(self._home.policies / self.get(name).id, self._home.scratch)
        files.remove_folder(folder, self._home.scratch)

    def _describe(self, name: str, view: View) -> tuple[Spec, Dataset]:
        """The spec of a run that trains nothing, and the part of its dataset that is in view."""
        info = self._datasets.info(view.dataset, view.version)
        stored = self._datasets.load(view.dataset, view.task, info.version)
        if stored.confidential:
            raise DissensusError(NO_MODELS)
        spec = Spec(
            name=name,
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            dataset=view.dataset,
            version=info.version,
            task=stored.task,
            fingerprint=stored.fingerprint,
            simulated=stored.simulated,
            settings=Settings(model=JUDGE),
            splitting=Splitting(),
            held_out="every post that it answered",
            versions=library_versions(),
            selection=view.selection,
            ties=view.ties,
            headings=recipes.headings_of(info.recipe),
        )
        return spec, view.apply(stored)

    def _queue(self, spec: Spec, ray: str | None) -> Run:
        name, folder = spec.name, self._folder / folder_name(spec.name)
        with self._home.lock(RUNS):
            if self.is_shared(name) or (folder.is_dir() and not Job(folder).status().interrupted):
                raise _taken(name)
            if not _asks_the_same(folder, spec):
                if _holds_work(folder):
                    raise DissensusError(
                        f'Run "{name}" was interrupted with other settings or data, and part of it '
                        "is trained. Resume it, delete it, or choose another name."
                    )
                files.remove_folder(folder, self._home.scratch)
                with files.writing(folder, self._home.scratch) as new:
                    new.mkdir()
                    files.write_json(new / SPEC, asdict(spec))
                    Job(new).prepare()
            return self._launch(name, ray)

    def _stored_dataset(self, run: Run) -> Dataset | None:
        with suppress(DissensusError):  # it may be damaged
            if info := self._datasets.find(run.spec.fingerprint):
                return self._datasets.load(info.name, run.spec.task, info.version)
        return None

    def _check_ray(self, ray: str | None) -> None:
        if ray is not None:
            authorise(self._home, "use Ray")
            if process_group.size() > 1:
                raise DissensusError("Train either on Ray or under `accelerate launch`, not both.")
            check_address(ray)

    def _launch(self, name: str, ray: str | None) -> Run:
        job = Job(self._folder / folder_name(name))
        job.prepare()
        job.start("train", self._home.path, name, ray or "")
        return self.get(name)

    def _home_of(self, name: str) -> Home | None:
        places = (h for h in self._home.visible if (h.path / RUNS / folder_name(name)).is_dir())
        return next(places, None)

    def _exists(self, name: str) -> bool:
        return self._home_of(name) is not None


def _as_view(dataset: str | View, task: str | None, version: int | None) -> View:
    view = View(dataset) if isinstance(dataset, str) else dataset
    given: dict[str, Any] = {"task": task, "version": version}
    return replace(view, **{name: value for name, value in given.items() if value is not None})


def _checked(settings: Settings, dataset: Dataset) -> Settings:
    """With a local encoder as a full path, so that the run can be resumed from anywhere."""
    settings.check_against(dataset)
    if settings.spelling is None and len(dataset.items) > MOST_ITEMS_FOR_NGRAMS:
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
        earlier = files.read_record(folder / SPEC, Spec)
    except DissensusError:
        return False
    return replace(earlier, created=spec.created, versions=spec.versions) == spec
