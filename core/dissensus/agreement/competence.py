"""How often each annotator's label follows the item, under MACE (Hovy et al. 2013)."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from dissensus.agreement.matrix import LabelMatrix


class Mace(NamedTuple):
    """The fitted model. It assumes one true label, so a consistent minority scores low here too.

    Attributes:
        competence: the chance that each annotator gives that label rather than a habitual guess.
        truth: items × labels, the chance that each is the true one.
    """

    competence: np.ndarray
    truth: np.ndarray


def fit_mace(labels: LabelMatrix, iterations: int = 50, smoothing: float = 0.5) -> Mace:
    """By EM from an even start, which makes it repeatable."""
    people, options = labels.annotators, len(labels.scale)
    # Labels come first in every array here, so that sums over them run along whole rows.
    cells = labels.label * labels.items + labels.item, labels.label * people + labels.annotator
    gave = csr_array((np.ones(len(labels.item)), cells), (options * labels.items, options * people))
    given_by = gave.T.tocsr()
    uses = gave.sum(axis=0).reshape(options, people)

    def truth_under(competence: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        evidence = gave @ np.log1p(competence / guesses).ravel()
        return softmax(evidence.reshape(options, -1), axis=0)

    competence, guesses = np.full(people, 0.5), np.full((options, people), 0.5 / options)
    for _ in range(iterations):
        right = (given_by @ truth_under(competence, guesses).ravel()).reshape(options, people)
        knew = right * competence / (competence + guesses)
        competence = (knew.sum(axis=0) + smoothing) / (uses.sum(axis=0) + 2 * smoothing)
        habit = uses - knew + smoothing
        guesses = (1 - competence) * habit / habit.sum(axis=0)
    return Mace(competence, truth_under(competence, guesses).T)
