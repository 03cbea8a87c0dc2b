"""Careless or consistent? Two causes of a low kappa, told apart.

Labels that follow the items, or follow some peers, are a perspective. Labels that follow nothing
are noise. Nobody is ever dropped for it: that is the curator's decision.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.competence import fit_mace
from dissensus.agreement.kappa import Rules, annotator_kappas, kappa_interval
from dissensus.agreement.majority import Ties
from dissensus.agreement.matrix import LabelMatrix, means, product
from dissensus.agreement.pairwise import pairwise_alpha, shared_items
from dissensus.agreement.tendency import tendencies
from dissensus.dataset import Dataset

IN_STEP = "in step"
PERSPECTIVE = "consistent perspective"
CARELESS = "possibly careless"
ONE_LABEL = "always the same label"
UNCLEAR = "can't tell"

LOW_KAPPA = 0.8  # of the median
FEWEST_LABELS = 20
FEWEST_SHARED = 5
PAIRS_AT_ONCE = 10_000_000
Z = 1.96


@dataclass(frozen=True)
class AnnotatorView:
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
    """Each annotator's kappa, with `tendency`, `competence`, `follows_items` and a `reading`.

    `follows_items` is the correlation of their labels with their co-annotators' mean, which a
    different threshold doesn't lower much. Someone is possibly careless if that is surely under
    half the pool's median and no different from zero, and they agree with no peers either.
    The kappas take the same options as in `measure_agreement`.
    """
    table = annotator_kappas(dataset, Rules(ties, own_vote, min_items))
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
    adrift = enough & ~systematic & (follows + margin < typical / 2)
    doubtful = np.flatnonzero(enough & ~systematic & (low | adrift))
    has_peers, could_have = np.zeros((2, labels.annotators), dtype=bool)
    for some in np.array_split(doubtful, 1 + len(doubtful) * labels.annotators // PAIRS_AT_ONCE):
        has_peers[some], could_have[some] = _follow_peers(labels, own, some)
    reading = np.select(
        [
            ~enough,
            ~varies,
            has_peers | (low & systematic),
            adrift & could_have,
            low | adrift | table["kappa"].isna(),
        ],
        [UNCLEAR, ONE_LABEL, PERSPECTIVE, CARELESS, UNCLEAR],
        IN_STEP,
    )
    return table.assign(
        tendency=tendencies(everything),
        competence=np.where(size >= FEWEST_SHARED, fit_mace(labels).competence, np.nan),
        follows_items=np.where(size >= FEWEST_SHARED, follows, np.nan),
        reading=reading,
    )


def view_annotator(dataset: Dataset, annotator: str, rules: Rules, peers: int = 5) -> AnnotatorView:
    """The particulars of one annotator. Peers are ranked by alpha, discounted where it is thin."""
    labels, place = LabelMatrix.of(dataset), dataset.annotators.index.get_loc(annotator)
    theirs = labels.only(np.isin(labels.item, labels.item[labels.annotator == place]))
    shared = pd.Series(theirs.annotator).value_counts().head(300)  # who shares most with them
    circle = np.union1d(shared.index[shared >= FEWEST_SHARED], [place])
    near = theirs.only(np.isin(theirs.annotator, circle))
    near = replace(near, annotator=np.searchsorted(circle, near.annotator), annotators=len(circle))
    row = np.searchsorted(circle, place)
    table = pd.DataFrame(
        {"alpha": pairwise_alpha(near)[row], "shared_items": shared_items(near)[row].astype(int)},
        index=dataset.annotators.index[circle],
    ).drop(annotator)
    closeness = table["alpha"] * table["shared_items"] / (table["shared_items"] + 10)
    return AnnotatorView(
        *kappa_interval(labels, place, rules),
        table.loc[closeness[closeness > 0].nlargest(peers).index],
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
