"""Annotators laid out for looking at: on a map, and in a grid of pairs."""

import warnings

import numpy as np
import pandas as pd

from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.pairwise import pairwise_alpha, shared_items
from dissensus.clustering.hierarchy import Tree
from dissensus.clustering.representations.base import require_pairable
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError

FEWEST_TO_MAP = 5


def umap_layout(tree: Tree, seed: int = 0) -> pd.DataFrame:
    """An `x` and a `y` for each annotator. Only who is near whom means anything."""
    size = len(tree.annotators)
    if size < FEWEST_TO_MAP or tree.most_clusters == 1:
        raise DissensusError(f"A map needs at least {FEWEST_TO_MAP} annotators, not all alike.")
    require_pairable(size, "The map")
    with warnings.catch_warnings(action="ignore"):  # about options that we don't use
        from umap import UMAP  # takes many seconds to compile

        mapper = UMAP(
            n_neighbors=min(15, size - 1),
            min_dist=0.5,
            metric="precomputed",
            init="random",
            random_state=seed,
        )
        points = mapper.fit_transform(tree.representation.distances)
    return pd.DataFrame(points, tree.annotators, ["x", "y"])


def agreement_grid(dataset: Dataset, tree: Tree) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each pair's alpha (NaN if they share nothing) and shared items, in the tree's order."""
    require_pairable(len(tree.annotators), "The grid of pairs")
    labels, order = LabelMatrix.of(dataset), np.ix_(tree.order, tree.order)
    shared, names = shared_items(labels)[order].astype(int), tree.annotators[tree.order]
    alpha = np.where(shared > 0, pairwise_alpha(labels)[order], np.nan)
    return pd.DataFrame(alpha, names, list(names)), pd.DataFrame(shared, names, list(names))
