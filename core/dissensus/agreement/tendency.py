"""How readily each annotator gives the higher label: the Rasch model (Davani 2022, 3.2.6)."""

import numpy as np
import scipy
from scipy.special import expit

from dissensus.agreement.matrix import LabelMatrix

PERSON_SD, ITEM_SD = 1.5, 2.0


def tendencies(labels: LabelMatrix) -> np.ndarray:
    """Each annotator's person parameter in log-odds, 0 being typical; NaN on a nominal scale.

    Normal priors keep it finite for those who always or never say yes. An ordinal label counts as
    so many steps passed out of those on the scale.
    """
    if labels.scale.kind == "nominal":
        return np.full(labels.annotators, np.nan)
    people, steps = labels.annotators, len(labels.scale) - 1
    precision = np.repeat([PERSON_SD**-2, ITEM_SD**-2, 0], [people, labels.items, 1])
    terms = labels.annotator, people + labels.item, np.full_like(labels.item, len(precision) - 1)
    # Solved in units of roughly a standard error, so that busy and idle annotators converge alike.
    uses = sum(np.bincount(term, minlength=len(precision)) for term in terms)
    unit = (uses * steps / 5 + precision) ** -0.5

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled * unit
        logit = sum(weights[term] for term in terms)
        misfit = (steps * np.logaddexp(0, logit) - labels.label * logit).sum()
        surprise = steps * expit(logit) - labels.label
        slope = sum(np.bincount(term, surprise, len(weights)) for term in terms)
        return misfit + precision @ weights**2 / 2, (slope + precision * weights) * unit

    fitted = scipy.optimize.minimize(
        loss, np.zeros(len(precision)), jac=True, method="L-BFGS-B", options={"ftol": 1e-12}
    )
    return (fitted.x * unit)[:people]
