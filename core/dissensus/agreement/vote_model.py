"""What an item's further votes may be, given those that it has and how other items' votes fell.

Each item has its own split: the share of all possible annotators who would choose each label. The
splits follow a mixture of Dirichlet distributions, whose weights are fitted to the dataset's votes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, softmax

from dissensus.agreement.alpha import coincidences
from dissensus.agreement.majority import NEAR
from dissensus.agreement.matrix import vote_patterns
from dissensus.data import Scale

CONCENTRATIONS = (1, 3, 10, 30)
SHARPNESS = (1, 2, 4)
MOST_CENTRES, MOST_FITTED, STEPS = 16, 2_000, 60


@dataclass(frozen=True)
class VoteModel:
    """A mixture of Dirichlet distributions over the items' splits.

    Attributes:
        components: components × labels, each row the parameters of a Dirichlet distribution.
        weights: the share of the items that each accounts for.
    """

    components: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, votes: np.ndarray, scale: Scale) -> "VoteModel":
        """The mixture that fits some votes (items × labels)."""
        components = np.concatenate([_centres(votes, scale) * each for each in CONCENTRATIONS])
        return cls(components, np.full(len(components), 1 / len(components)))._fitted(votes)

    def refit(self, votes: np.ndarray, rng: np.random.Generator) -> "VoteModel":
        """Fitted to a resample of the items, which shows how unsure the fit is."""
        even = replace(self, weights=np.full(len(self.weights), 1 / len(self.weights)))
        return even._fitted(votes[rng.integers(len(votes), size=len(votes))])

    def draw_splits(self, votes: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Splits that each item may have, given its votes: items × draws × labels."""
        chances = softmax(self._log_likelihood(votes) + np.log(self.weights), axis=1)
        times = rng.multinomial(draws, chances)
        component = np.repeat(np.tile(np.arange(len(self.weights)), len(votes)), times.ravel())
        parameters = self.components[component].reshape(len(votes), draws, -1) + votes[:, None]
        amounts = rng.gamma(parameters)
        return amounts / amounts.sum(axis=-1, keepdims=True)

    def _fitted(self, votes: np.ndarray) -> "VoteModel":
        """By EM. It stops early, which keeps the weights smooth where few votes can't tell."""
        patterns, _, times = vote_patterns(votes)
        if len(patterns) > MOST_FITTED:
            patterns, _, times = vote_patterns(votes[:: len(votes) // MOST_FITTED + 1])
        likelihood, weights = softmax(self._log_likelihood(patterns), axis=1), self.weights
        for _ in range(STEPS):
            items = weights * ((times / (likelihood @ weights)) @ likelihood) + 1 / len(weights)
            weights = items / items.sum()
        return replace(self, weights=weights)

    def _log_likelihood(self, votes: np.ndarray) -> np.ndarray:
        """Items × components, by the Dirichlet-multinomial, up to a constant for each item."""
        item, label = np.nonzero(votes)
        cells, which = np.unique([label, votes[item, label]], axis=1, return_inverse=True)
        before, totals = self.components.T[cells[0]], self.components.sum(axis=1)
        gains = gammaln(before + cells[1][:, None]) - gammaln(before)
        has = csr_array((np.ones(len(item)), (item, which)), (len(votes), len(gains)))
        return has @ gains + gammaln(totals) - gammaln(totals + votes.sum(axis=1, keepdims=True))


def _centres(votes: np.ndarray, scale: Scale) -> np.ndarray:
    """Typical splits: the overall one, and what others say where someone gave each label."""
    pairs, anchors = coincidences(votes.astype(float)), np.argsort(-votes.sum(axis=0))
    if scale.is_long:  # few items have any one point, so each borrows from its neighbours
        near = softmax(-2 * (np.subtract.outer(scale.positions, scale.positions) / NEAR) ** 2, 1)
        pairs = near.T @ pairs @ near
        anchors = np.unique(np.linspace(0, len(scale) - 1, MOST_CENTRES).round().astype(int))
    overall = (pairs.sum(axis=0) + 0.5) / (pairs.sum() + 0.5 * len(scale))
    lift = (pairs[anchors[:MOST_CENTRES]] + overall) / overall
    centres = np.concatenate([[overall], *(overall * lift**power for power in SHARPNESS)])
    return centres / centres.sum(axis=1, keepdims=True)
