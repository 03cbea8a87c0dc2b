from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import ttest_ind
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from benchmarks.calibration import FAMILIES, rates
from dissensus import Selection, import_files, judge_release, measure_agreement
from dissensus.agreement.cohesion import cross_reliability, measure_cohesion
from dissensus.agreement.groups import assignment_ratio, coverage, representation_gap, welch_p
from dissensus.agreement.items import dividing_items, most_overruled, overruled_group
from dissensus.agreement.majority import firmness, majority_changes
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import compare_rates
from dissensus.agreement.release import split_by
from dissensus.agreement.significance import corrected, two_sided_p
from dissensus.data.scale import Scale
from dissensus.data.traits import as_groups
from dissensus.figures.agreement import rate_dots
from dissensus.findings.groups import (
    cohesion_finding,
    contrast,
    gap_finding,
    rates_finding,
)
from dissensus.findings.record import Finding
from dissensus.importing.demo.simulation import PLANTED_TRAITS, demo_dataset
from tests.helpers import from_rows, random_dataset

SIDES = {"side": list("xxyyy")}


def test_firmness_is_the_binomial_chance():
    items = firmness(from_rows("1,1,1,1 / 1,1,0,- / 1,1,-,- / 1,0,-,- / 0,0,-,-"))
    assert items["state"].tolist() == ["firm", "fragile", "tied", "single label"]
    assert items["holds"][:2].tolist() == pytest.approx(stats.binom.sf(2, 5, [0.8, 0.6]), abs=0.01)


@pytest.mark.parametrize(("own_vote", "kappa"), [(True, 0.5), (False, 0)])
def test_the_chance_level_of_coin_flippers_in_threes(own_vote, kappa):
    dataset = from_rows("0,0,0,0,1,1,1,1 / 0,0,1,1,0,0,1,1 / 0,1,0,1,0,1,0,1")
    assert measure_agreement(dataset, own_vote=own_vote).chance_kappa == pytest.approx(
        kappa, abs=0.01
    )


@pytest.mark.slow
@given(st.integers(0, 999))
def test_a_shuffle_stays_within_its_item_and_round(seed):
    dataset = random_dataset(seed, "nominal")
    rows = dataset.annotations.assign(Round=np.resize(["a", "b"], len(dataset.annotations)))
    order = LabelMatrix.of(dataset.replace(annotations=rows)).shuffle(np.random.default_rng(seed))
    assert sorted(order) == list(range(len(rows))) != list(order)
    assert np.array_equal(rows[["item", "Round"]].iloc[order], rows[["item", "Round"]])


def test_welch_and_the_correction_equal_statsmodels():
    groups = as_groups(pd.Series(np.repeat(list("abc"), [10, 12, 14])))
    excess = pd.Series(np.random.default_rng(0).normal(groups.cat.codes / 2, 1 + groups.cat.codes))
    assert representation_gap(excess, groups).p == pytest.approx(
        anova_oneway(excess, groups).pvalue
    )
    p = pd.Series([0.01, np.nan, 0.04, 0.03, 0.5])
    assert corrected(p).dropna().tolist() == pytest.approx(
        multipletests(p.dropna(), method="fdr_bh")[1]
    )


def test_a_two_sided_p_doubles_the_smaller_tail():
    assert two_sided_p(np.array([97.5, 50]), np.arange(99.0)[:, None]).tolist() == [2 * 2 / 100, 1]


def test_cross_reliability():
    def votes(ratings):
        return np.array([[item.count("A"), item.count("B")] for item in ratings.split()])

    xrr = cross_reliability(
        votes("BB BBB AA AAA AB"), votes("BB AB AB AB AA"), Scale("binary", "AB")
    )
    assert xrr == pytest.approx(0.181818, abs=1e-6)


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_irr_is_alpha_within_the_group(kind):
    dataset = random_dataset(0, kind, annotators=12)
    dataset = dataset.replace(annotators=dataset.annotators.assign(side=list("xy") * 6))
    within = Selection(exclude=dataset.annotators.index[1::2]).apply(dataset)
    irr = measure_cohesion(dataset, "side", permutations=9).at["x", "irr"]
    assert irr == pytest.approx(measure_agreement(within).alpha.value)


def test_rates_are_compared_on_the_same_items_only():
    dataset = from_rows("1,1,1,- / 1,0,1,- / 0,0,-,0 / 0,1,-,0 / 0,-,-,0", traits=SIDES)
    row = compare_rates(dataset, dataset.groups("side")).groups.loc["x"]
    assert row[["items", "own", "others"]].tolist() == [2, 0.75, 0.25]


