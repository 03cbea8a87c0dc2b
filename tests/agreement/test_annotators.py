import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.inter_rater import cohens_kappa

from dissensus import Dataset, Scale, majority_labels, read_annotators
from dissensus.agreement import annotators
from dissensus.agreement.annotators import fit_mace
from dissensus.agreement.kappa import Rules
from dissensus.agreement.matrix import LabelMatrix
from dissensus.findings.agreement import diagnosis_finding
from dissensus.importing.demo.simulation import CARELESS, simulate
from tests.helpers import from_rows, random_dataset


def from_grid(grid, kind="binary"):
    """Items × annotators."""
    item, annotator = np.indices(grid.shape).reshape(2, -1)
    rows = pd.DataFrame(
        {"item": item, "annotator": [f"{n:02}" for n in annotator], "label": grid.ravel()}
    )
    return Dataset(rows, Scale(kind, [str(label) for label in np.unique(grid)]))


@pytest.mark.parametrize("seed", range(3))
def test_the_careless_are_flagged_and_no_camp_is(seed):
    simulation = simulate(seed)
    reading = read_annotators(simulation.dataset)["reading"]
    assert (reading == annotators.CARELESS).equals(simulation.camps == CARELESS)
    assert (reading[simulation.camps == "earnest"] == annotators.PERSPECTIVE).any()


def test_a_minority_that_ignores_the_majority_is_saved_by_its_peers():
    rng = np.random.default_rng(0)
    views = rng.random((300, 3)) < 0.4
    grid = views[:, [0] * 14 + [1] * 2 + [2]] ^ (rng.random((300, 17)) < 0.1)
    grid = np.column_stack([grid, np.zeros(300), ~views[:, 0]]).astype(int)
    everyone = read_annotators(from_grid(grid))
    assert "run against" in str(diagnosis_finding(everyone.iloc[-1]))
    assert everyone["reading"].tolist()[13:] == [
        annotators.IN_STEP,
        annotators.PERSPECTIVE,
        annotators.PERSPECTIVE,
        annotators.CARELESS,
        annotators.ONE_LABEL,
        annotators.PERSPECTIVE,  # always the opposite is consistent too
    ]


def test_few_labels_are_never_called_careless():
    assert set(read_annotators(from_rows("0,1,0 / 1,0,1 / 0,1,1"))["reading"]) == {
        annotators.UNCLEAR
    }


def test_tendency_equals_a_ridge_logistic_regression():
    labels = LabelMatrix.of(random_dataset(0))
    people = (
        sparse.eye_array(labels.annotators, format="csr")[labels.annotator] * annotators.PERSON_SD
    )
    items = sparse.eye_array(labels.items, format="csr")[labels.item] * annotators.ITEM_SD
    fit = LogisticRegression(C=1, tol=1e-10, max_iter=999).fit(
        sparse.hstack([people, items]).toarray(), labels.label
    )
    expected = fit.coef_[0, : labels.annotators] * annotators.PERSON_SD
    assert annotators.tendencies(labels) == pytest.approx(expected, abs=1e-3)


def test_tendency_stays_finite_for_those_who_never_vary():
    never, _, always = annotators.tendencies(
        LabelMatrix.of(from_rows("0,0,0,0 / 0,1,0,1 / 1,1,1,1"))
    )
    assert -5 < never < 0 < always < 5


def test_competence_recovers_what_was_planted():
    rng = np.random.default_rng(0)
    planted, truth = np.linspace(0.1, 0.9, 9), rng.integers(3, size=(2000, 1))
    grid = np.where(
        rng.random((2000, 9)) < planted, truth, rng.choice(3, (2000, 9), p=[0.6, 0.3, 0.1])
    )
    assert fit_mace(LabelMatrix.of(from_grid(grid, "nominal"))).competence == pytest.approx(
        planted, abs=0.05
    )


def test_one_step_of_mace_gives_the_truth_under_the_competence_that_it_returns():
    fit = fit_mace(LabelMatrix.of(from_rows("a / a / b")), iterations=1, smoothing=0.5)
    # From the even start each vote triples its label's odds, so "a" has 3/4. Those who chose it
    # knew it with chance 3/4 × 2/3 = 1/2, and the other with 1/4 × 2/3 = 1/6.
    assert fit.competence == pytest.approx([1 / 2, 1 / 2, 1 / 3])
    for_a, for_b = (1 + (1 / 2) / (1 / 2 * 2 / 3)) ** 2, 1 + (1 / 3) / (2 / 3 * 8 / 11)
    assert fit.truth[0, 0] == pytest.approx(for_a / (for_a + for_b))


def test_the_interval_matches_the_asymptotic_one_and_peers_are_camp_mates():
    simulation = simulate()
    dataset, camps = simulation.dataset, simulation.camps
    busiest = dataset.annotations["annotator"].value_counts()[camps == "protective"].idxmax()
    view = annotators.annotator_details(dataset, busiest, Rules())
    own = dataset.annotations.query("annotator == @busiest").set_index("item")["label"]
    expected = cohens_kappa(pd.crosstab(own, majority_labels(dataset)).to_numpy())
    assert (view.low, view.high) == pytest.approx(
        (expected.kappa_low, expected.kappa_upp), abs=0.015
    )
    assert camps[view.peers.index].mode().tolist() == ["protective"]
