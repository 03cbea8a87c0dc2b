"""The three studies of Davani 2022, chapter 3: do stereotypes go with labels and with errors?"""

import logging
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.annotators import tendencies
from dissensus.agreement.matrix import LabelMatrix
from dissensus.bias.lexicon import DICTIONARIES, Dictionaries
from dissensus.bias.mentions import find_mentions
from dissensus.bias.terms import FEWEST_POSTS, TermErrors, TermRates
from dissensus.data import Dataset, DissensusError
from dissensus.data.dataset import DIMENSIONS
from dissensus.data.wording import count, shorten
from dissensus.models.familiarity import unit

Likelihood = Literal["gaussian", "poisson", "binomial_logit"]
WILD = 10  # on the log scale, where a coefficient this large has run off toward infinity
FEWEST_TERMS = 8
FEWEST_RATERS, FEWEST_GROUPS = 10, 3
FEWEST_EVENTS = 10
Embed = Callable[[Sequence[str]], np.ndarray]
INSTALL = 'pip install "gpboost==1.8.*"'
BUILDING = "on ARM Linux or Windows, that takes CMake and a C++ compiler"
FRAMES = ("{} people", "a {} person")


@dataclass(frozen=True)
class Effect:
    """One coefficient, on the scale of its model's link, with its 95% interval.

    Attributes:
        problem: a code for why there is no estimate, if there is none.
        found: how many terms or cases there were, if they were too few.
    """

    outcome: str
    predictor: str
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    observations: int = 0
    problem: str = ""
    found: float = math.nan


class NoRegressions(DissensusError):
    """This machine lacks the library that fits them."""


def no_effects(outcome: str, rows: pd.DataFrame, why: str, found: float = math.nan) -> list[Effect]:
    """For each column of predictors, an effect that can't be estimated."""
    return [Effect(outcome, x, observations=len(rows), problem=why, found=found) for x in rows]


def load_gpboost() -> ModuleType:
    """The library that fits the regressions, which not every machine has. It is slow to import."""
    try:
        import gpboost
    except Exception as error:  # for a missing binary, it raises nothing more specific
        if isinstance(error, ModuleNotFoundError):
            remedy = f"isn't installed. To get it, run `{INSTALL}`; {BUILDING}"
        elif sys.platform == "darwin":
            remedy = "won't load. On a Mac it needs OpenMP: run `brew install libomp`"
        else:
            remedy = f"won't load ({shorten(str(error), 200)}). Uninstall it, and run `{INSTALL}`"
        raise NoRegressions(
            "The tests of whether stereotypes go with labels or errors are left out. They need the "
            f"package GPBoost, which {remedy}. Then start Dissensus again."
        ) from error
    gpboost.register_logger(logging.getLogger(__name__))  # or it prints, into a JSON document
    return gpboost


def fit_effects(
    outcome: pd.Series,
    predictors: pd.DataFrame,
    groups: pd.DataFrame,
    likelihood: Likelihood,
    *,
    trials: pd.Series | None = None,
) -> list[Effect]:
    """Fit a mixed model, with crossed random intercepts for the columns of `groups`.

    `trials` is what a share is out of, or a count's exposure. Intervals are from Student's t.
    """
    gpboost = load_gpboost()
    name = str(outcome.name)
    design = np.column_stack([np.ones(len(outcome)), predictors - predictors.mean()])
    if outcome.nunique() < 2:
        return no_effects(name, predictors, "constant outcome")
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return no_effects(name, predictors, "collinear")
    size = None if trials is None else trials.to_numpy(float)
    unsettled = no_effects(name, predictors, "no convergence")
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


def rated_behaviour(dataset: Dataset) -> pd.DataFrame:
    """For each annotator and each group that they rated, how they labelled the posts about it.

    Columns: `annotator`, `group`, `warmth`, `competence`, `posts`, the count of `positive labels`,
    the Rasch `tendency`, and their `disagreement` on the `shared` posts that others labelled too.
    """
    dataset.require_annotators()
    if dataset.ratings is None:
        raise DissensusError("No annotator of this dataset has rated any social group.")
    if not dataset.scale.positive:
        raise DissensusError("This counts positive labels, so say which labels those are.")
    ratings, labels = dataset.ratings.dropna(), LabelMatrix.of(dataset)
    if not ratings["annotator"].isin(dataset.annotators.index).any():
        raise DissensusError("None of the annotators in the ratings has labels in this dataset.")
    mentions = find_mentions(dataset.items["text"], ratings["group"].unique())
    company, alike = labels.company(), labels.votes()[labels.item, labels.label] - 1
    each = dataset.annotations[["annotator"]].assign(
        positive=labels.label, disagreement=1 - alike / np.where(company, company, np.nan)
    )
    parts = []
    for group, items in mentions.groupby("term")["item"]:
        about = dataset.annotations["item"].isin(items).to_numpy()
        own = each[about].groupby("annotator")
        columns = {
            "group": group,
            "posts": own.size(),
            "positive labels": own["positive"].sum(),
            "disagreement": own["disagreement"].mean(),
            "shared": own["disagreement"].count(),
        }
        tendency = pd.Series(tendencies(labels.only(about)), dataset.annotators.index)
        parts.append(pd.DataFrame(columns).assign(tendency=tendency).reset_index())
    table = ratings.merge(pd.concat(parts)) if parts else ratings.head(0)
    raters, groups = table["annotator"].nunique(), table["group"].nunique()
    if raters < FEWEST_RATERS or groups < FEWEST_GROUPS:
        raise DissensusError(
            f"There is too little data: {count(raters, 'annotator')} labelled posts about "
            f"{count(groups, 'group')} that they rated, and this takes {FEWEST_RATERS} and "
            f"{FEWEST_GROUPS}. A group's name must be a word that the posts use."
        )
    return table


