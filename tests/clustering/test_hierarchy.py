import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from dissensus import DissensusError, Scale, Selection, cluster_annotators
from dissensus.clustering import representations as lean
from dissensus.clustering.hierarchy import grow_tree
from dissensus.clustering.matching import ami, ari
from dissensus.clustering.representations import METHODS
from dissensus.figures.clusters import dendrogram
from dissensus.importing.demo.simulation import simulate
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


def test_a_crowds_sparse_arithmetic_gives_the_exact_distances(monkeypatch):
    dataset = simulate(0, items=600).dataset
    exact = grow_tree(dataset, "lean")
    assert exact.representation.features.shape[1] > 1
    monkeypatch.setattr(lean, "MOST_TO_PAIR", 0)
    monkeypatch.setattr(lean, "MOST_TO_SOLVE_EXACTLY", 0)
    assert np.allclose(grow_tree(dataset, "lean").distances, exact.distances, atol=1e-4)
    assert grow_tree(from_rows(" / ".join(["1,1,0"] * 9)), "lean").most_clusters == 1


def test_a_crowd_gets_lean_a_collapsed_tree_and_the_offer_of_its_most_active(workspace, cli):
    crowd = random_dataset(0, items=300, annotators=2100, density=0.02)
    workspace.datasets.save("crowd", crowd)
    assert "--most-active 2000" in cli.error("cluster", "crowd", "--method", "alpha")
    found = cli.json("cluster", "crowd", "-k", 3)
    assert (len(found["clusters"]), found["verdict"]) == (len(crowd.annotators), None)
    tips = dendrogram(cluster_annotators(crowd, k=3)).data[-3:]
    assert sum(len(trace.x) for trace in tips) == 150
    labels = crowd.annotations["annotator"].value_counts()
    kept = Selection(most_active=40).apply(crowd).annotators.index
    assert (len(kept), labels[kept].min()) == (40, labels.iloc[39])


@pytest.mark.parametrize("seed", range(30))
def test_matches_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([4, 9, 70, 900])
    groups = rng.permutation(np.arange(size) % rng.integers(2, size + 1))
    draws = np.vstack([rng.integers(1, 6, (3, size)), groups, groups // 2, np.ones(size, int)])
    theirs = [adjusted_mutual_info_score(draw, groups) for draw in draws]
    assert ami(draws, groups) == pytest.approx(theirs, abs=1e-8)
    theirs = [adjusted_rand_score(draw, groups) for draw in draws]
    assert [ari(draw, groups) for draw in draws] == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("kind", ["binary", "nominal"])
def test_lean_is_the_same_on_a_dense_matrix(kind, monkeypatch):
    dataset = simulate(1, items=300, annotators=20, per_item=10).dataset
    if kind == "nominal":
        dataset = dataset.replace(scale=Scale(kind, [*dataset.scale.labels, "unused"]))
    usual = grow_tree(dataset, "lean")
    monkeypatch.setattr(lean, "MANY_LABELS", 0)
    dense = grow_tree(dataset, "lean")
    assert dense.representation.components == usual.representation.components > 0
    assert np.allclose(dense.linkage, usual.linkage, rtol=1e-10)
