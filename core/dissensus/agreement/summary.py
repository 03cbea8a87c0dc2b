"""Agreement in a whole dataset: alpha, ties, and every annotator's kappa."""

from dataclasses import dataclass

import pandas as pd

from dissensus.agreement.alpha import Alpha, overall_alpha
from dissensus.agreement.kappa import Rules, annotator_kappas, chance_kappa, majority_faced
from dissensus.agreement.majority import NO_MAJORITY, Ties, winners
from dissensus.agreement.matrix import LabelMatrix
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError


@dataclass(frozen=True)
class Agreement:
    """How much annotators agree with each other, and each with the majority.

    Attributes:
        annotators: `kappa`, `raw_agreement`, `items` and why kappa is `undefined`.
        tied_items: items without a single most frequent label, whatever the tie rule.
        overruled: the share of compared labels that differ from the majority.
        chance_kappa: what labelling at random would score under these rules.
    """

    alpha: Alpha
    annotators: pd.DataFrame
    tied_items: int
    overruled: float
    chance_kappa: float
    rules: Rules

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
    """Alpha, and how well the majority label represents each annotator.

    Args:
        ties: "drop" leaves tied items out; "positive" gives them the positive label.
        own_vote: whether an annotator's own label counts towards the majority.
        min_items: an annotator compared on fewer items gets no kappa.
    """
    require_overlap(dataset)
    rules = Rules(ties, own_vote, min_items)
    votes = dataset.votes().to_numpy()
    labels = LabelMatrix.of(dataset)
    majority = majority_faced(labels, rules)
    return Agreement(
        alpha=overall_alpha(dataset),
        annotators=annotator_kappas(dataset, rules),
        tied_items=int((winners(votes[votes.any(axis=1)]) == NO_MAJORITY).sum()),
        overruled=float(pd.Series(labels.label != majority)[majority != NO_MAJORITY].mean()),
        chance_kappa=chance_kappa(labels, rules),
        rules=rules,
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
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("task")


def require_overlap(dataset: Dataset) -> None:
    """Refuse a dataset in which nobody can agree or disagree with anybody."""
    if not dataset.annotations["item"].duplicated().any():
        one = len(dataset.annotators) == 1
        cause = "there is only one annotator" if one else "no item has more than one label"
        raise DissensusError(
            f"Agreement needs overlap, and {cause}. "
            "Have at least two annotators label the same items."
        )
