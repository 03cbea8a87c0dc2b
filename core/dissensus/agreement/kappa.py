"""How well the majority label represents each annotator (Davani 2022, chapter 2)."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dissensus.agreement.alpha import Alpha, overall_alpha
from dissensus.agreement.coefficients import Coefficients, measure_coefficients
from dissensus.agreement.majority import NO_MAJORITY, differ, winners
from dissensus.agreement.matrix import LabelMatrix
from dissensus.data import Dataset, DissensusError, Ties
from dissensus.data.dataset import tally
from dissensus.data.result import Result

KAPPA_COLUMNS = ["kappa", "raw_agreement", "items", "undefined"]
SHUFFLES = 50


@dataclass(frozen=True)
class Rules:
    """How an annotator is compared with the majority.

    Attributes:
        ties: leave tied items out, or give them the positive label.
        own_vote: whether the annotator's own label counts towards the majority.
        min_items: kappa is undefined on fewer items than this.
    """

    ties: Ties = "drop"
    own_vote: bool = True
    min_items: int = 10


def annotator_kappas(dataset: Dataset, rules: Rules) -> pd.DataFrame:
    """Cohen's kappa between each annotator and the majority, quadratically weighted if ordinal.

    Columns: `kappa`, `raw_agreement`, `items` compared, and why kappa is `undefined`.
    """
    labels = LabelMatrix.of(dataset)
    majority = majority_faced(labels, rules)
    kappa, items = kappas(labels, majority)
    overruled = differ(labels.label, majority, labels.scale)
    matches = items - np.bincount(labels.annotator, overruled, len(items))
    reason = pd.Series(index=dataset.annotators.index, dtype="str")
    reason[np.isnan(kappa)] = "no variation in the labels"
    reason[items < rules.min_items] = f"fewer than {rules.min_items} items with a majority"
    return pd.DataFrame(
        {
            "kappa": np.where(reason.isna(), kappa, np.nan),
            "raw_agreement": matches / np.where(items > 0, items, np.nan),
            "items": items,
            "undefined": reason,
        }
    )


def majority_faced(labels: LabelMatrix, rules: Rules) -> np.ndarray:
    """For each annotation, the majority that it is compared with."""
    votes, scale = labels.votes(), labels.scale
    if rules.own_vote:
        majority = winners(votes, scale, rules.ties)[labels.item]
    else:
        majority = np.empty_like(labels.label)
        for own, ballot in enumerate(np.eye(len(scale), dtype=int)):
            chose = labels.label == own
            majority[chose] = winners(votes[labels.item[chose]] - ballot, scale, rules.ties)
    return np.where(labels.company() > 0, majority, NO_MAJORITY)


def kappas(labels: LabelMatrix, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's kappa with another labelling of their annotations, and on how many."""
    compared = other != NO_MAJORITY
    annotator, label, other = labels.annotator[compared], labels.label[compared], other[compared]
    shape, distances = (labels.annotators, len(labels.scale)), labels.scale.distances()
    items = np.bincount(annotator, minlength=shape[0])
    observed = np.bincount(annotator, distances[label, other], shape[0])
    own, theirs = tally(annotator, label, shape), tally(annotator, other, shape)
    expected = ((own @ distances) * theirs).sum(axis=1)
    return 1 - items * observed / np.where(expected > 0, expected, np.nan), items


