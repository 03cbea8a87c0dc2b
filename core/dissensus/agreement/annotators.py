"""Annotator diagnoses: whether a low kappa comes from a consistent view or from carelessness.

Labels that follow the items, or follow some peers, are a perspective. Labels that follow nothing
are noise. Nobody is ever dropped for it: that is the curator's decision.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy.sparse import csr_array
from scipy.special import bdtr, expit, softmax

from dissensus.agreement.alpha import pairwise_alpha, shared_items
from dissensus.agreement.kappa import Rules, annotator_kappas, kappa_interval
from dissensus.agreement.matrix import LabelMatrix, means, product
from dissensus.data import Dataset, Ties
from dissensus.data.dataset import tally

IN_STEP = "in step"
PERSPECTIVE = "consistent perspective"
CARELESS = "possibly careless"
ONE_LABEL = "always the same label"
NEARLY_ONE_LABEL = "nearly always the same label"
UNCLEAR = "can't tell"
LOW_KAPPA = 0.8  # of the median
FEWEST_LABELS = 20
FEWEST_SHARED = 5
MOST_PEERS = 5
NEARLY_ALL, SELDOM = 0.95, 0.15  # of someone's labels; of others' rate of giving another label
PAIRS_AT_ONCE = 10_000_000
Z = 1.96
PERSON_SD, ITEM_SD = 1.5, 2.0


@dataclass(frozen=True)
class AnnotatorDetails:
    """One annotator's interval for kappa, and their nearest `peers` by alpha on shared items."""

    low: float
    high: float
    peers: pd.DataFrame


