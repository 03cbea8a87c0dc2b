import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from dissensus import Dataset, Recipe, Scale, Settings, import_files
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import (
    Results,
    ScoredFits,
    compare,
    compare_results,
    differing_items,
)
from dissensus.evaluation.groups import annotator_scores, performance_by_trait
from dissensus.evaluation.held_out import merged, predict_held_out
from dissensus.evaluation.metrics import HEADLINE, score, weighted_scorer
from dissensus.evaluation.splits import split_items
from dissensus.evaluation.uncertainty import ACTUAL, EXPECTED, compare_uncertainties
from dissensus.findings.models import annotator_finding, comparison_finding, worst_served_finding
from dissensus.models.baselines import MAJORITY, PRIOR, AnnotatorPrior, LabelShares
from tests.helpers import held_out_from, random_held_out


def planted(seed, items=150, annotators=12):
    """Labels drawn from known chances, and a way to predict them with some noise."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(0, 1.5, (items, 1)) + rng.normal(0, 0.5, annotators)
    said = rng.random(log_odds.shape) < 1 / (1 + np.exp(-log_odds))
    item, annotator = np.indices(said.shape).reshape(2, -1) + 1000
    table = pd.DataFrame({"item": item, "annotator": annotator, "label": said.ravel().astype(int)})
    dataset = Dataset(table, Scale("binary", "01"))

    def predicted(noise=0.0, shift=0.0):
        chance = 1 / (1 + np.exp(-log_odds - shift - rng.normal(0, noise, (items, 1))))
        return held_out_from(dataset, np.stack([1 - chance, chance], axis=-1))

    return predicted


def compared(first, second):
    return compare(
        {"a": ScoredFits([first]), "b": ScoredFits([second])}, ["b"], first.dataset.scale
    )


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_a_weight_of_zero_is_the_same_as_dropping_the_item(kind):
    whole = random_held_out(kind)
    chances = np.random.default_rng(0).dirichlet(np.ones(len(whole.dataset.scale)), (40, 8))
    part = score(
        held_out_from(whole.dataset.only_items(whole.dataset.items.index[:25]), chances[:25])
    )
    weighted = weighted_scorer(whole)(2.0 * (np.arange(40) < 25)[None]).iloc[0]
    assert weighted.to_dict() == pytest.approx({key: getattr(part, key) for key in HEADLINE})


def test_the_paired_interval_matches_scipys_bootstrap():
    predicted = planted(0, items=400)
    good, poor = predicted(), predicted(noise=2)
    errors = [
        (side.answers.actual != side.answers.predicted).reshape(400, -1).mean(axis=1)
        for side in (good, poor)
    ]
    theirs = stats.bootstrap([errors[0] - errors[1]], np.mean, method="percentile", rng=0)
    comparison = compared(good, poor)
    ours = comparison.differences.set_index(["run", "metric"]).loc["a", "individual_error"]
    assert (ours["low"], ours["high"]) == pytest.approx(theirs.confidence_interval, abs=0.003)
    assert ours["verdict"] == "better"
    better, level = comparison_finding(comparison), comparison_finding(compared(good, good))
    assert "is better by more than chance" in str(better)
    least, most = (f"{-100 * ours[end]:.1f}" for end in ("high", "low"))
    assert str(better).endswith(f"it is likely ahead by {least} to {most} points.")
    worse = comparison_finding(compared(poor, good))
    assert str(worse).endswith(f"it is likely behind by {least} to {most} points.")
    assert str(level).endswith("That is because they predict alike.")
    assert (better.verdict, level.verdict) == ("found", "not found")
    assert better.interval[0] < better.figures["difference"] < better.interval[1]


@pytest.mark.slow
def test_equally_good_models_are_rarely_told_apart():
    pairs = ((predicted(1), predicted(1)) for predicted in map(planted, range(30)))
    verdicts = pd.concat([compared(*pair).differences for pair in pairs])["verdict"]
    assert (verdicts != "noise").mean() < 0.1


def test_runs_share_the_strongest_majority_baseline_in_any_order():
    predicted = planted(0, items=60)
    model, strong, weak = predicted(), predicted(noise=0.5), predicted(noise=4)
    runs = {
        name: Results([model], [baseline], [weak], 1, Settings(encoder=name))
        for name, baseline in {"a": weak, "b": strong}.items()
    }
    for order in ("ab", "ba"):
        scores = compare_results({name: runs[name] for name in order}).scores
        assert list(scores.index) == [*order, MAJORITY, PRIOR]
        assert scores.at[MAJORITY, "individual_error"] == score(strong).individual_error


def test_folds_merge_into_the_whole():
    whole = random_held_out("nominal")
    chances = np.random.default_rng(0).dirichlet(np.ones(4), (40, 8))
    folds = [
        held_out_from(whole.dataset.only_items(whole.dataset.items.index[n::2]), chances[n::2])
        for n in (1, 0)
    ]
    assert score(merged(folds)) == score(whole)


@pytest.mark.slow
def test_the_annotator_prior_scores_as_in_the_shared_task(corpora):
    files = corpora.glob("lewidi-2025/CSC_*")
    split = split_items(import_files(*files, recipe=Recipe(ordinal=True)).dataset)
    prior = AnnotatorPrior(LabelShares.of(split.learnt), split.held_out)
    assert score(predict_held_out(prior, split.held_out)).individual_error == pytest.approx(
        0.230, abs=0.005
    )


def test_calibration_matches_scikit_learn_and_finds_a_planted_bias():
    predicted = planted(1, items=1000)
    honest, shifted = calibration(predicted()), calibration(biased := predicted(shift=1))
    observed, _ = calibration_curve(
        biased.answers.actual, biased.answers.probabilities[:, 1], n_bins=10, strategy="quantile"
    )
    assert shifted.bins["observed"].tolist() == pytest.approx(observed)
    assert honest.error < 2 * honest.by_chance < shifted.error / 4


@pytest.mark.slow
def test_the_group_that_a_model_fails_is_named_and_chance_is_not():
    predicted = planted(2, annotators=24)
    fair, unfair = predicted(), predicted(shift=np.repeat([0, 0, 3], 8))
    pool = fair.dataset.replace(
        annotators=fair.dataset.annotators.assign(side=np.repeat(list("xyz"), 8))
    )
    found = performance_by_trait(unfair, fair, pool)["side"]
    said = str(worst_served_finding(found, pool.scale))
    assert 'serves one group worst: the 8 annotators whose "side" is "z"' in said
    assert f"gets {found.groups.at['z', 'error']:.0%} of their labels wrong" in said
    equal = (planted(seed, annotators=24)() for seed in range(60))
    assert (
        np.mean([performance_by_trait(each, each, pool)["side"].p < 0.05 for each in equal]) <= 0.1
    )
    own = unfair.answers.annotator >= 16
    assert found.groups.at["z", "f1"] == pytest.approx(
        metrics.f1_score(unfair.answers.actual[own], unfair.answers.predicted_for_f1[own])
    )
    people = annotator_scores(unfair, fair)
    assert set(people.index[:8]) == set(pool.annotators.index[16:])
    assert annotator_finding(people, pool.scale).annotator == people.index[0]


def test_differing_items_are_those_with_another_predicted_majority():
    first, second = random_held_out("binary"), random_held_out("binary", seed=1)
    items = differing_items(first, second)
    assert len(items) == (first.prediction.pool.label != second.prediction.pool.label).sum() > 0
    assert (items["first"] != items["second"]).all()


def test_uncertainties_are_correlated_as_scipy_does_it():
    held_out = planted(3)()
    noise = np.random.default_rng(0).random(150)
    result = compare_uncertainties(
        held_out, pd.DataFrame({"softmax": noise}, held_out.dataset.items.index)
    )
    theirs = stats.pearsonr(noise, result.items[ACTUAL])
    row = result.measures.loc["Softmax"]
    assert row["r"] == pytest.approx(theirs.statistic)
    assert (row["low"], row["high"]) == pytest.approx(theirs.confidence_interval(), abs=0.03)
    assert row["beyond_noise"]
    assert result.measures.at[EXPECTED, "r"] == pytest.approx(
        score(held_out).uncertainty_correlation
    )
    missed = (held_out.majority == 1) & (held_out.prediction.pool.label == 0)
    assert (result.items["outcome"] == "False negative").tolist() == missed.tolist()