def chance_kappa(labels: LabelMatrix, rules: Rules) -> float:
    """The kappa of someone who labels at random, at the pool's rates.

    It is above 0 when their own vote counts, because that vote helps to decide the majority.
    """
    if not rules.own_vote:
        return 0.0
    rng = np.random.default_rng(0)
    draws = min(200_000, 4_000_000 // len(labels.scale))
    replaced = rng.choice(np.flatnonzero(labels.company() > 0), draws)
    guess, ballots = rng.choice(labels.label, draws), np.eye(len(labels.scale), dtype=int)
    votes = labels.votes()[labels.item[replaced]] - ballots[labels.label[replaced]] + ballots[guess]
    guesser = replace(labels, annotator=np.zeros_like(guess), label=guess, annotators=1)
    return float(kappas(guesser, winners(votes, labels.scale, rules.ties))[0][0])


def kappa_interval(labels: LabelMatrix, annotator: int, rules: Rules) -> tuple[float, float]:
    """A 95% interval for one annotator's kappa, from resampling their items."""
    majority = majority_faced(labels, rules)
    theirs = np.flatnonzero((labels.annotator == annotator) & (majority != NO_MAJORITY))
    if len(theirs) < rules.min_items:
        return np.nan, np.nan
    resamples = int(np.clip(2_000_000 // len(theirs), 200, 2_000))
    drawn = np.random.default_rng(0).choice(theirs, resamples * len(theirs))
    copies = np.repeat(np.arange(resamples), len(theirs))  # each resample poses as an annotator
    kappa, _ = kappas(
        replace(labels.only(drawn), annotator=copies, annotators=resamples), majority[drawn]
    )
    low, high = pd.Series(kappa).quantile([0.025, 0.975])
    return low, high


def excess_kappa(dataset: Dataset, rules: Rules, seed: int = 0) -> pd.Series:
    """Each annotator's kappa, minus their mean kappa when each item's labels are shuffled.

    Hard items lower kappa for whoever gets them. Shuffling within items shows by how much, and
    what remains is the annotator's own.
    """
    labels, rng = LabelMatrix.of(dataset), np.random.default_rng(seed)
    shuffles = (labels.shuffled(rng) for _ in range(SHUFFLES))
    by_chance = [kappas(each, majority_faced(each, rules))[0] for each in shuffles]
    expected = pd.DataFrame(by_chance).mean()
    return (annotator_kappas(dataset, rules)["kappa"] - expected.to_numpy()).rename("excess")


@dataclass(frozen=True)
class Agreement(Result):
    """How much annotators agree with each other, and each with the majority.

    Attributes:
        alpha: Krippendorff's alpha over everyone, with its interval.
        annotators: `kappa`, `raw_agreement`, `items` and why kappa is `undefined`. It has no rows
            if the votes are anonymous.
        tied_items: items without a strict winner, whatever the tie rule.
        overruled: the share of compared labels that differ from the majority.
        chance_kappa: what labelling at random would score under these rules.
        rules: the `ties`, `own_vote` and `min_items` that it was measured under.
        coefficients: the other usual measures in a `table`, and agreement by label.
    """

    alpha: Alpha
    annotators: pd.DataFrame
    tied_items: int
    overruled: float
    chance_kappa: float
    rules: Rules
    coefficients: Coefficients

    @property
    def kappa(self) -> pd.Series:
        """The kappas that are defined."""
        return self.annotators["kappa"].dropna()

    @property
    def least_represented(self) -> pd.Index:
        """The ten annotators with the lowest kappas."""
        return self.kappa.nsmallest(10).index


def measure_agreement(
    dataset: Dataset,
    *,
    ties: Ties = "drop",
    own_vote: bool = True,
    min_items: int = Rules.min_items,
) -> Agreement:
    """Alpha and the other coefficients, and how well the majority label represents each annotator.

    Args:
        dataset: the labels. Some item must have two.
        ties: "positive" gives tied items the positive label. By default the dataset's own rule
            applies, which leaves them out unless a `View` says otherwise.
        own_vote: whether an annotator's own label counts towards the majority.
        min_items: an annotator compared on fewer items gets no kappa.

    Example:
        >>> agreement = measure_agreement(demo)
        >>> round(agreement.alpha.value, 2), len(agreement.kappa)
        (0.33, 60)
    """
    require_overlap(dataset)
    rules = Rules(dataset.with_ties(ties).ties, own_vote, min_items)
    votes = dataset.votes().to_numpy()
    labels = LabelMatrix.of_votes(dataset)
    majority = majority_faced(labels, rules)
    nobody = pd.DataFrame(columns=KAPPA_COLUMNS, index=dataset.annotators.index[:0], dtype=float)
    overruled = pd.Series(differ(labels.label, majority, dataset.scale))
    alpha = overall_alpha(dataset)
    return Agreement(
        alpha=alpha,
        annotators=nobody if dataset.anonymous else annotator_kappas(dataset, rules),
        tied_items=int((winners(votes[votes.any(axis=1)], dataset.scale) == NO_MAJORITY).sum()),
        overruled=float(overruled[majority != NO_MAJORITY].mean()),
        chance_kappa=np.nan if dataset.anonymous else chance_kappa(labels, rules),
        rules=rules,
        coefficients=measure_coefficients(dataset, alpha),
    )


def compare_tasks(results: dict[str, Agreement]) -> pd.DataFrame:
    """The headline figures of several tasks, a row a task."""
    rows = {
        task: {
            "alpha": result.alpha.value,
            "raw_agreement": result.alpha.raw_agreement,
            "mean_kappa": result.kappa.mean(),
            "annotators_with_a_kappa": len(result.kappa),
            "tied_items": result.tied_items,
        }
        for task, result in results.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("task")
    anonymous = all(result.annotators.empty for result in results.values())
    return table.drop(columns=["mean_kappa", "annotators_with_a_kappa"]) if anonymous else table


def require_overlap(dataset: Dataset) -> None:
    """Refuse a dataset in which no item has two labels."""
    if isinstance(dataset, pd.DataFrame):
        raise DissensusError("Make the DataFrame a dataset first: dissensus.from_frame(frame).")
    if not dataset.has_overlap:
        one = len(dataset.annotators) == 1 and not dataset.anonymous
        cause = "there is only one annotator" if one else "no item has more than one label"
        raise DissensusError(
            f"Agreement needs overlap, and {cause}. "
            "Have at least two annotators label the same items."
        )
