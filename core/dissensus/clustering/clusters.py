"""A cut of the tree: its clusters, how they line up with traits, and their saved names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import scipy

from dissensus.clustering.hierarchy import Tree, grow_tree
from dissensus.clustering.matching import match
from dissensus.clustering.representations import METHODS
from dissensus.clustering.validation import SplitHalves, paper_k, validate_by_halves
from dissensus.data import Dataset, DissensusError, Selection
from dissensus.data.files import as_record
from dissensus.data.result import Result
from dissensus.data.traits import as_groups, with_missing


@dataclass(frozen=True)
class Clustering(Result):
    """Annotators in k clusters.

    Attributes:
        tree: the whole hierarchy, which `tree.cut` cuts at any other k.
        k: the number of clusters.
        clusters: each annotator's cluster, numbered from 1.
        traits: for each trait, its `ari` and `ami` with the clusters (0 is chance, 1 the same
            partition) over the `annotators` who have a value.
    """

    tree: Tree
    k: int
    clusters: pd.Series
    traits: pd.DataFrame

    @property
    def sizes(self) -> pd.Series:
        """How many annotators each cluster has."""
        return self.clusters.value_counts().sort_index().rename("annotators")

    def members(self, cluster: int) -> pd.Index:
        """The annotators in a cluster."""
        return self.clusters.index[self.clusters == cluster]

    def overlap(self, other: "Clustering") -> pd.DataFrame:
        """How many of each cluster's members are in each of another clustering's."""
        return pd.crosstab(self.clusters.rename("first"), other.clusters.rename("second"))

    def as_groups(self) -> pd.Series:
        """The clusters as groups called `Cluster 1` and so on."""
        return as_groups(self.clusters.map("Cluster {}".format))

    def composition(self, groups: pd.Series) -> pd.DataFrame:
        """How many of each group are in each cluster: clusters × groups."""
        return pd.crosstab(self.clusters, with_missing(groups), dropna=False)


def cluster_annotators(
    dataset: Dataset, method: str = "lean", k: int | None = None, *, seed: int = 0
) -> Clustering:
    """Cluster annotators by their labels.

    Args:
        dataset: the labels of three annotators or more.
        method: "lean", or Lo & Basile's (2023) "alpha" or "kpca".
        k: the number of clusters. By default their rule chooses it for their methods, and
            split-half validation for "lean", which gives 1 if no clustering helps.
        seed: for the shuffles and the halves.

    Example:
        >>> cluster_annotators(demo, k=2).sizes.index.tolist()
        [1, 2]
    """
    tree = grow_tree(dataset, method, seed)
    if k is None:
        k = default_k(tree, lambda: validate_by_halves(dataset, tree, seed=seed))
    return cut_tree(dataset, tree, k)


def default_k(tree: Tree, halves: Callable[[], SplitHalves]) -> int:
    """The paper's choice for its methods, and that of split-half validation for Lean."""
    return paper_k(tree) if METHODS[tree.method].from_paper else halves().recommended_k


def cut_tree(dataset: Dataset, tree: Tree, k: int) -> Clustering:
    """The clustering that a tree gives at k."""
    clusters = tree.cut(k)
    names = pd.Index(dataset.traits, name="trait")
    rows = [match(clusters.to_numpy(), pd.factorize(dataset.groups(name))[0]) for name in names]
    return Clustering(tree, k, clusters, pd.DataFrame(rows, names, ["ari", "ami", "annotators"]))


@dataclass(frozen=True)
class SavedClustering:
    """Named clusters, for `Workspace.clusterings.save`. Make one with `of`.

    Attributes:
        name: the clustering's, which it goes by as a trait.
        method, k, seed, selection: how they were found.
        names: of clusters 1, 2 and so on.
        members: each annotator's cluster, by its name.

    Example:
        >>> SavedClustering.of("camps", cluster_annotators(demo, k=2), {1: "most"}).names
        ['most', 'Cluster 2']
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
        """Name a clustering.

        Args:
            name, clustering: what to call it, and the result of `cluster_annotators`.
            names: for any of its clusters, by their numbers.
            selection: the filters that it was found under.
        """
        names, selection, tree = names or {}, selection or Selection(), clustering.tree
        titles = {n: names.get(n, "").strip() or f"Cluster {n}" for n in clustering.sizes.index}
        if len(set(titles.values())) < len(titles):
            raise DissensusError("Each cluster needs a name of its own.")
        in_order, members = list(titles.values()), clustering.clusters.map(titles).to_dict()
        return cls(name, tree.method, clustering.k, tree.seed, selection, in_order, members)

    @classmethod
    def from_json(cls, fields: Mapping[str, object]) -> "SavedClustering":
        """The inverse of `dataclasses.asdict`."""
        return as_record(cls, fields)

    def refit(self, train: Dataset) -> pd.Series:
        """Cluster other labels in the same way. Each cluster takes the name that it overlaps most.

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
    traits = pd.DataFrame({saved.name: saved.members for saved in clusterings}, dtype="str")
    derived = dataset.derived | {saved.name: saved.names for saved in clusterings}
    return dataset.replace(annotators=dataset.annotators.join(traits), derived=derived)
