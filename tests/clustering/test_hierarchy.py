import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster
from sklearn.metrics import adjusted_rand_score

from dissensus import DissensusError, cluster_annotators
from dissensus.clustering.hierarchy import grow_tree
from dissensus.clustering.representations import METHODS
from dissensus.figures.dendrogram import dendrogram
from tests.helpers import from_rows, random_dataset

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_every_method_gives_distances_and_scipys_cuts(method, kind):
    tree = grow_tree(random_dataset(0, kind, annotators=12), method)
    distances = tree.distances.to_numpy()
    assert np.allclose(distances, distances.T)
    assert np.allclose(distances.diagonal(), 0)
    for k in range(1, 8):
        assert set(tree.cut(k)) == set(range(1, k + 1))
        assert adjusted_rand_score(tree.cut(k), fcluster(tree.linkage, k, "maxclust")) == 1


@every_method
def test_every_method_finds_two_plain_camps(method):
    camps = ["1,1,1,1,0,0,0,0,1,0"] * 4 + ["0,0,0,0,0,0,0,0,1,0"] * 3
    dataset = from_rows(" / ".join(camps), traits={"side": list("aaaabbb")})
    clustering = cluster_annotators(dataset, method, 2)
    assert clustering.clusters.tolist() == [1, 1, 1, 1, 2, 2, 2]
    assert clustering.traits.loc["side", ["ari", "ami"]].tolist() == pytest.approx([1, 1])


@every_method
def test_identical_annotators_are_one_cluster(method):
    dataset = from_rows("1,0,1 / 1,0,1 / 1,0,1")
    assert cluster_annotators(dataset, method).k == 1
    with pytest.raises(DissensusError, match="not 2"):
        cluster_annotators(dataset, method, 2)


def test_raising_k_renumbers_only_the_part_that_splits_off():
    tree = grow_tree(random_dataset(0, annotators=15), "alpha")
    for k in range(1, 10):
        moved = tree.cut(k) != tree.cut(k + 1)
        assert set(tree.cut(k + 1)[moved]) == {k + 1}


def test_opposite_annotators_are_further_apart_than_one():
    assert grow_tree(from_rows("A,B / B,A / A,B"), "alpha").distances.iloc[0, 1] == 1.5


def test_the_dendrogram_shows_every_annotator_in_their_cluster():
    clustering = cluster_annotators(random_dataset(0), "alpha", 3)
    dots = [trace for trace in dendrogram(clustering).data if trace.showlegend is not False]
    assert [list(trace.text) for trace in dots] == [list(clustering.members(n)) for n in (1, 2, 3)]
    assert len({trace.marker.color for trace in dots}) == 3


@pytest.mark.parametrize(
    ("method", "sizes", "gender", "nationality", "tolerance"),
    [
        ("alpha", [10, 12, 15, 18, 19], 0.030, [-0.007, -0.007], 1e-12),
        ("kpca", [5, 15, 26, 28], -0.001, [0.104, 0.195], 1e-3),
    ],
)
def test_lo_and_basile_on_epic(epic, corpora, method, sizes, gender, nationality, tolerance):
    clustering = cluster_annotators(epic, method)
    assert sorted(clustering.sizes) == sizes
    traits = clustering.traits.round(3)
    assert traits.at["Gender", "ari"] == gender
    assert traits.loc["Nationality", ["ari", "ami"]].tolist() == nationality
    published = pd.read_csv(corpora / "epic" / f"published_{method}_distances.csv", index_col=0)
    assert np.abs((clustering.tree.distances - published).to_numpy()).max() < tolerance
