"""Testing a model on another dataset: matching its labels, and dropping texts seen in training."""

from collections.abc import Mapping

import numpy as np

from dissensus.agreement.majority import NEAR
from dissensus.data import Dataset, DissensusError, Scale, unknown
from dissensus.data.wording import quoted
from dissensus.evaluation.splits import modelled_items, post_keys


def on_scale(dataset: Dataset, scale: Scale, mapping: Mapping[str, str] | None = None) -> Dataset:
    """A dataset with a model's labels. `mapping` leads from its labels to those, many to one.

    Without one, the points of the same slider each become the nearest that the model knows.
    """
    mapping = mapping or nearest_points(dataset.scale, scale)
    for theirs, ours in mapping.items():
        if theirs not in dataset.scale.labels:
            raise unknown("label", theirs, dataset.scale.labels, where="the dataset")
        if ours not in scale.labels:
            raise unknown("label", ours, scale.labels, where="the run")
    if not mapping and _same_names_differ(dataset.scale, scale):
        raise DissensusError(
            f"The dataset's scale ({dataset.scale.describe()}) is not the run's "
            f"({scale.describe()}). Say which label is which (--map THEIRS=OURS)."
        )
    renamed = {label: label for label in dataset.scale.labels} | dict(mapping)
    if unmatched := [label for label in renamed if renamed[label] not in scale.labels]:
        raise DissensusError(
            f"The run knows the labels {quoted(scale.labels)}, but not {quoted(unmatched)}. Say "
            f'which is which (--map "{unmatched[0]}={scale.labels[0]}").'
        )

    if len(set(renamed.values())) < min(2, len(renamed)):
        raise DissensusError("That mapping makes every label the same, so it would test nothing.")
    return dataset.recoded(lambda table: table.assign(label=table["label"].map(renamed)), scale)


def nearest_points(theirs: Scale, ours: Scale) -> dict[str, str]:
    """Our label nearest each of theirs, if both are long scales of numbers with near ends.

    Two datasets from one slider seldom have the same labels: each has only the points chosen in it.
    """
    if not all(scale.is_long and scale.is_numeric for scale in (theirs, ours)):
        return {}
    if abs(theirs.numbers[[0, -1]] - ours.numbers[[0, -1]]).max() > NEAR * np.ptp(ours.numbers):
        return {}
    nearest = abs(np.subtract.outer(theirs.numbers, ours.numbers)).argmin(axis=1)
    return {label: ours.labels[place] for label, place in zip(theirs.labels, nearest, strict=True)}


def suggested_labels(theirs: Scale, ours: Scale) -> dict[str, str | None]:
    """A first guess at the mapping, for someone to confirm: positive to positive, or by name."""
    if theirs.kind == ours.kind == "binary" and not set(theirs.labels) & set(ours.labels):
        return dict(zip(theirs.labels, ours.labels, strict=True))
    known = () if _same_names_differ(theirs, ours) else ours.labels
    return {label: label if label in known else None for label in theirs.labels}


def with_new_annotators(dataset: Dataset, known: set[str]) -> Dataset:
    """The dataset with its annotators renamed, so that none has one of the `known` ids."""
    prefix = "new "
    while known.intersection(prefix + dataset.annotators.index):
        prefix += "new "
    rows = dataset.annotations
    return dataset.replace(
        annotations=rows.assign(annotator=prefix + rows["annotator"]),
        annotators=dataset.annotators.set_axis(prefix + dataset.annotators.index),
    )


def unseen_part(dataset: Dataset, seen_texts: set[str]) -> Dataset:
    """The items whose texts a model didn't learn from, in any context."""
    items = modelled_items(dataset)
    unseen = dataset.only_items(items.index[~post_keys(items[["text"]]).isin(seen_texts)])
    if unseen.items.empty:
        raise DissensusError(
            "The run was trained on every text of this dataset, so none is a test."
        )
    return unseen


def _same_names_differ(theirs: Scale, ours: Scale) -> bool:
    """Whether labels that merely share their names would be read wrongly: 0/1 on 0 to 4, say."""
    shared = set(theirs.labels) <= set(ours.labels)
    ordered = "nominal" not in (theirs.kind, ours.kind)
    return shared and ordered and theirs.labels != ours.labels