def test_who_was_asked():
    dataset = from_rows("1,1,1,- / 1,-,-,- / 0,0,-,0 / 0,1,-,0 / 0,-,-,0", traits=SIDES)
    row = coverage(dataset, dataset.groups("side")).loc["x"]
    assert row.tolist() == [2, 4, 4 / 12, 3 / 4, 1 / 4, 3 / 4, 1]


def test_epic_gave_compatriots_the_same_items(epic):
    ratio = assignment_ratio(LabelMatrix.of(epic), epic.groups("Nationality"))
    assert ratio == pytest.approx(13.2 / 9.5, abs=0.01)


def test_erased_items_beside_chance():
    dataset = from_rows("1,1,0 / 1,-,0 / 0,0,0 / 0,0,0 / 0,0,0")
    erased = overruled_group(dataset, ["a000", "a001"])
    assert (list(erased.items.index), erased.compared) == (["i000"], 2)
    many = from_rows(" / ".join(",".join(label * 400) for label in "11000"))
    assert dividing_items(many, ["a000", "a001"]).by_chance == pytest.approx(400 * 4 / 10, rel=0.05)


def test_an_exclusion_counts_what_it_flips():
    dataset = from_rows("1,1,1,1,1 / 1,1,-,0,- / 0,0,-,-,1 / 0,-,-,-,1 / 1,1,-,-,0")
    changes = majority_changes(dataset, Selection(exclude=["a000", "a004"]).apply(dataset))
    assert changes["change"].tolist() == ["flipped", "now tied", "no labels left", "tie broken"]


@pytest.mark.slow
@pytest.mark.parametrize(("ties", "flipped"), [("drop", 0), ("positive", 2)])
def test_the_count_of_flipped_majorities_follows_the_tie_rule(cli, workspace, ties, flipped):
    workspace.datasets.save("d", from_rows("1,1,1 / 0,0,1 / 0,0,0"))
    options = "agreement", "d", "--exclude", "a002", "--ties", ties
    assert cli.json(*options)["flipped_by_exclusion"] == flipped
    assert f"flips {flipped} majority labels" in cli.text(*options)


@pytest.mark.parametrize(("ties", "erased"), [("drop", []), ("positive", ["i000", "i001"])])
def test_erased_items_follow_the_tie_rule_on_both_sides(ties, erased):
    """The pool is tied on the first item, and the group on the second."""
    dataset = from_rows("0,0 / 0,1 / 1,0 / 1,0 / -,0", traits=SIDES).with_ties(ties)
    assert sorted(overruled_group(dataset, ["a000", "a001"]).items.index) == erased
    only_x = dataset.groups("side").where(lambda side: side == "x")
    assert sorted(most_overruled(dataset, only_x)[1].items.index) == erased


def test_a_filter_keeps_the_groups_of_the_whole():
    demo = demo_dataset()
    young = demo.annotators.index[demo.annotators["age"] < 35].tolist()
    assert Selection(exclude=young).apply(demo).groups("age").equals(demo.groups("age").drop(young))


def test_the_demo_should_not_be_released_as_a_majority_and_only_planted_traits_show():
    demo = demo_dataset()
    agreement = measure_agreement(demo)
    release = judge_release(demo, agreement)
    assert release.form == "annotator-level"
    assert set(release.traits.index[release.traits["rate_p"] <= 0.05]) == set(PLANTED_TRAITS)
    crossed = split_by(demo, agreement, release, "targeted online", "gender")
    assert crossed.gap.worst.startswith("yes & ")
    assert "not corrected" in str(gap_finding(crossed))


def test_unanimous_labels_can_be_released():
    dataset = from_rows("0,1,1 / 0,1,1 / 0,1,1")
    assert judge_release(dataset, measure_agreement(dataset)).form == "majority"


@pytest.mark.slow
def test_age_sentiment_says_what_it_cannot_tell(corpora):
    dataset = import_files(*(corpora / "age-sentiment").iterdir()).dataset
    said = " ".join(judge_release(dataset, measure_agreement(dataset)).cannot_tell)
    assert "878 of 878 annotators" in said
    assert "the median annotator has 1" in said
    assert "Whether kappa differs by any trait" in said


@pytest.mark.slow
def test_harder_items_fool_anova_but_no_verdict_and_a_planted_effect_is_found():
    harder, planted = (
        pd.concat([rates(family, *run) for family in FAMILIES])
        for run in (("harder items", 40), ("planted effect", 5))
    )
    assert harder.iloc[0] > 0.25
    assert harder.iloc[1:].max() <= 0.15  # a 5% test passes this 997 times in 1,000
    assert planted[~planted.index.str.contains("camps")].min() >= 0.8


