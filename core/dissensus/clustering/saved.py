"""A clustering that has been given names, with the recipe that found it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import scipy

from dissensus.clustering.clusters import Clustering, cluster_annotators
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.selection import Selection


@dataclass(frozen=True)
class SavedClustering:
    """Named clusters.

    Attributes:
        method, k, seed, selection: how they were found.
        names: of clusters 1, 2 and so on.
        members: each annotator's cluster, by its name.
    """

    name: str
    method: str
    k: int
    seed: int
    selection: Selection
    names: list[str]
    members: dict[str, str]

    @classmethod
    def of(
        cls,
        name: str,
        clustering: Clustering,
        names: Mapping[int, str] | None = None,
        selection: Selection | None = None,
    ) -> "SavedClustering":
        """Name a clustering and, optionally, its clusters by their numbers."""
        titles = {
            n: (names or {}).get(n, "").strip() or f"Cluster {n}" for n in clustering.sizes.index
        }
        if len(set(titles.values())) < len(titles):
            raise DissensusError("Each cluster needs a name of its own.")
        members, tree = clustering.clusters.map(titles).to_dict(), clustering.tree
        return cls(
            name,
            tree.method,
            clustering.k,
            tree.seed,
            selection or Selection(),
            list(titles.values()),
            members,
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "SavedClustering":
        """The inverse of `dataclasses.asdict`."""
        return replace(cls(**fields), selection=Selection(**fields["selection"]))

    def refit(self, train: Dataset) -> pd.Series:
        """The recipe run again on other labels. Each cluster takes the name that it overlaps most.

        A model must do this: the saved members were found with its held-out labels in view.
        A filter on the split is dropped, since only training items are to hand.
        """
        where = {name: values for name, values in self.selection.where.items() if name != "split"}
        part = replace(self.selection, where=where).within(train).apply(train)
        clusters = cluster_annotators(part, self.method, self.k, seed=self.seed).clusters
        overlap = pd.crosstab(clusters, pd.Series(self.members))
        rows, columns = scipy.optimize.linear_sum_assignment(overlap, maximize=True)
        names = dict(zip(overlap.index[rows], overlap.columns[columns], strict=True))
        return clusters.map(lambda number: names.get(number, f"Unnamed {number}"))


def with_clusterings(dataset: Dataset, clusterings: Sequence[SavedClustering]) -> Dataset:
    """The dataset with each saved clustering as a derived trait."""
    if not clusterings:
        return dataset
    traits = pd.DataFrame(
        {saved.name: pd.Series(saved.members, dtype="str") for saved in clusterings}
    )
    derived = dataset.derived | {saved.name: saved.names for saved in clusterings}
    return dataset.replace(annotators=dataset.annotators.join(traits), derived=derived)
