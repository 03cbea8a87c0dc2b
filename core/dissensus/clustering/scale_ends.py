"""What strictness alone does to labels on a scale that has a floor and a ceiling.

A lenient annotator can't go under the lowest label. So strict and lenient annotators are far apart
on middling items and together on plain ones, which looks like siding together item by item.
"""

import numpy as np
from scipy.special import ndtr

from dissensus.agreement.matrix import LabelMatrix, means

MANY_AT_THE_ENDS = 0.05  # of the labels
LEAST_NOISE = 0.03  # of the scale's length
ROUNDS = 8
DAMPING = 0.05  # of a step for a level or a strictness, where the labels hardly respond to it


def hits_the_ends(labels: LabelMatrix) -> bool:
    """Whether an ordinal scale's lowest and highest labels are chosen often enough to matter."""
    at_an_end = np.isin(labels.label, [0, len(labels.scale) - 1])
    return labels.scale.kind == "ordinal" and at_an_end.sum() > MANY_AT_THE_ENDS * len(at_an_end)


def expected_scores(fitted_on: LabelMatrix, held_out: LabelMatrix) -> np.ndarray:
    """The held-out labels' scores, if annotators differed in nothing but strictness.

    A score is its item's level plus its annotator's strictness plus normal noise, cut off at both
    ends of the scale: a Tobit model, fitted by alternating least squares. Strictness is learnt on
    `fitted_on`.

    Returns:
        Annotations × 1, as `LabelMatrix.scores` does.
    """
    scores = fitted_on.scores()
    strictness = means(fitted_on.annotator, fitted_on.residuals(scores), fitted_on.annotators)
    levelled = scores - strictness[fitted_on.annotator]
    noise = max(float(np.sqrt((fitted_on.residuals(levelled) ** 2).mean())), LEAST_NOISE)

    def step(labels: LabelMatrix, level: np.ndarray, keys: np.ndarray, size: int) -> np.ndarray:
        expected, slope = _cut_off(level[labels.item] + strictness[labels.annotator], noise)
        error = labels.scores() - expected
        return means(keys, error, size) / (means(keys, slope, size) + DAMPING)

    level = means(fitted_on.item, levelled, fitted_on.items)
    for _ in range(ROUNDS):
        level += step(fitted_on, level, fitted_on.item, fitted_on.items)
        strictness += step(fitted_on, level, fitted_on.annotator, fitted_on.annotators)
    level = means(held_out.item, held_out.scores() - strictness[held_out.annotator], held_out.items)
    for _ in range(ROUNDS):
        level += step(held_out, level, held_out.item, held_out.items)
    return _cut_off(level[held_out.item] + strictness[held_out.annotator], noise)[0]


def _cut_off(mean: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean of a normal variable that is clipped to 0…1, and its slope in `mean`."""
    over_floor, over_ceiling = mean / noise, (mean - 1) / noise
    above_floor, above_ceiling = ndtr(over_floor), ndtr(over_ceiling)
    density = (np.exp(-(over_floor**2) / 2) - np.exp(-(over_ceiling**2) / 2)) / np.sqrt(2 * np.pi)
    expected = mean * above_floor - (mean - 1) * above_ceiling + noise * density
    return expected, above_floor - above_ceiling