def annotator_study(dataset: Dataset) -> list[Effect]:
    """Study 1: how annotators label posts about a group, on their own ratings of that group."""
    table = rated_behaviour(dataset)
    models: list[tuple[str, Likelihood, str]] = [
        ("positive labels", "poisson", "posts"),
        ("tendency", "gaussian", "posts"),
        ("disagreement", "binomial_logit", "shared"),
    ]
    effects = []
    for outcome, likelihood, trials in models:
        rows = table[table[trials] > 0]
        varying = [name for name in DIMENSIONS if rows[name].nunique() > 1] or list(DIMENSIONS)
        predictors, groups = rows[varying], rows[["annotator", "group"]]
        effects += fit_effects(rows[outcome], predictors, groups, likelihood, trials=rows[trials])
    return effects


def label_study(rates: TermRates, scores: pd.DataFrame) -> list[Effect]:
    """Study 2: disagreement and the majority label, on the encoder's scores for the terms."""
    outcomes = ["disagreement", "majority"] if rates.dataset.scale.positive else ["disagreement"]
    study = partial(_across_terms, rates.mentions, scores, "binomial_logit")
    return [effect for outcome in outcomes for effect in study(rates.items[outcome])]


def error_study(errors: TermErrors, scores: pd.DataFrame) -> list[Effect]:
    """Study 3: a run's false positives and negatives, on the same scores."""
    study = partial(_across_terms, errors.mentions, scores, "poisson")
    return [effect for _, wrong in errors.items.items() for effect in study(wrong)]


def _across_terms(
    mentions: pd.DataFrame, scores: pd.DataFrame, likelihood: Likelihood, outcome: pd.Series
) -> list[Effect]:
    """The effect of one SD of each score. A post with several terms is shared between them.

    The scores vary only from term to term, so the terms are the sample, each with an intercept of
    its own. Counting the posts as independent would make any quirk of one term look certain.
    """
    name = str(outcome.name)
    rows = mentions.join(outcome.rename("value"), on="item").dropna()
    rows = rows[rows.groupby("term")["item"].transform("size") >= FEWEST_POSTS]
    weight = 1 / rows.groupby("item")["term"].transform("size")
    trials, events = (part.groupby(rows["term"]).sum() for part in (weight, weight * rows["value"]))
    scores = scores.loc[trials.index]
    if len(trials) < FEWEST_TERMS:
        return no_effects(name, scores, "few terms", len(trials))
    if events.sum() < FEWEST_EVENTS:
        return no_effects(name, scores, "few cases", events.sum())
    y = (events / trials).clip(0, 1).rename(name)
    if likelihood == "poisson":  # a count must be whole, so the offset moves to keep its rate
        y = np.ceil(events - 1e-9).rename(name)
        trials = trials * (y / events).where(y > 0, 1)
    standard = scores / scores.std().where(lambda sd: sd > 1e-6, np.inf)
    terms = trials.index.to_frame()
    return [
        fit_effects(y, standard[[dimension]], terms, likelihood, trials=trials)[0]
        for dimension in standard
    ]


def stereotype_scores(
    terms: Sequence[str], embed: Embed, dictionaries: Dictionaries = DICTIONARIES
) -> pd.DataFrame:
    """Each term's mean cosine to a dimension's high words, less that to its low words.

    After Davani 2022, section 3.3.2. Each word is read in two frames, which steer the
    encoder to its sense as said of people.
    """

    def directions(words: Sequence[str]) -> np.ndarray:
        vectors = embed([frame.format(word) for word in words for frame in FRAMES])
        return unit(unit(vectors).reshape(len(words), len(FRAMES), -1).mean(axis=1))

    own, scores = directions(terms), {}
    for name, poles in dictionaries.items():
        high, low = (
            directions(side).mean(axis=0) if side else 0 for side in (poles.high, poles.low)
        )
        scores[name] = own @ (high - low)
    return pd.DataFrame(scores, pd.Index(terms, name="term"), dtype=float)
