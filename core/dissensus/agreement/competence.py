"""How often each annotator's label follows the item, under MACE (Hovy et al. 2013)."""

import numpy as np
from scipy.special import softmax

from dissensus.agreement.matrix import LabelMatrix
from dissensus.dataset import tally


def competences(labels: LabelMatrix, iterations: int = 50, smoothing: float = 0.5) -> np.ndarray:
    """The chance that an annotator gives the item's one true label rather than a habitual guess.

    The model assumes that there is a true label, so a consistent minority scores low here too.
    Fitted by EM from an even start, which makes it repeatable.
    """
    item, annotator, label = labels.item, labels.annotator, labels.label
    people, options = labels.annotators, len(labels.scale)
    given = np.bincount(annotator, minlength=people)
    competence, habit = np.full(people, 0.5), np.full((people, options), 1 / options)
    for _ in range(iterations):
        knows = competence[annotator]
        guesses = (1 - knows) * habit[annotator, label]
        truth = softmax(
            tally(item, label, (labels.items, options), np.log1p(knows / guesses)), axis=1
        )
        knew = truth[item, label] * knows / (knows + guesses)
        competence = (np.bincount(annotator, knew, people) + smoothing) / (given + 2 * smoothing)
        habit = tally(annotator, label, (people, options), 1 - knew) + smoothing
        habit /= habit.sum(axis=1, keepdims=True)
    return competence
