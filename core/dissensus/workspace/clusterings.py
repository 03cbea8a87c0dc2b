"""The saved clusterings in a workspace, kept by the content of the dataset that they describe."""

from dataclasses import asdict
from pathlib import Path

from dissensus.clustering.representations import METHODS
from dissensus.clustering.saved import SavedClustering, with_clusterings
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError, unknown
from dissensus.workspace import visitors
from dissensus.workspace.cluster_jobs import ClusterJobs
from dissensus.workspace.files import (
    check_name,
    folder_name,
    read_json,
    reading,
    remove_folder,
    write_json,
    writing,
)
from dissensus.workspace.home import Home

FILE = "clustering.json"


class Clusterings:
    """Save, list and delete the clusterings of a dataset, given whole and as it was loaded."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def all(self, dataset: Dataset) -> list[SavedClustering]:
        """A dataset's clusterings, by name."""
        found = []
        for home in self._home.in_view:
            for path in sorted((home.clusterings / dataset.fingerprint).glob(f"*/{FILE}")):
                with reading(path):
                    found.append(SavedClustering.from_json(read_json(path)))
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

    def cluster_jobs(self, dataset: Dataset, labels: Dataset) -> ClusterJobs:
        """The background jobs that cluster a dataset's labels, or a part of them."""
        return ClusterJobs(self._home, dataset, labels)

    def save(self, dataset: Dataset, clustering: SavedClustering) -> None:
        """Store a clustering under its name."""
        check_name(clustering.name, "clustering")
        taken = DissensusError(
            f'"{clustering.name}" already names a trait, a method or a clustering.'
        )
        reserved = (*dataset.traits, *METHODS, "annotator")
        if clustering.name in reserved or self.is_shared(dataset, clustering.name):
            raise taken
        self._home.create()
        target = self._folder(dataset.fingerprint) / folder_name(clustering.name)
        try:
            with writing(target, self._home.scratch) as folder:
                folder.mkdir()
                write_json(folder / FILE, asdict(clustering))
        except FileExistsError:
            raise taken from None

    def delete(self, dataset: Dataset, name: str) -> None:
        """Delete a clustering. Runs that used it keep their own copy."""
        self.get(dataset, name)
        if self.is_shared(dataset, name):
            visitors.refuse(self._home, "delete a clustering that everyone shares")
        remove_folder(self._folder(dataset.fingerprint) / folder_name(name), self._home.scratch)

    def _folder(self, fingerprint: str) -> Path:
        return self._home.clusterings / fingerprint
