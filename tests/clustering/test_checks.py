import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks import calibration
from dissensus import (
    Dataset,
    DissensusError,
    SavedClustering,
    cluster_annotators,
    import_files,
    judge_clusters,
    judge_release,
    measure_agreement,
)
from dissensus.agreement.matrix import LabelMatrix
from dissensus.clustering.hierarchy import agreement_grid, grow_tree
from dissensus.clustering.portraits import portray
from dissensus.clustering.validation import GainScorer, sample_for_checks, validate_by_halves
from dissensus.clustering.verdict import ASSIGNMENT, DERIVED, LINKED
from dissensus.data.scale import Scale
from dissensus.findings.clusters import link_findings, portrait_findings
from dissensus.findings.record import paragraph
from dissensus.importing.demo.simulation import CARELESS, PLANTED_TRAITS, demo_simulation, simulate
from tests.helpers import from_rows, random_dataset


def recovery(simulation, dataset):
    careful = simulation.camps != CARELESS
    return adjusted_rand_score(
        simulation.camps[careful], cluster_annotators(dataset).clusters[careful]
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_lean_recovers_the_planted_camps(seed):
    simulation = demo_simulation(seed)
    assert recovery(simulation, simulation.dataset) >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
def test_lean_finds_them_on_wider_scales_too(kind):
    simulation, rng = simulate(), np.random.default_rng(0)
    rows = simulation.dataset.annotations
    label = 2 * (rows["label"] == "offensive") + rng.integers(2, size=len(rows))
    wider = simulation.dataset.replace(
        annotations=rows.assign(label=label), scale=Scale(kind, "0123")
    )
    assert recovery(simulation, wider) >= 0.8


@pytest.mark.slow
def test_the_demos_camps_are_real_and_follow_the_planted_traits():
    simulation = demo_simulation()
    verdict = judge_clusters(simulation.dataset, cluster_annotators(simulation.dataset))
    assert verdict.kind == "camps"
    assert set(verdict.traits.index[verdict.traits["reading"] == LINKED]) == set(PLANTED_TRAITS)
    portrait = portray(simulation.dataset, simulation.camps.index[simulation.camps == "protective"])
    assert 'targeted online "yes"' in str(portrait_findings(portrait, simulation.dataset.scale)[1])
    kinds = simulation.dataset.items["kind"][portrait.posts.items.index[:30]]
    assert set(kinds) <= {"generalisation", "veiled_insult", "banter", "sarcasm"}


def test_interchangeable_annotators_have_no_clusters():
    dataset = random_dataset(0, items=300, annotators=20, density=0.4)
    assert cluster_annotators(dataset).k == 1
    assert judge_clusters(dataset, cluster_annotators(dataset, "alpha", 3)).kind == "none"


@pytest.mark.slow
def test_strictness_alone_is_not_called_camps(monkeypatch):
    monkeypatch.setattr(calibration, "ITEMS", 1500)
    dataset = calibration.simulate("no effect", 0)
    assert "strictness" in judge_clusters(dataset, cluster_annotators(dataset)).kind


def test_the_gain_from_cluster_means_equals_a_groupby():
    dataset, clusters = random_dataset(0, density=0.9), np.array([1, 1, 1, 2, 2, 3, 3, 3])
    labels = LabelMatrix.of(dataset)
    first = labels.item < 20
    rows = pd.DataFrame(
        {"item": labels.item, "y": labels.label, "cluster": clusters[labels.annotator]}
    )
    item = rows.groupby("item")["y"]
    residual = rows["y"] - (item.transform("sum") - rows["y"]) / (item.transform("size") - 1)
    left = (residual - rows["cluster"].map(residual[first].groupby(rows["cluster"]).mean()))[~first]
    gain = GainScorer(labels.only(first), labels.only(~first)).gain(clusters)
    assert gain.strictness == pytest.approx(1 - (left**2).sum() / (residual[~first] ** 2).sum())


def test_groups_that_saw_different_items_get_no_p():
    rows = (
        ["0,1,1,0,1,-,-,-,-"] * 2
        + ["1,1,0,0,1,-,-,-,-"]
        + ["-,-,-,-,1,0,1,0,0"] * 2
        + ["-,-,-,-,0,1,1,0,1"]
    )
    dataset = from_rows(" / ".join(rows), traits={"team": list("xxxyyy")})
    verdict = judge_clusters(dataset, cluster_annotators(dataset, "kpca", 2))
    assert np.isnan(verdict.traits.at["team", "p"])
    assert "over twice as many items" in paragraph(*link_findings(verdict))


def test_the_grid_tells_no_shared_items_from_no_agreement():
    dataset = from_rows("0,0,0,0,- / 0,0,0,1,1 / -,-,-,-,1")
    alpha, _ = agreement_grid(dataset, grow_tree(dataset, "alpha"))
    assert alpha.at["a000", "a001"] == 0
    assert np.isnan(alpha.at["a000", "a002"])


@pytest.mark.slow
def test_a_saved_clustering_is_a_derived_trait_and_goes_with_its_dataset(workspace, small):
    workspace.datasets.save("d", small)
    clustering = cluster_annotators(small, k=2)
    workspace.clusterings.save(small, SavedClustering.of("camps", clustering, {1: "most"}))
    dataset = workspace.clusterings.as_traits(workspace.datasets.load("d"))
    assert dataset.groups("camps").value_counts().to_dict() == {
        "most": clustering.sizes[1],
        "Cluster 2": clustering.sizes[2],
    }
    assert (
        judge_clusters(dataset, cluster_annotators(dataset, k=2)).traits.at["camps", "reading"]
        == DERIVED
    )
    assert list(dataset.groups("camps").cat.categories) == ["most", "Cluster 2"]
    with pytest.raises(DissensusError, match="name of its own"):
        SavedClustering.of("again", clustering, {1: "same", 2: "same"})
    workspace.datasets.delete("d")
    assert workspace.clusterings.all(small) == []


@pytest.mark.slow
def test_hs_brexits_two_camps_come_out(corpora):
    dataset = import_files(*corpora.glob("lewidi-2023/*")).dataset
    clustering = cluster_annotators(dataset)
    assert adjusted_rand_score(clustering.clusters, [0, 0, 0, 1, 1, 1]) == 1
    verdict = judge_clusters(dataset, clustering)
    assert verdict.kind == "camps"
    assert "exactly, but are too few to test" in paragraph(*link_findings(verdict))
    assert (
        '"group2" is overruled on 88'
        in judge_release(dataset, measure_agreement(dataset)).left_out[0]
    )


def test_on_epic_kpcas_link_to_nationality_is_assignment(epic):
    row = judge_clusters(epic, cluster_annotators(epic, "kpca")).traits.loc["Nationality"]
    assert row["reading"] == ASSIGNMENT
    assert row["shuffled_ami"] == pytest.approx(0.22, abs=0.02)


def test_on_epic_lean_gains_half_as_much_again_as_the_papers_methods(epic):
    gain = {
        method: validate_by_halves(epic, grow_tree(epic, method), splits=20, ks=[4]).mean.at[
            4, "total"
        ]
        for method in ("lean", "alpha", "kpca")
    }
    assert gain["lean"] >= 1.5 * max(gain["alpha"], gain["kpca"])


def four_annotators(contested, items=2000):
    """Everyone labels everything. On a `contested` share of the items, two say the opposite."""
    rng = np.random.default_rng(0)
    grid = (rng.random((items, 1)) < 0.5) ^ (rng.random((items, 4)) < 0.1)
    grid[rng.random(items) < contested, 2:] ^= True
    rows = pd.DataFrame(grid.astype(int)).rename_axis(index="item", columns="annotator")
    return Dataset(rows.stack().rename("label").reset_index(), Scale("binary", "01"))


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr("dissensus.clustering.validation.SAMPLE_FROM", 2000)
    monkeypatch.setattr("dissensus.clustering.validation.SAMPLE_SIZE", 1000)


@pytest.mark.parametrize(("contested", "kind"), [(0.3, "camps"), (0, "none")])
def test_a_sample_of_the_items_tells_camps_from_noise(small_samples, contested, kind):
    dataset = four_annotators(contested)
    assert judge_clusters(dataset, cluster_annotators(dataset, k=2)).kind == kind


def test_the_sample_ignores_row_order_and_is_taken_only_if_everyone_has_plenty(small_samples):
    dataset = four_annotators(0.3)
    rows = dataset.annotations
    mixed = dataset.replace(annotations=rows.sample(frac=1, random_state=0))
    first, second = (sample_for_checks(LabelMatrix.of(each)) for each in (dataset, mixed))
    assert (first.items, len(first.label)) == (1000, 4000)
    assert np.array_equal(first.label, second.label)
    one_short = LabelMatrix.of(dataset.replace(annotations=rows.iloc[1:]))
    assert sample_for_checks(one_short) is one_short
