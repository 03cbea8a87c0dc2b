"""Whether a dataset has enough of everything for each analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.kappa import Rules, annotator_kappas
from dissensus.agreement.matrix import LabelMatrix, product
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data.dataset import Dataset
from dissensus.data.wording import count

YES, PARTLY, NO = "yes", "partly", "no"
MOST_ANNOTATORS_COMPARED = 500
ENOUGH_SHARED_ITEMS = 5
ENOUGH_LABELS_AN_ITEM = 8  # to count on finding camps that differ by topic
ENOUGH_TEXTS, FEWEST_TEXTS = 500, 13
ENOUGH_LABELS_TO_LEARN = 30


@dataclass(frozen=True)
class Health:
    """The make-up of a dataset, and what it can support.

    Attributes:
        per_item, per_annotator: how many labels each has.
        overlap: the share of pairs of annotators who have an item in common.
        typical_shared: how many items such a pair typically has in common.
        traits: each trait's `coverage`, `groups`, and `testable_groups`.
        analyses: for each analysis, whether it is `supported` (yes, partly or no) and `why`.
    """

    per_item: pd.Series
    per_annotator: pd.Series
    overlap: float
    typical_shared: float
    traits: pd.DataFrame
    analyses: pd.DataFrame


def check_health(dataset: Dataset) -> Health:
    """Count labels, overlap and trait coverage, and judge each analysis by them."""
    per_item = dataset.votes().sum(axis=1).rename("labels")
    per_annotator = dataset.annotations.groupby("annotator").size().rename("labels")
    has_kappa = annotator_kappas(dataset, Rules(dataset.ties))["kappa"].notna()
    shared = _shared_by_pairs(dataset)
    overlap = float((shared > 0).mean()) if len(shared) else 0.0
    typical = float(np.median(shared[shared > 0])) if overlap else 0.0
    rows = [_coverage(dataset.groups(trait), has_kappa) for trait in dataset.traits]
    traits = pd.DataFrame(
        rows, pd.Index(dataset.traits, name="trait"), ["coverage", "groups", "testable_groups"]
    )
    verdicts = {
        "Overall agreement": _overall(per_item),
        "Each annotator's agreement": _individual(has_kappa),
        "Differences between groups": _groups(traits),
        "Clusters": _clusters(per_item, len(per_annotator), overlap, typical),
        "Models": _models(dataset, per_annotator),
    }
    analyses = pd.DataFrame(verdicts, index=["supported", "why"]).T.rename_axis("analysis")
    return Health(per_item, per_annotator, overlap, typical, traits, analyses)


def _shared_by_pairs(dataset: Dataset) -> np.ndarray:
    """Items in common for every pair of annotators, or of an evenly spaced sample of them."""
    step = len(dataset.annotators) // MOST_ANNOTATORS_COMPARED + 1
    labelled = LabelMatrix.of(dataset).sparse()[::step]
    return product(labelled, labelled)[np.triu_indices(labelled.shape[0], 1)]


def _coverage(groups: pd.Series, has_kappa: pd.Series) -> tuple[float, int, int]:
    testable = groups[has_kappa].value_counts() >= MIN_GROUP
    return groups.notna().mean(), groups.nunique(), int(testable.sum())


def _overall(per_item: pd.Series) -> tuple[str, str]:
    twice = int((per_item > 1).sum())
    if not twice:
        return NO, "Agreement needs overlap, and no item has more than one label."
    if twice < 30:
        return PARTLY, f"Alpha is rough with only {count(twice, 'item')} labelled twice or more."
    return YES, f"{twice:,} of {count(len(per_item), 'item')} have two labels or more."


def _individual(has_kappa: pd.Series) -> tuple[str, str]:
    need = f"the {Rules.min_items} varied items with a majority that a kappa needs"
    if not has_kappa.any():
        return NO, f"No annotator has {need}."
    why = f"{has_kappa.sum():,} of {count(len(has_kappa), 'annotator')} have {need}."
    return YES if has_kappa.mean() >= 0.8 else PARTLY, why


def _groups(traits: pd.DataFrame) -> tuple[str, str]:
    if traits.empty:
        return NO, "There are no traits. Add an annotator file to compare groups."
    testable = int((traits["testable_groups"] > 1).sum())
    need = f"two groups of at least {MIN_GROUP} annotators with a kappa"
    if not testable:
        return NO, f"No trait has {need}. Groups can be shown, but their kappas can't be tested."
    return YES, f"{testable:,} of {count(len(traits), 'trait')} have {need}."


def _clusters(
    per_item: pd.Series, annotators: int, overlap: float, typical: float
) -> tuple[str, str]:
    if annotators < 3 or not overlap:
        return NO, "Clustering needs three annotators or more, with items in common."
    share = "Under 1%" if overlap < 0.01 else f"{overlap:.0%}"
    why = f"{share} of pairs of annotators have items in common, typically {typical:g}"
    if (
        overlap >= 0.5
        and typical >= ENOUGH_SHARED_ITEMS
        and per_item.median() >= ENOUGH_LABELS_AN_ITEM
    ):
        return YES, f"{why}."
    if overlap < 0.05 and typical < 2:
        return NO, f"Only {why}: too little to compare people by."
    return PARTLY, (
        f"{why}, and a typical item has {per_item.median():g} labels. That can show who is strict "
        "or lenient, but may miss camps that differ by topic."
    )


def _models(dataset: Dataset, per_annotator: pd.Series) -> tuple[str, str]:
    texts = dataset.items["text"].nunique() if dataset.has_text else 0
    if texts < FEWEST_TEXTS:
        return NO, f"Models need at least {FEWEST_TEXTS} texts, and this has {texts or 'none'}."
    if per_annotator.empty:
        return PARTLY, "With only aggregated labels it can test a model, or train the baseline."
    learnable = int((per_annotator >= ENOUGH_LABELS_TO_LEARN).sum())
    why = (
        f"{count(texts, 'different text')}; {learnable:,} of {len(per_annotator):,} annotators "
        f"gave the {ENOUGH_LABELS_TO_LEARN} labels or so that it takes to learn a person's view."
    )
    return YES if texts >= ENOUGH_TEXTS and learnable >= len(per_annotator) / 2 else PARTLY, why
