import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from dissensus import DissensusError, compare_groups, majority_labels, measure_agreement
from dissensus.agreement.groups import tukey
from dissensus.agreement.item_lists import list_items
from dissensus.agreement.items import dividing_items, item_disagreement, overruled_items
from dissensus.agreement.kappa import Rules, kappas
from dissensus.agreement.matrix import LabelMatrix
from dissensus.data.traits import as_groups
from tests.helpers import as_matrix, from_rows, random_dataset


@pytest.mark.slow
@given(st.integers(0, 999), st.sampled_from(["binary", "nominal", "ordinal"]), st.booleans())
def test_kappa_equals_scikit_learn(seed, kind, own_vote):
    dataset = random_dataset(seed, kind, annotators=4)
    matrix = as_matrix(dataset)
    ours = measure_agreement(dataset, own_vote=own_vote, min_items=1).annotators["kappa"]
    for annotator, labels in enumerate(matrix):
        pairs = []
        for label, column in zip(labels, matrix.T, strict=True):
            voters = column if own_vote else np.delete(column, annotator)
            modes = pd.Series(voters).mode()
            if not np.isnan(label) and np.isfinite(column).sum() > 1 and len(modes) == 1:
                pairs.append((int(label), int(modes[0])))
        weights = "quadratic" if kind == "ordinal" else None
        expected = cohen_kappa_score(
            *zip(*pairs, strict=True), labels=range(len(dataset.scale)), weights=weights
        )
        assert ours.iloc[annotator] == pytest.approx(expected)


def test_unused_scale_points_count():
    dataset = from_rows("1,2,5,5", order="1,2,3,4,5")
    kappa, _ = kappas(LabelMatrix.of(dataset), np.array([0, 4, 1, 4]))
    assert kappa[0] == pytest.approx(0.294, abs=5e-4)


def test_an_undefined_kappa_has_a_reason_and_the_raw_agreement():
    same = from_rows("1,1,1 / 1,1,1")
    row = measure_agreement(same, min_items=1).annotators.iloc[0]
    assert np.isnan(row["kappa"])
    assert (row["undefined"], row["raw_agreement"]) == ("no variation in the labels", 1)
    assert "fewer than 10" in measure_agreement(same).annotators["undefined"].iloc[0]


@pytest.mark.parametrize("rows", ["hate / ok", "ok / hate"])
def test_a_tie_has_no_majority(rows):
    assert majority_labels(from_rows(rows)).isna().all()
    assert majority_labels(from_rows(rows, "ok,hate"), ties="positive").tolist() == ["hate"]


def test_ties_cannot_be_positive_on_a_wider_scale():
    with pytest.raises(DissensusError, match="binary scale"):
        measure_agreement(random_dataset(0, "nominal"), ties="positive")


@pytest.mark.parametrize("rows", ["0,1,1", "0,- / -,1"])
def test_agreement_needs_overlap(rows):
    with pytest.raises(DissensusError, match="needs overlap"):
        measure_agreement(from_rows(rows))


def test_tukey_equals_scipy_and_skips_small_and_missing_groups():
    groups = as_groups(pd.Series(["a"] * 9 + ["b"] * 6 + ["c"] * 7 + ["tiny"] * 2 + [None] * 8))
    kappa = pd.Series(np.random.default_rng(0).random(len(groups)))
    comparison = compare_groups(kappa, groups)
    assert comparison.groups["tested"].tolist() == [True, True, True, False, False]
    expected = stats.tukey_hsd(*(kappa[groups == name] for name in "abc"))
    ours, pairs = tukey(comparison), np.triu_indices(3, 1)
    assert ours["p"].to_numpy() == pytest.approx(expected.pvalue[pairs])
    assert ours["low"].to_numpy() == pytest.approx(expected.confidence_interval().low[pairs])


def test_item_disagreement_counts_pairs_of_different_annotators():
    disagreement = item_disagreement(from_rows("a,a,a / b,a,- / b,a,-"))
    assert disagreement.tolist() == pytest.approx([2 / 3, 0, np.nan], nan_ok=True)
    assert item_disagreement(from_rows("1 / 1 / 4", "1,2,3,4")).tolist() == [(0 + 3 + 3) / 3]


def test_the_items_behind_an_annotator_and_a_camp():
    dataset = from_rows("1,1,0 / 1,0,0 / 0,0,0 / 0,0,0 / 0,0,0")
    overruled = overruled_items(dataset, "a000", Rules())
    assert list(overruled) == ["i001", "i000"]
    assert list_items(dataset, overruled)["votes"].to_dict() == {
        "i001": '4 chose "0", 1 chose "1"',
        "i000": '3 chose "0", 2 chose "1"',
    }
    assert list(dividing_items(dataset, ["a000", "a001"]).items.index) == ["i000"]


@pytest.mark.parametrize(
    ("corpus", "trait", "alpha", "tied", "means", "anova"),
    [
        ("epic", "Nationality", 0.195918, 233, (0.523527, 0.489924, 0.302784), (1.4229, 0.2356)),
        ("popquorn", "race", 0.213772, 55, (0.437741, 0.428164, 0.329734), (1.3699, 0.2448)),
    ],
)
def test_reference_values(request, corpus, trait, alpha, tied, means, anova):
    dataset = request.getfixturevalue(corpus)
    dataset = dataset.binarised(list("345")) if corpus == "popquorn" else dataset
    rules = [{}, {"ties": "positive"}, {"own_vote": False}]
    results = [measure_agreement(dataset, **rule) for rule in rules]
    assert (round(results[0].alpha.value, 6), results[0].tied_items) == (alpha, tied)
    assert tuple(round(result.kappa.mean(), 6) for result in results) == means
    groups = compare_groups(results[0].kappa, dataset.groups(trait))
    assert (round(groups.f, 4), round(groups.p, 4)) == anova
