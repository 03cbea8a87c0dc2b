import numpy as np
import pytest
import scipy

from dissensus import Scale
from dissensus.models.item_effect import (
    ItemEffect,
    draw_probabilities,
    log_likelihoods,
    pool_outlook,
)
from dissensus.models.prediction import decide

SCALES = [Scale("binary", "01"), Scale("ordinal", "0123"), Scale("nominal", "abc")]
each_scale = pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale.kind)


def simulate_votes(probabilities, correlation, scale, rng):
    """Posts × voters, straight from the definition."""
    posts, voters, _ = probabilities.shape
    at_most, correlation = probabilities.cumsum(axis=2)[..., :-1], correlation[:, None]
    if scale.kind == "nominal":
        own = (rng.random((posts, voters, 1)) > at_most).sum(axis=2)
        called_for = (rng.random((posts, 1)) > at_most.mean(axis=1)).sum(axis=1, keepdims=True)
        return np.where(rng.random((posts, voters)) < correlation, called_for, own)
    shared, own = rng.normal(size=(posts, 1)), rng.normal(size=(posts, voters))
    latent = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
    return (scipy.special.ndtr(latent)[..., None] > at_most).sum(axis=2)


@each_scale
def test_uncertainty_and_doubt_are_what_simulated_crowds_give(scale):
    rng = np.random.default_rng(0)
    voters = np.repeat(rng.dirichlet(np.full(len(scale), 3), 4), 300, axis=0)
    outlook = pool_outlook(voters[None], np.ones(len(voters)), np.array([0.6]), scale)

    def simulated_shares(correlation):
        votes = simulate_votes(np.tile(voters, (3000, 1, 1)), correlation, scale, rng)
        return np.eye(len(scale))[votes].mean(axis=1)

    shares = simulated_shares(np.full(3000, 0.6))
    assert outlook.uncertainty[0] == pytest.approx(scale.variance(shares).mean(), rel=0.03)
    if scale.kind == "nominal":
        shares = simulated_shares(scipy.special.expit(rng.normal(np.log(0.6 / 0.4), size=3000)))
    majorities = np.bincount(decide(shares, scale), minlength=len(scale)) / 3000
    assert outlook.majority[0] == pytest.approx(majorities, abs=0.025)


@each_scale
def test_the_effect_leaves_the_expected_shares_as_they_are(scale):
    rng = np.random.default_rng(1)
    probabilities = rng.dirichlet(np.ones(len(scale)), (1, 60))
    panels = np.tile(probabilities[0], (4000, 1, 1))
    drawn = draw_probabilities(panels, probabilities[0].mean(axis=0), 0.5, scale, rng)
    assert drawn.mean(axis=(0, 1)) == pytest.approx(probabilities[0].mean(axis=0), abs=0.015)


@each_scale
def test_planted_correlations_are_recovered(scale):
    rng = np.random.default_rng(2)
    kind = rng.integers(2, size=900)
    probabilities = np.repeat(rng.dirichlet(np.full(len(scale), 8), (900, 1)), 8, axis=1)
    votes = simulate_votes(probabilities, np.where(kind, 0.8, 0.2), scale, rng)
    table = log_likelihoods(
        probabilities.reshape(-1, len(scale)), np.repeat(np.arange(900), 8), votes.ravel(), scale
    )
    features = np.c_[kind - 0.5, rng.normal(scale=0.3, size=(900, 3))]
    found = ItemEffect.fit(features, table).correlation(features)
    assert [found[kind == 0].mean(), found[kind == 1].mean()] == pytest.approx([0.2, 0.8], abs=0.06)