def two_sides(rows_of):
    """Six noisy annotators a side, under a trait that is named like a condition."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    rows = [rows_of(side, truth ^ (rng.random(200) < 0.1)) for side in [0] * 6 + [1] * 6]
    return from_rows(
        " / ".join(",".join(map(str, row)) for row in rows),
        traits={"treatment": list("aaaaaabbbbbb")},
    )


def test_opposed_groups_are_found_whatever_their_trait_is_called():
    dataset = two_sides(lambda side, labels: labels ^ side)
    cohesion = measure_cohesion(dataset, "treatment")
    assert cohesion["association"].isna().all()
    assert str(cohesion_finding(cohesion, "treatment")).startswith(
        'Agreement within "a" and "b" is higher'
    )


def test_the_gap_not_ruled_out_is_the_widest_of_scipys_intervals():
    groups = pd.Series(np.repeat(list("abc"), [6, 11, 20]), dtype="category")
    excess = pd.Series(np.random.default_rng(0).normal(size=37))
    pairs = combinations([sample for _, sample in excess.groupby(groups)], 2)
    intervals = [ttest_ind(*pair, equal_var=False).confidence_interval() for pair in pairs]
    assert representation_gap(excess, groups).not_ruled_out == pytest.approx(
        np.abs(intervals).max()
    )


def test_groups_that_saw_different_items_get_no_clean_bill():
    dataset = two_sides(
        lambda side, labels: np.where(np.arange(200) % 2 == side, labels.astype(str), "-")
    )
    agreement = measure_agreement(dataset)
    release = judge_release(dataset, agreement)
    assert release.traits[["kappa_p", "rate_p", "not_ruled_out"]].isna().all(axis=None)
    assert "mostly saw different items" in release.cannot_tell[0]
    assert "can't be compared" in str(
        gap_finding(split_by(dataset, agreement, release, "treatment"))
    )


def test_a_mean_label_is_in_the_scales_own_numbers_when_they_count_down():
    dataset = from_rows("1,2 / 1,1 / 4,5 / 3,5 / 5,5", order="5,4,3,2,1", traits=SIDES)
    row = compare_rates(dataset, dataset.groups("side")).groups.loc["x"]
    assert row[["own", "others", "difference"]].tolist() == [1.25, 4.5, -3.25]


@pytest.mark.parametrize(
    ("order", "ending"),
    [("low,mid,high", '2.00 (counting "low" as 0)'), ("1,2,3", "3.00"), ("2,1,0", "0.00")],
)
def test_a_mean_of_ranks_says_where_it_counts_from(order, ending):
    low, _, high = order.split(",")
    dataset = from_rows(" / ".join([low] * 2 + [high] * 3), order, SIDES)
    row = compare_rates(dataset, dataset.groups("side")).groups.loc["x"]
    wording, figures = contrast(row, dataset.scale)
    assert str(Finding("rates", wording, figures=figures)).endswith(f"items average {ending}")


def test_a_trait_that_nobody_left_has_is_not_compared():
    dataset = from_rows("1,1 / 1,0 / 0,0 / 0,1", traits={"side": ["x", None, None, None]})
    dataset = Selection(exclude=["a000"]).apply(dataset)
    agreement = measure_agreement(dataset)
    split = split_by(dataset, agreement, judge_release(dataset, agreement), "side")
    assert "can't be compared" in str(rates_finding(split, dataset.scale))


def test_the_chart_of_rates_lists_bins_from_low_to_high():
    dataset = from_rows("1,1 / 1,0 / 0,0", traits={"years": [2, 10, 9]})
    groups = dataset.groups("years")
    figure = rate_dots(compare_rates(dataset, groups), dataset.scale, groups)
    assert figure.layout.yaxis.ticktext == ("2 (1)", "9 (1)", "10 (1)")


def test_an_aggregated_label_does_not_hide_that_an_exclusion_left_no_labels():
    dataset = from_rows("1,1 / -,0 / -,0")
    dataset = dataset.replace(items=dataset.items.assign(label=["0", "0"]))
    changes = majority_changes(dataset, Selection(exclude=["a000"]).apply(dataset))
    assert changes["change"].to_dict() == {"i000": "no labels left"}


@pytest.mark.slow
def test_many_small_groups_of_skewed_values_raise_few_false_alarms():
    rng, cuts = np.random.default_rng(0), np.cumsum([5, 5, 6, 6, 7, 30])
    p = [welch_p(np.split(rng.exponential(size=150), cuts)) for _ in range(150)]
    assert np.mean(np.array(p) <= 0.05) < 0.09  # Welch's test alone gives about 0.2