def read_annotators(
    dataset: Dataset,
    *,
    ties: Ties = "drop",
    own_vote: bool = True,
    min_items: int = Rules.min_items,
) -> pd.DataFrame:
    """Diagnose each annotator: in step with the majority, a consistent perspective, or noise.

    Someone is possibly careless if `follows_items` is surely under half the pool's median and no
    different from zero, and they agree with no peers either.

    Args:
        dataset, ties, own_vote, min_items: as for `measure_agreement`.

    Returns:
        A row for each annotator, with the columns of `Agreement.annotators` and:
        tendency: how readily they give the higher label, in log-odds from the typical (Rasch).
        competence: how often they give the consensus label rather than guess (MACE). NaN on a
            long scale, where it would take a near miss for a guess.
        follows_items: the correlation of their labels with their co-annotators' mean, which a
            different threshold doesn't lower much.
        reading: the diagnosis: "in step", "consistent perspective", "possibly careless",
            "always the same label", "nearly always the same label" or "can't tell".

    Example:
        >>> read_annotators(demo)["reading"].mode()[0]
        'in step'
    """
    table = annotator_kappas(dataset, Rules(dataset.with_ties(ties).ties, own_vote, min_items))
    everything = LabelMatrix.of(dataset)
    labels = everything.only(everything.company() > 0)
    size = np.bincount(labels.annotator, minlength=labels.annotators)
    scores = labels.scores()
    own, others = (
        x - means(labels.annotator, x, labels.annotators)[labels.annotator]
        for x in (scores, scores - labels.residuals(scores))
    )
    cross, own_square, others_square = (
        np.bincount(labels.annotator, (a * b).sum(axis=1), labels.annotators)
        for a, b in ((own, others), (own, own), (others, others))
    )
    varies = own_square > 1e-9
    follows = cross / np.sqrt(
        np.where(varies & (others_square > 1e-9), own_square * others_square, np.nan)
    )
    enough, margin = size >= FEWEST_LABELS, Z / np.sqrt(np.maximum(size, 1))
    typical = pd.Series(follows[enough]).median()

    low = (table["kappa"] < LOW_KAPPA * table["kappa"].median()).to_numpy()
    systematic = np.abs(follows) > margin
    erratic = enough & ~systematic & (follows + margin < typical / 2)
    suspect = np.flatnonzero(enough & ~systematic & (low | erratic))
    has_peers, peers_testable = np.zeros((2, labels.annotators), dtype=bool)
    batches = np.array_split(suspect, 1 + len(suspect) * labels.annotators // PAIRS_AT_ONCE)
    for some in filter(len, batches):
        has_peers[some], peers_testable[some] = _follow_peers(labels, own, some)
    diagnosis = np.select(
        [
            ~enough,
            ~varies,
            straight_lining(everything)["straight"],
            has_peers | (low & systematic),
            erratic & peers_testable,
            low | erratic | table["kappa"].isna(),
        ],
        [UNCLEAR, ONE_LABEL, NEARLY_ONE_LABEL, PERSPECTIVE, CARELESS, UNCLEAR],
        IN_STEP,
    )
    competence = np.nan if dataset.scale.is_long else fit_mace(labels).competence
    return table.assign(
        tendency=tendencies(everything),
        competence=np.where(size >= FEWEST_SHARED, competence, np.nan),
        follows_items=np.where(size >= FEWEST_SHARED, follows, np.nan),
        reading=diagnosis,
    )


def straight_lining(labels: LabelMatrix) -> pd.DataFrame:
    """Whether each annotator gives one label to nearly everything, where others don't: `straight`.

    It has their `usual_label`, its `usual_share`, and the `others_share` of it on the same items.
    Where a label is rare, everybody seldom gives it, so the share alone would flag them all.
    """
    labels, people = labels.only(labels.company() > 0), labels.annotators
    uses = tally(labels.annotator, labels.label, (people, len(labels.scale)))
    size, usual = uses.sum(axis=1), uses.argmax(axis=1)
    theirs = usual[labels.annotator]
    others = (labels.votes()[labels.item, theirs] - (labels.label == theirs)) / labels.company()
    others_share = means(labels.annotator, others[:, None], people)[:, 0]
    share = uses.max(axis=1) / np.maximum(size, 1)
    by_chance = bdtr(size - uses.max(axis=1), size, 1 - others_share)
    seldom = (1 - share <= SELDOM * (1 - others_share)) & (by_chance < 0.01)
    table = pd.DataFrame({"usual_label": np.array(labels.scale.labels)[usual]})
    table = table.assign(usual_share=share, others_share=others_share)
    table = table[size > 0].reindex(table.index)
    return table.assign(straight=(size >= FEWEST_LABELS) & (share >= NEARLY_ALL) & seldom)


def annotator_details(dataset: Dataset, annotator: str, rules: Rules) -> AnnotatorDetails:
    """One annotator's interval and peers, ranked by alpha discounted for few shared items."""
    labels, place = LabelMatrix.of(dataset), dataset.annotators.index.get_loc(annotator)
    theirs = labels.only(np.isin(labels.item, labels.item[labels.annotator == place]))
    shared = pd.Series(theirs.annotator).value_counts().head(300)  # who shares most with them
    neighbours = np.union1d(shared.index[shared >= FEWEST_SHARED], [place])
    near = theirs.only(np.isin(theirs.annotator, neighbours))
    renumbered = np.searchsorted(neighbours, near.annotator)
    near = replace(near, annotator=renumbered, annotators=len(neighbours))
    row = np.searchsorted(neighbours, place)
    table = pd.DataFrame(
        {"alpha": pairwise_alpha(near)[row], "shared_items": shared_items(near)[row].astype(int)},
        index=dataset.annotators.index[neighbours],
    ).drop(annotator)
    closeness = table["alpha"] * table["shared_items"] / (table["shared_items"] + 10)
    return AnnotatorDetails(
        *kappa_interval(labels, place, rules),
        table.loc[closeness[closeness > 0].nlargest(MOST_PEERS).index],
    )


def _follow_peers(
    labels: LabelMatrix, centred: np.ndarray, who: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether these annotators follow some peer beyond chance, and whether that could be seen."""
    columns = [labels.sparse(column) for column in centred.T]
    squares, labelled = labels.sparse((centred**2).sum(axis=1)), labels.sparse()
    shared = product(labelled[who], labelled)
    shared[np.arange(len(who)), who] = 0
    z = sum(product(c[who], c) for c in columns) / np.sqrt(product(squares[who], squares) + 1e-12)
    z = np.where(shared >= FEWEST_SHARED, z, 0)
    peers = np.maximum((shared >= FEWEST_SHARED).sum(axis=1), 1)
    one_close = scipy.stats.norm.sf(z.max(axis=1, initial=0)) * peers
    many_near = scipy.stats.chi2.sf((z**2).sum(axis=1), peers)
    visible = shared.max(axis=1, initial=0) >= 2 * FEWEST_SHARED
    return np.minimum(one_close, many_near) < 0.005, visible


def tendencies(labels: LabelMatrix) -> np.ndarray:
    """Each annotator's Rasch parameter in log-odds, 0 being typical; NaN on a nominal scale.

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
        log_loss = (steps * np.logaddexp(0, logit) - labels.label * logit).sum()
        residual = steps * expit(logit) - labels.label
        slope = sum(np.bincount(term, residual, len(weights)) for term in terms)
        return log_loss + precision @ weights**2 / 2, (slope + precision * weights) * unit

    fitted = scipy.optimize.minimize(
        loss, np.zeros(len(precision)), jac=True, method="L-BFGS-B", options={"ftol": 1e-12}
    )
    return (fitted.x * unit)[:people]


class Mace(NamedTuple):
    """The fitted model. It assumes one true label, so a consistent minority scores low here too.

    Attributes:
        competence: the chance that each annotator gives that label rather than a habitual guess.
        truth: items × labels, the chance that each is the true one.
    """

    competence: np.ndarray
    truth: np.ndarray


def fit_mace(labels: LabelMatrix, iterations: int = 50, smoothing: float = 0.5) -> Mace:
    """MACE (Hovy et al. 2013), by EM from an even start, which makes it repeatable."""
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
        guessed = uses - knew + smoothing
        guesses = (1 - competence) * guessed / guessed.sum(axis=0)
    return Mace(competence, truth_under(competence, guesses).T)
