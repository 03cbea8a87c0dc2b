"""Regressions with random intercepts, by GPBoost."""

import logging
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import scipy

Likelihood = Literal["gaussian", "poisson", "binomial_logit"]
WILD = 10  # on the log scale, where a coefficient this large has run off toward infinity


@dataclass(frozen=True)
class Effect:
    """One coefficient, on the scale of its model's link; or the `problem` that leaves none."""

    outcome: str
    predictor: str
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    observations: int = 0
    problem: str = ""


def no_effects(outcome: str, predictors: pd.DataFrame, problem: str) -> list[Effect]:
    """Effects that can't be estimated."""
    return [
        Effect(outcome, name, observations=len(predictors), problem=problem) for name in predictors
    ]


def fit_effects(
    outcome: pd.Series,
    predictors: pd.DataFrame,
    groups: pd.DataFrame,
    likelihood: Likelihood,
    *,
    trials: pd.Series | None = None,
) -> list[Effect]:
    """A random intercept for each column of `groups`, crossed; 95% intervals from Student's t.

    `trials` is what a share is out of, or what a count could have been.
    """
    import gpboost  # slow to import

    gpboost.register_logger(logging.getLogger(__name__))  # or it prints, into a JSON document
    name = str(outcome.name)
    design = np.column_stack([np.ones(len(outcome)), predictors - predictors.mean()])
    if outcome.nunique() < 2:
        return no_effects(name, predictors, "the outcome never varies")
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return no_effects(name, predictors, "the scores don't vary, or vary only together")
    size = None if trials is None else trials.to_numpy(float)
    unsettled = no_effects(name, predictors, "the fit didn't converge")
    try:
        model = gpboost.GPModel(
            likelihood,
            group_data=groups.apply(lambda column: pd.factorize(column)[0]).to_numpy(),
            weights=size if likelihood == "binomial_logit" else None,
            matrix_inversion_method="cholesky",
        )
        offset = np.log(size) if likelihood == "poisson" and size is not None else None
        model.fit(outcome.to_numpy(float), design, {"max_num_restarts_lbfgs": 2}, offset)
        estimates, errors = np.asarray(model.get_coef(std_err=True), float)[:, 1:]
    except gpboost.basic.GPBoostError:
        return unsettled
    # GPBoost only prints whether it converged; hence the private call, and the narrow version.
    if model._get_convergence_status() or not np.all(np.abs([estimates, errors]) < WILD):
        return unsettled
    t = scipy.stats.t(len(outcome) - design.shape[1])
    margins, p = t.ppf(0.975) * errors, 2 * t.sf(np.abs(estimates / errors))
    rows = zip(predictors, estimates, estimates - margins, estimates + margins, p, strict=True)
    return [Effect(name, *row, observations=len(outcome)) for row in rows]
