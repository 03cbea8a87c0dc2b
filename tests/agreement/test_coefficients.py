import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from dissensus import import_files, measure_agreement
from dissensus.findings.coefficients import coefficient_findings, coefficient_table
from tests.helpers import anonymised, as_matrix, from_rows, random_dataset, slider

KAPPAS = ["fleiss_kappa", "gwet_ac", "brennan_prediger"]


def measured(dataset):
    return measure_agreement(dataset).coefficients


def said(result):
    return " ".join(map(str, coefficient_findings(result)))


@pytest.fixture(scope="module")
def brexit(corpora):
    return import_files(*(corpora / "lewidi-2023").glob("HS-Brexit_*")).dataset


@pytest.mark.parametrize(
    ("corpus", "percent", "values", "errors"),
    [  # from irrCAC 0.4.4
        ("epic", 0.654494, [0.196248, 0.393992, 0.308989], [0.009427, 0.011036, 0.009451]),
        ("brexit", 0.853036, [0.347365, 0.810323, 0.706071], [0.019894, 0.010849, 0.013679]),
        ("popquorn", 0.868110, [0.288934, 0.688054, 0.472440], [0.012094, 0.009966, 0.010544]),
    ],
)
def test_the_reference_values(request, corpus, percent, values, errors):
    table = measured(request.getfixturevalue(corpus)).table
    assert table.at["percent_agreement", "value"] == pytest.approx(percent, abs=1e-6)
    assert table.loc[KAPPAS, "value"].tolist() == pytest.approx(values, abs=1e-6)
    assert table.loc[KAPPAS, "standard_error"].tolist() == pytest.approx(errors, abs=1e-6)


def test_the_iccs_match_pingouins_and_a_rare_label_leads(brexit):
    result = measured(brexit)
    iccs = result.table.loc[["icc_1_1", "icc_a_1", "icc_c_1", "icc_1_k"], "value"]
    assert iccs.tolist() == pytest.approx([0.347631, 0.354733, 0.379522, 0.761748], abs=1e-6)
    assert said(result).startswith('When one annotator says "1", a second says so too 43%')


def test_the_iccs_and_their_intervals_match_shrout_and_fleisss_example():
    rows = "9,6,8,7,10,6 / 2,1,4,1,5,2 / 5,3,6,2,6,4 / 8,2,8,6,9,7"
    table = measured(from_rows(rows, ",".join(map(str, range(1, 11))))).table
    published = {
        "icc_1_1": [0.17, -0.13, 0.72],
        "icc_a_1": [0.29, 0.02, 0.76],
        "icc_c_1": [0.71, 0.34, 0.95],
        "icc_1_k": [0.44, -0.88, 0.91],
        "icc_a_k": [0.62, 0.07, 0.93],
        "icc_c_k": [0.91, 0.68, 0.99],
    }
    assert table.loc[list(published)].iloc[:, :3].round(2).T.to_dict("list") == published


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_cohens_kappa_matches_scikit_learn_and_its_error_statsmodels(kind):
    dataset = random_dataset(1, kind, items=400, annotators=2)
    first, second = pd.DataFrame(as_matrix(dataset)).dropna(axis=1).to_numpy()
    weights, result = "quadratic" if kind == "ordinal" else None, measured(dataset)
    cohen = result.table.loc["cohen_kappa"]
    assert cohen["value"] == pytest.approx(cohen_kappa_score(first, second, weights=weights))
    theirs = inter_rater.cohens_kappa(pd.crosstab(first, second).to_numpy(), wt=weights)
    assert cohen["standard_error"] == pytest.approx(theirs.std_kappa, rel=0.02)
    assert result.suited == "cohen_kappa"


@pytest.mark.parametrize("seed", range(3))
def test_fleisss_kappa_matches_statsmodels_whoever_cast_the_votes(seed):
    dataset = random_dataset(seed, "nominal", density=1)
    result = measured(anonymised(dataset))
    expected = inter_rater.fleiss_kappa(dataset.votes().to_numpy())
    assert result.table.at["fleiss_kappa", "value"] == pytest.approx(expected)
    assert result.suited == "fleiss_kappa"
    assert not result.table.index.str.contains("icc|cohen").any()


def test_agreement_by_label_and_the_confused_pair():
    result = measured(from_rows("a,a,b,b,c,c,a / a,b,a,b,c,c,c"))
    assert result.labels["agreement"].tolist() == pytest.approx([2 / 5, 2 / 4, 4 / 5])
    assert result.confusions[["first", "second"]].sum(axis=1).tolist() == ["ab", "ac"]
    assert result.confusions["share"].tolist() == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.slow
def test_the_intervals_for_a_label_cover_its_true_agreement():
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        votes = rng.random((4, 150)) < rng.choice([0.1, 0.7], 150)
        labels = measured(from_rows(" / ".join(",".join(map(str, v * 1)) for v in votes))).labels
        held.append(labels.at["1", "low"] <= (0.1**2 + 0.7**2) / 0.8 <= labels.at["1", "high"])
    assert np.mean(held) >= 0.88


@pytest.mark.parametrize("rows", ["1,1,1 / 1,1,1", "0 / 1 / 1", "0,1,0 / 1,0,1", "0,1 / 0,1"])
def test_odd_data_gets_words(rows):
    result = measured(from_rows(rows))
    assert " nan" not in said(result) + coefficient_table(result).to_string()
    assert "undefined" not in said(result)


def test_without_variation_only_percent_agreement_is_given():
    values = measured(from_rows("1,1,1 / 1,1,1", "0,1")).table["value"]
    assert values.dropna().to_dict() == {"percent_agreement": 1}


def test_a_slider_is_judged_by_an_icc_and_its_labels_in_fifths():
    result = measured(slider(5))
    assert (result.suited, len(result.labels)) == ("icc_a_1", 5)
