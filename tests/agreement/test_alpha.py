import math

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dissensus import check_health
from dissensus.agreement.alpha import alpha_of, coincidences, overall_alpha, pairwise_alpha
from dissensus.agreement.cohesion import measure_cohesion
from dissensus.agreement.matrix import LabelMatrix
from dissensus.findings.agreement import alpha_finding
from tests.helpers import as_matrix, from_rows, random_dataset

TEXTBOOK = (
    "1,2,3,3,2,1,4,1,2,-,-,- / 1,2,3,3,2,2,4,1,2,5,-,3 / "
    "-,3,3,3,2,3,4,2,2,5,1,- / 1,2,3,3,2,4,4,1,2,5,1,-"
)


@pytest.mark.parametrize(
    ("rows", "order", "level", "expected"),
    [
        ("0,0,0,0 / 0,0,0,1", None, None, 0),
        ("A,B / B,A", None, None, -0.5),
        ("1,1,2 / 1,1,- / -,1,2", None, None, 1),
        (TEXTBOOK, None, None, 0.7434),
        (TEXTBOOK, "1,2,3,4,5", None, 0.8154),
        (TEXTBOOK, "1,2,3,4,5", "interval", 0.8491),
        ("low,mid,high,low / mid,high,high,low", "low,mid,high", None, 0.708),
    ],
)
def test_known_values(rows, order, level, expected):
    assert overall_alpha(from_rows(rows, order), level).value == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("rows", ["1,1,1 / 1,1,1", "1,- / 1,2"])
def test_without_variation_it_is_undefined_and_says_why(rows):
    alpha = overall_alpha(from_rows(rows))
    assert math.isnan(alpha.value)
    assert "every label is the same" in str(alpha_finding(alpha))
    assert "100%" in str(alpha_finding(alpha))


def test_a_rare_label_is_pointed_out():
    finding = str(alpha_finding(overall_alpha(from_rows("0,0,0,0 / 0,0,0,1"))))
    assert "75%" in finding
    assert '"1" is only 12.5%' in finding


@pytest.mark.slow
@given(st.integers(0, 999), st.sampled_from(["nominal", "ordinal", "interval"]))
def test_the_formula_for_wide_scales_equals_the_package(seed, level):
    dataset = random_dataset(seed, "ordinal")
    ours = alpha_of(coincidences(dataset.votes().to_numpy()), dataset.scale, level)
    assert ours == pytest.approx(krippendorff.alpha(as_matrix(dataset), level_of_measurement=level))


@pytest.mark.parametrize(
    ("kind", "labels", "level"),
    [
        ("binary", 2, "nominal"),
        ("nominal", 4, "nominal"),
        ("ordinal", 5, "ordinal"),
        ("ordinal", 30, "interval"),
    ],
)
def test_pairwise_alpha_equals_a_loop_over_the_package(kind, labels, level):
    dataset = random_dataset(3, kind, labels, items=30, annotators=14, density=0.3)
    matrix, ours = as_matrix(dataset), pairwise_alpha(LabelMatrix.of(dataset))
    for first, second in zip(*np.triu_indices(len(matrix), 1), strict=True):
        pair = matrix[[first, second]]
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        values = len(np.unique(pair))
        expected = krippendorff.alpha(pair, level_of_measurement=level) if values > 1 else values
        assert ours[first, second] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("kind", "labels"), [("nominal", 4), ("ordinal", 5), ("ordinal", 30)])
@pytest.mark.parametrize("cells", [1, 150])
def test_pairwise_alpha_is_the_same_in_any_blocks_and_any_order(monkeypatch, kind, labels, cells):
    matrix = LabelMatrix.of(random_dataset(3, kind, labels, items=30, annotators=14, density=0.3))
    matrix = matrix.only(matrix.annotator != 5)
    whole = pairwise_alpha(matrix)
    assert np.array_equal(whole, whole.T)
    assert not whole[5].any()
    assert np.delete(whole.diagonal(), 5).tolist() == [1] * 13
    monkeypatch.setattr("dissensus.agreement.alpha.CELLS_AT_ONCE", cells)
    jumbled = matrix.only(np.random.default_rng(0).permutation(len(matrix.item)))
    assert pairwise_alpha(jumbled) == pytest.approx(whole)
    assert not pairwise_alpha(matrix.only(matrix.item < 0)).any()


@pytest.mark.slow
def test_popquorn(popquorn):
    levels = {"ordinal": 0.286489, "interval": 0.287175, "nominal": 0.133900}
    assert {level: round(overall_alpha(popquorn, level).value, 6) for level in levels} == levels


def test_the_interval_equals_scipys_bootstrap():
    dataset = random_dataset(0, items=150)
    matrix, alpha = as_matrix(dataset), overall_alpha(dataset)
    expected = stats.bootstrap(
        [np.arange(matrix.shape[1])],
        lambda items: krippendorff.alpha(matrix[:, items]),
        n_resamples=1000,
        method="percentile",
        rng=1,
    )
    assert (alpha.low, alpha.high) == pytest.approx(expected.confidence_interval, abs=0.012)


@pytest.mark.parametrize("rows", ["a / a / b / c", "a,b / a,- / b,-"])
def test_alpha_is_undefined_on_one_item(rows):
    alpha = overall_alpha(from_rows(rows))
    assert np.isnan([alpha.value, alpha.low, alpha.high]).all()
    assert "there is only one" in alpha.undefined


def test_nothing_else_claims_to_know_the_agreement_on_one_item():
    dataset = from_rows("a / a / b / a / b / b", traits={"side": list("xxxyyy")})
    assert measure_cohesion(dataset, "side", min_group=3).isna().all(axis=None)
    assert set(check_health(dataset).analyses["supported"]) == {"no"}
