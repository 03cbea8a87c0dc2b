"""A dataset's labels as bare arrays, cheap enough to shuffle and halve thousands of times."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dissensus.data import Dataset, Scale
from dissensus.data.dataset import tally

MOST_SCORE_DIMENSIONS = 12


@dataclass(frozen=True)
class LabelMatrix:
    """A sparse matrix of annotators × items. The arrays have an entry for each annotation.

    Attributes:
        stratum: labels are shuffled among the annotations that share this: an item, within a
            condition if the dataset has one.
    """

    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray
    stratum: np.ndarray
    items: int
    annotators: int
    scale: Scale

    @classmethod
    def of(cls, dataset: Dataset) -> "LabelMatrix":
        """All of a dataset's labels, which must not be anonymous."""
        dataset.require_annotators()
        return cls.of_votes(dataset)

    @classmethod
    def of_votes(cls, dataset: Dataset) -> "LabelMatrix":
        """All of a dataset's labels, even anonymous ones, for a caller that ignores `annotator`."""
        item, annotator, label = dataset.codes
        condition = np.zeros_like(item)
        if dataset.condition:
            names = dataset.annotations[dataset.condition]
            condition, _ = pd.factorize(names, use_na_sentinel=False)
        stratum = item * (condition.max(initial=0) + 1) + condition
        sizes = len(dataset.items), len(dataset.annotators)
        return cls(item, annotator, label, stratum, *sizes, dataset.scale)

    def only(self, wanted: np.ndarray) -> "LabelMatrix":
        """Some of the annotations. Items and annotators keep their positions."""
        arrays = ("item", "annotator", "label", "stratum")
        return replace(self, **{name: getattr(self, name)[wanted] for name in arrays})

    def shuffle(self, rng: np.random.Generator) -> np.ndarray:
        """A random order of the annotations in which each stays within its stratum."""
        order = np.empty_like(self.item)
        places = np.argsort(self.stratum, kind="stable")
        keys = self.stratum + rng.random(len(order))
        order[places] = np.argsort(keys, kind="stable")  # the fastest on keys nearly in order
        return order

    def shuffled(self, rng: np.random.Generator) -> "LabelMatrix":
        """Each item's labels shuffled among its annotators, keeping who saw what."""
        return replace(self, label=self.label[self.shuffle(rng)])

    def votes(self) -> np.ndarray:
        """Items × labels."""
        return tally(self.item, self.label, (self.items, len(self.scale)))

    def sparse(self, values: np.ndarray | float = 1.0) -> csr_array:
        """A value for each annotation, as annotators × items."""
        entries = np.broadcast_to(values, self.item.shape).astype(float)
        matrix = csr_array((entries, (self.annotator, self.item)), (self.annotators, self.items))
        matrix.eliminate_zeros()
        return matrix

    def indicators(self) -> list[csr_array]:
        """For each label in use, who gave it to what."""
        return [self.sparse(self.label == code) for code in np.unique(self.label)]

    def scores(self) -> np.ndarray:
        """The labels as numbers, annotations × dimensions.

        A binary or ordinal label is its position from 0 to 1. A nominal one is one-hot, with the
        rarest labels sharing a dimension.
        """
        if self.scale.kind != "nominal":
            return self.scale.positions[self.label][:, None]
        uses = np.bincount(self.label, minlength=len(self.scale))
        rank = np.argsort(np.argsort(-uses, kind="stable"))
        dimensions = min(len(self.scale), MOST_SCORE_DIMENSIONS)
        return np.eye(dimensions)[np.minimum(rank, dimensions - 1)[self.label]] / 2**0.5

    def company(self) -> np.ndarray:
        """For each annotation, how many others its item has."""
        return (np.bincount(self.item, minlength=self.items) - 1).take(self.item)

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        """Each score minus the mean of the item's other scores; 0 where it has none."""
        company = self.company()
        others = sums(self.item, scores, self.items).take(self.item, axis=0) - scores
        residuals = scores - others / np.maximum(company, 1.0)[:, None]
        residuals[np.flatnonzero(company == 0)] = 0
        return residuals


def vote_patterns(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows of some counts, which of them each row is, and how often each occurs.

    It gives what `np.unique` does along an axis, several times faster, by comparing rows as bytes.
    """
    cells = np.ascontiguousarray(votes, ">u4")
    rows = cells.view(f"V{cells.itemsize * cells.shape[1]}").ravel()
    _, first, which, times = np.unique(
        rows, return_index=True, return_inverse=True, return_counts=True
    )
    return votes[first], which, times


def sums(keys: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """The total of the rows of `values` under each key: size × dimensions."""
    return np.stack([np.bincount(keys, column, size) for column in values.T], axis=1)


def means(keys: np.ndarray, values: np.ndarray, size: int, shrink: float = 0) -> np.ndarray:
    """The mean of the rows under each key, with `shrink` added to their count; 0 without any."""
    counts = np.bincount(keys, minlength=size) + shrink
    return sums(keys, values, size) / np.maximum(counts, 1)[:, None]


def product(first: csr_array, second: csr_array) -> np.ndarray:
    """Annotators × annotators: the sum over shared items of one's value times the other's."""
    return (first @ second.T).toarray()
