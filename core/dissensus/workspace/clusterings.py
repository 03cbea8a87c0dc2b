"""Saved clusterings, and the jobs that cluster a crowd. Both go by their dataset's content."""

from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from dissensus.clustering.clusters import SavedClustering, with_clusterings
from dissensus.clustering.hierarchy import Tree
from dissensus.clustering.representations import METHODS, Representation, require_pairable
from dissensus.clustering.validation import SplitHalves
from dissensus.clustering.verdict import CHECKING, Shuffles
from dissensus.data import Dataset, DissensusError, files, unknown
from dissensus.workspace.datasets import read_task, write_tasks
from dissensus.workspace.home import FORMAT, Home, check_name, folder_name
from dissensus.workspace.permissions import authorise
from dissensus.workspace.status import Job

FILE = "clustering.json"
MOST_KEPT = 12  # each takes some tens of megabytes
RELEASE = version("dissensus")
LABELS, RESULT = "labels", "result"


class Clusterings:
    """Save, list and delete the clusterings of a dataset, given whole and as it was loaded."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def all(self, dataset: Dataset) -> list[SavedClustering]:
        """A dataset's clusterings, by name."""
        found = []
        for home in self._home.visible:
            for path in sorted((home.clusterings / dataset.fingerprint).glob(f"*/{FILE}")):
                found.append(files.read_record(path, SavedClustering))
        return found

    def get(self, dataset: Dataset, name: str) -> SavedClustering:
        """The clustering with this name."""
        by_name = {saved.name: saved for saved in self.all(dataset)}
        if name not in by_name:
            raise unknown("clustering", name, [*METHODS, *by_name])
        return by_name[name]

    def is_shared(self, dataset: Dataset, name: str) -> bool:
        """Whether a clustering is a workshop's own, which its visitors can use but not change."""
        host = self._home.host
        return bool(host and (host.clusterings / dataset.fingerprint / folder_name(name)).is_dir())

    def as_traits(self, dataset: Dataset) -> Dataset:
        """The dataset with its clusterings among its traits."""
        return with_clusterings(dataset, self.all(dataset))

    def job(self, dataset: Dataset, labels: Dataset, method: str) -> "ClusterJob":
        """The job, started or not, that clusters the `labels_only` of a dataset or of a part."""
        name = folder_name(f"{method} {labels.fingerprint} {RELEASE} {FORMAT}")
        folder = self._home.cluster_jobs / f"{dataset.fingerprint}_{name}"
        return ClusterJob(folder, method, self._home)

    def save(self, dataset: Dataset, clustering: SavedClustering) -> None:
        """Store a clustering under its name."""
        authorise(self._home, "save clustering")
        check_name(clustering.name, "clustering")
        taken = DissensusError(
            f'"{clustering.name}" already names a trait, a method or a clustering.'
        )
        reserved = (*dataset.traits, *METHODS, "annotator")
        if clustering.name in reserved or self.is_shared(dataset, clustering.name):
            raise taken
        self._home.create()
        target = self._folder(dataset, clustering.name)
        try:
            with files.writing(target, self._home.scratch) as folder:
                folder.mkdir()
                files.write_json(folder / FILE, asdict(clustering))
        except FileExistsError:
            raise taken from None

    def delete(self, dataset: Dataset, name: str) -> None:
        """Delete a clustering. Runs that used it keep their own copy."""
        self.get(dataset, name)
        authorise(self._home, "delete clustering", shared=self.is_shared(dataset, name))
        files.remove_folder(self._folder(dataset, name), self._home.scratch)

    def start_job(self, dataset: Dataset, labels: Dataset, method: str) -> "ClusterJob":
        """Queue that `job`, unless it is under way. What an earlier attempt left is replaced."""
        require_pairable(len(labels.annotators), CHECKING)
        job = self.job(dataset, labels, method)
        with self._home.lock("cluster-jobs"):
            if job.status().active:
                return job
            authorise(self._home, "cluster")
            self._forget_the_oldest_jobs()
            files.remove_folder(job.folder, self._home.scratch)
            with files.writing(job.folder, self._home.scratch) as new:
                write_tasks(new / LABELS, [labels])
                Job(new).prepare()
            job.start("cluster", self._home.path, str(job.folder), method)
        return job

    def _forget_the_oldest_jobs(self) -> None:
        with suppress(FileNotFoundError):  # a dataset is being deleted
            folders = self._home.cluster_jobs.glob("*/")
            for folder in sorted(folders, key=lambda each: each.stat().st_mtime)[: 1 - MOST_KEPT]:
                if not Job(folder).status().active:
                    files.remove_folder(folder, self._home.scratch)

    def _folder(self, dataset: Dataset, name: str) -> Path:
        return self._home.clusterings / dataset.fingerprint / folder_name(name)


def labels_only(dataset: Dataset) -> Dataset:
    """All that a job reads of a dataset, so that saving a clustering doesn't outdate it."""
    dataset.require_annotators()
    return Dataset(dataset.annotations, dataset.scale, items=dataset.items.filter(["label"]))


class ClusterResults(NamedTuple):
    """What a job finds."""

    tree: Tree
    halves: SplitHalves
    shuffles: Shuffles


class ClusterJob(Job):
    """One method's tree on some labels, with all that its checks need.

    None of that depends on k or on the traits, so one job serves every cut of the tree. Its folder
    exists once it has been started.
    """

    def __init__(self, folder: Path, method: str, home: Home) -> None:
        super().__init__(folder, "Keep only the most active annotators, under Filters.")
        self._home = home
        self.method = method
        self.name = METHODS[method].title

    @property
    def done(self) -> bool:
        """Whether `read` has something to return."""
        return (self.folder / RESULT).is_dir()

    def labels(self) -> Dataset:
        """What it clusters."""
        return read_task(self.folder / LABELS)

    def store(self, results: ClusterResults) -> None:
        """Keep what the job found."""
        tree, halves, shuffles = results
        about = dict(vars(tree.representation))
        arrays = {"features": about.pop("features"), "linkage": tree.linkage} | vars(shuffles)
        with files.writing(self.folder / RESULT) as folder:
            folder.mkdir()
            files.write_json(folder / "representation.json", about)
            files.write_parquet(folder / "halves.parquet", halves.splits.reset_index())
            files.write_tensors(folder / "arrays.safetensors", arrays)

    def cancel(self) -> None:
        """Stop the job, if it hasn't ended."""
        authorise(self._home, "cancel")
        super().cancel()

    def read(self) -> ClusterResults:
        """What was stored."""
        folder, annotators = self.folder / RESULT, self.labels().annotators.index
        with files.reading(folder):
            arrays = files.read_tensors(folder / "arrays.safetensors")
            about = files.read_json(folder / "representation.json")
            points = Representation(arrays["features"], **about)
            halves = files.read_parquet(folder / "halves.parquet").set_index(["split", "k"])
            return ClusterResults(
                Tree(self.method, annotators, points, arrays["linkage"], seed=0),
                SplitHalves(halves),
                Shuffles(list(arrays["labels"]), list(arrays["linkages"])),
            )
