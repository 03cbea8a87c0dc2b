"""Clustering a crowd as a background job: a method's tree, with all that its checks need.

None of that depends on k or on the traits, so one job serves every cut of the tree.
"""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from dissensus.clustering.halves import Halves, cluster_halves
from dissensus.clustering.hierarchy import Tree, grow_tree
from dissensus.clustering.representations import METHODS
from dissensus.clustering.representations.base import Representation, require_pairable
from dissensus.clustering.verdict import CHECKING, Shuffles, cluster_shuffles
from dissensus.dataset import Dataset
from dissensus.models.progress import Progress, Step
from dissensus.workspace import visitors
from dissensus.workspace.dataset_files import read_task, write_tasks
from dissensus.workspace.files import (
    folder_name,
    read_json,
    read_parquet,
    read_tensors,
    reading,
    remove_folder,
    write_json,
    write_parquet,
    write_tensors,
    writing,
)
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job

MOST_KEPT = 12  # each takes some tens of megabytes
RELEASE = version("dissensus")
LABELS, RESULT = "labels", "result"


def labels_only(dataset: Dataset) -> Dataset:
    """All that a job reads of a dataset, so that saving a clustering doesn't outdate it."""
    return Dataset(dataset.annotations, dataset.scale, items=dataset.items.filter(["label"]))


class Found(NamedTuple):
    """What a job finds."""

    tree: Tree
    halves: Halves
    shuffles: Shuffles


class ClusterJob(Job):
    """One method on some labels. Its folder exists once it has been started."""

    def __init__(self, folder: Path, method: str) -> None:
        super().__init__(folder, "Keep only the most active annotators, under Filters.")
        self.method = method
        self.name = METHODS[method].title

    @property
    def done(self) -> bool:
        """Whether `read` has something to return."""
        return (self.folder / RESULT).is_dir()

    def compute(self, progress: Progress) -> None:
        """Do the work, and store it."""
        labels = read_task(self.folder / LABELS)
        progress(Step("Clustering the annotators"))
        tree = grow_tree(labels, self.method)
        progress(Step("Clustering halves of the items"))
        halves = cluster_halves(labels, tree)
        shuffles = cluster_shuffles(
            labels, self.method, report=lambda *n: progress(Step("Clustering shuffled labels", *n))
        )
        about = dict(vars(tree.representation))
        arrays = {"features": about.pop("features"), "linkage": tree.linkage} | vars(shuffles)
        with writing(self.folder / RESULT) as folder:
            folder.mkdir()
            write_json(folder / "representation.json", about)
            write_parquet(folder / "halves.parquet", halves.splits.reset_index())
            write_tensors(folder / "arrays.safetensors", arrays)

    def read(self) -> Found:
        """What `compute` stored."""
        folder, annotators = self.folder / RESULT, read_task(self.folder / LABELS).annotators.index
        with reading(folder):
            arrays = read_tensors(folder / "arrays.safetensors")
            about = read_json(folder / "representation.json")
            points = Representation(arrays["features"], **about)
            return Found(
                Tree(self.method, annotators, points, arrays["linkage"], seed=0),
                Halves(read_parquet(folder / "halves.parquet").set_index(["split", "k"])),
                Shuffles(list(arrays["labels"]), list(arrays["linkages"])),
            )


class ClusterJobs:
    """Those of some `labels_only`, which filters made of a stored dataset. They go when it does."""

    def __init__(self, home: Home, stored: Dataset, labels: Dataset) -> None:
        self._home = home
        self._labels = labels
        self._stored = stored.fingerprint

    def get(self, method: str) -> ClusterJob:
        """A method's job, started or not. Another release's is never taken for ours."""
        name = folder_name(f"{method} {self._labels.fingerprint} {RELEASE}")
        return ClusterJob(self._home.cluster_jobs / f"{self._stored}_{name}", method)

    def start(self, method: str) -> ClusterJob:
        """Queue a job, unless it is under way. Whatever an earlier attempt left is replaced."""
        require_pairable(len(self._labels.annotators), CHECKING)
        job = self.get(method)
        with self._home.lock("cluster-jobs"):
            if job.status().active:
                return job
            visitors.check_turn(self._home)
            self._forget_the_oldest()
            remove_folder(job.folder, self._home.scratch)
            with writing(job.folder, self._home.scratch) as new:
                write_tasks(new / LABELS, [self._labels])
                Job(new).prepare()
            arguments = str(self._home.path), str(job.folder), method
            job.start("dissensus.workspace.clusterer", *arguments)
        return job

    def _forget_the_oldest(self) -> None:
        with suppress(FileNotFoundError):  # a dataset is being deleted
            folders = sorted(
                self._home.cluster_jobs.glob("*/"), key=lambda each: each.stat().st_mtime
            )
            for folder in folders[: 1 - MOST_KEPT]:
                if not Job(folder).status().active:
                    remove_folder(folder, self._home.scratch)
