import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from dissensus import DissensusError
from dissensus.bias import studies
from dissensus.bias.lexicon import DICTIONARIES
from dissensus.bias.studies import fit_effects, stereotype_scores
from dissensus.bias.terms import TermErrors, measure_terms
from dissensus.findings.bias import A_POINT, effect_findings, effect_rows
from dissensus.importing.demo.simulation import STEREOTYPE_EFFECT, demo_dataset, simulate
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import ENGLISH, identify
from tests.helpers import unavailable


@pytest.fixture
def gpboost():
    try:
        studies.load_gpboost()
    except DissensusError as error:
        unavailable(str(error))


def test_study_1_recovers_the_demos_planted_effect(gpboost):
    effects = {(e.outcome, e.predictor): e for e in studies.annotator_study(demo_dataset())}
    planted, null = (effects["positive labels", name] for name in ("competence", "warmth"))
    assert 0 < planted.low < STEREOTYPE_EFFECT < planted.high
    assert null.low < 0 < null.high
    assert effects["tendency", "competence"].low > 0
    found, unclear = effect_findings([null, planted], A_POINT)
    assert f"goes with a rise of {np.expm1(planted.estimate):.0%}" in str(found)
    assert unclear.verdict == "not found"
    assert f"{np.expm1(null.high):+z.0%}" in str(unclear)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
def test_crossed_random_effects_equal_statsmodels(gpboost):
    table = studies.rated_behaviour(simulate(3, items=600, annotators=15, stereotype=0.2).dataset)
    ours = fit_effects(
        table["tendency"], table[["competence"]], table[["annotator", "group"]], "gaussian"
    )[0]
    crossed = {name: f"0 + C({name})" for name in ("annotator", "group")}
    model = smf.mixedlm(
        "tendency ~ competence", table, groups=np.ones(len(table)), vc_formula=crossed
    )
    theirs = model.fit(reml=False, method="powell")
    assert ours.estimate == pytest.approx(theirs.params["competence"], abs=2e-3)
    assert [ours.low, ours.high] == pytest.approx(
        theirs.conf_int().loc["competence"].tolist(), abs=5e-3
    )


def test_across_terms_a_planted_slope_is_covered_despite_quirky_terms(gpboost):
    covered = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        scores = pd.DataFrame({"warmth": rng.normal(size=20)})
        scores /= scores.std()
        mentions = pd.DataFrame({"item": range(2000), "term": rng.integers(20, size=2000)})
        rate = np.exp(-2.3 + 0.3 * scores["warmth"] + rng.normal(0, 0.4, 20))
        wrong = rng.random(2000) < rate[mentions["term"]].to_numpy()
        errors = TermErrors(pd.DataFrame({"false positives": wrong * 1.0}), mentions, None, None)
        [effect] = studies.error_study(errors, scores)
        covered.append(effect.low < 0.3 < effect.high)
    assert np.mean(covered) >= 0.85


def test_too_little_data_is_said():
    few = simulate(items=60, annotators=8, per_item=4).dataset
    with pytest.raises(DissensusError, match="too little data"):
        studies.annotator_study(few)
    rates = measure_terms(few)
    scores = pd.DataFrame({"warmth": range(len(rates.counts))}, rates.counts.index)
    too_few = effect_findings(studies.label_study(rates, scores), "")[0]
    assert "it takes 8 terms" in str(too_few)
    assert too_few.verdict == "untested"


def test_a_runaway_fit_is_said(gpboost):
    x = pd.DataFrame({"x": np.linspace(-1, 1, 20)})
    separated = (x["x"] > 0).astype(float).rename("majority")
    [effect] = fit_effects(
        separated, x, x.index.to_frame(), "binomial_logit", trials=x["x"] * 0 + 30
    )
    assert effect_rows([effect])[0]["problem"] == "the fit didn't converge"


@pytest.mark.slow
def test_scores_follow_peoples_ratings_outside_the_dictionaries(corpora):
    people = pd.read_csv(corpora / "words" / "warmth_competence_ratings.csv", index_col="word")
    ours = [word for poles in DICTIONARIES.values() for word in (*poles.high, *poles.low)]
    people = people.drop(ours, errors="ignore")
    scores = stereotype_scores(list(people.index), TextVectors(identify(ENGLISH)))
    assert scores.corrwith(people, method="spearman").min() >= 0.5


@pytest.mark.slow
def test_the_command_finds_a_models_term_bias(gpboost, cli, train, workspace):
    dataset = simulate(1, items=900, annotators=20, per_item=6, term_bias=6).dataset
    run = train("majority", dataset, spelling=True)
    found = cli.json("bias", run.name, "--run", run.name)
    terms = pd.DataFrame(found["terms"]).set_index("term")
    assert {"items", "disagreement", "false_positive_rate", "false_negative_rate"} <= set(terms)
    assert terms["label_rate"].idxmax() == found["swaps"][0]["term"] == "teenager"
    assert found["swaps"][0]["low"] > 0
    assert {effect["study"] for effect in found["effects"]} == {1, 2, 3}
    assert workspace.datasets.load(run.name).ratings.equals(dataset.ratings)
