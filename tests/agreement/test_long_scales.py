"""Sliders: the majority is a median, and a near miss is agreement."""

import numpy as np
import pytest

from dissensus import Selection, judge_release, majority_labels, measure_agreement
from dissensus.agreement.item_lists import list_items
from dissensus.agreement.items import dividing_items, overruled_items
from dissensus.agreement.majority import firmness, majority_changes
from dissensus.findings.agreement import alpha_finding, median_finding
from dissensus.publish.label_tables import majority_table, soft_table, worth_another_label
from tests.helpers import as_matrix, from_rows, random_dataset, slider

POINTS = ",".join(map(str, range(101)))


def test_median_mean_and_spread_are_numpys():
    dataset = random_dataset(0, "ordinal", labels=101, density=0.5)
    votes = as_matrix(dataset)
    median = np.nanmedian(votes, axis=0)
    for table in (majority_table(dataset), soft_table(dataset), worth_another_label(dataset)):
        table = table.loc[dataset.items.index]
        assert table["median"].to_numpy() == pytest.approx(median)
        assert table["mean"].to_numpy() == pytest.approx(np.nanmean(votes, axis=0))
        spread = np.nanmean(abs(votes - median), axis=0)
        assert table["spread"].to_numpy() == pytest.approx(spread, abs=1e-5)


@pytest.mark.parametrize("order", [POINTS, ",".join(POINTS.split(",")[::-1])])
def test_only_two_far_camps_are_a_tie(order):
    dataset = from_rows("40,10,70,20,5 / 44,12,71,40,- / -,88,5,-,- / -,90,-,-,-", order)
    table = majority_table(dataset)
    assert table["majority"].fillna("-").tolist() == ["42", "-", "70", "30", "5"]
    assert table["firmness"].tolist() == ["firm", "tied", "fragile", "firm", "single label"]
    assert table["median"].tolist() == [42, 50, 70, 30, 5]


def test_a_scale_of_twelve_points_still_goes_by_the_most_frequent_label():
    twelve, thirteen = (",".join(map(str, range(points))) for points in (12, 13))
    rows = "1 / 1 / 5 / 6 / 7"
    assert majority_labels(from_rows(rows, twelve)).item() == "1"
    table = majority_table(from_rows(rows, twelve))
    assert table[["majority", "median"]].to_numpy().tolist() == [["1", 5]]
    assert majority_labels(from_rows(rows, thirteen)).item() == "5"


@pytest.mark.parametrize("votes", [[10, 45, 50, 58, 90], [20, 30, 48, 52, 55, 99], [50, 51, 90]])
def test_firmness_is_that_of_resampling_the_votes(votes):
    drawn = np.sort(np.random.default_rng(0).choice(votes, (100_000, len(votes))))
    middle = drawn[:, [(len(votes) - 1) // 2, len(votes) // 2]]
    holds = firmness(from_rows(" / ".join(map(str, votes)), POINTS))["holds"].item()
    assert holds == pytest.approx((abs(middle - np.median(votes)) <= 10).mean(), abs=0.005)


def test_near_misses_overrule_nobody_and_flip_nothing():
    dataset = slider(noise=3)
    result, (first, *others) = measure_agreement(dataset), dataset.annotators.index
    assert (result.tied_items, result.overruled, result.alpha.raw_agreement) == (0, 0, 1)
    assert result.kappa.min() > 0.99
    assert (result.annotators["raw_agreement"] == 1).all()
    assert judge_release(dataset, result).form == "majority"
    assert overruled_items(dataset, first, result.rules).empty
    assert dividing_items(dataset, others[:2]).items.empty
    assert majority_changes(dataset, Selection(exclude=first).apply(dataset)).empty
    assert "within a tenth of the scale of each other 100%" in str(alpha_finding(result.alpha))
    assert "up to 10 apart" in str(median_finding(dataset))


def test_a_far_vote_is_overruled():
    dataset = from_rows("50,20 / 52,22 / 90,24", POINTS)
    result = measure_agreement(dataset)
    assert result.overruled == pytest.approx(1 / 6)
    overruled = overruled_items(dataset, "a002", result.rules)
    assert list_items(dataset, overruled)["majority"].tolist() == ["52"]


def test_worth_is_the_expected_error_of_the_median():
    dataset = from_rows("49,20 / 50,50 / 51,80", POINTS)
    table = worth_another_label(dataset)
    assert table.index.tolist() == ["i001", "i000"]
    for item, votes in dataset.votes().iterrows():
        shares = np.random.default_rng(0).dirichlet(votes + 2 / 101, 20_000)
        medians = (shares.cumsum(axis=1) < 0.5).sum(axis=1)
        assert table.at[item, "worth"] == pytest.approx(abs(medians - 50).mean() / 100, abs=0.004)
