"""How many labels a dataset has, how much its annotators overlap, and which traits are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.kappa import Rules, annotator_kappas
from dissensus.agreement.matrix import LabelMatrix, product
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset

MOST_ANNOTATORS_COMPARED = 500
ENOUGH_LABELS_AN_ITEM = 8  # to count on finding camps that differ by topic
COVERAGE = ["coverage", "groups", "testable_groups"]


@dataclass(frozen=True)
class DataCounts:
    """The numbers behind the health check. `findings.health.Health` lists the fields."""

    per_item: pd.Series
    per_annotator: pd.Series
    overlap: float
    typical_shared: float
    traits: pd.DataFrame
    with_kappa: int


def count_data(dataset: Dataset) -> DataCounts:
    """Count labels, overlap and trait coverage."""
    per_item = dataset.votes().sum(axis=1).rename("labels")
    if dataset.anonymous:
        nobody = pd.Series(name="labels", dtype=int)
        return DataCounts(per_item, nobody, np.nan, np.nan, pd.DataFrame(columns=COVERAGE), 0)
    has_kappa = annotator_kappas(dataset, Rules(dataset.ties))["kappa"].notna()
    shared = _shared_by_pairs(dataset)
    rows = [_coverage(dataset.groups(trait), has_kappa) for trait in dataset.traits]
    return DataCounts(
        per_item=per_item,
        per_annotator=dataset.annotations.groupby("annotator").size().rename("labels"),
        overlap=float((shared > 0).mean()) if shared.any() else 0.0,
        typical_shared=float(np.median(shared[shared > 0])) if shared.any() else 0.0,
        traits=pd.DataFrame(rows, pd.Index(dataset.traits, name="trait"), COVERAGE),
        with_kappa=int(has_kappa.sum()),
    )


def _shared_by_pairs(dataset: Dataset) -> np.ndarray:
    """Items in common for every pair of annotators, or of an evenly spaced sample of them."""
    step = len(dataset.annotators) // MOST_ANNOTATORS_COMPARED + 1
    labelled = LabelMatrix.of(dataset).sparse()[::step]
    return product(labelled, labelled)[np.triu_indices(labelled.shape[0], 1)]


def _coverage(groups: pd.Series, has_kappa: pd.Series) -> tuple[float, int, int]:
    testable = groups[has_kappa].value_counts() >= MIN_GROUP
    return groups.notna().mean(), groups.nunique(), int(testable.sum())
