"""`Judge`: what an outside classifier or language model said of a dataset's items."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.data.dataset import Dataset
from dissensus.data.errors import DissensusError
from dissensus.data.scale import Scale

AnswerKind = Literal["labels", "scores", "probabilities"]
SCORE = "score"
MARGIN = 0.1  # for a crowd; Calderon et al. suggest 0.15 for skilled annotators, 0.2 for experts


@dataclass(frozen=True, eq=False)
class Judge:
    """A model that Dissensus didn't train. Get one from `read_judges`.

    Attributes:
        name: that of its column.
        kind: whether it answers with "labels", "scores", or "probabilities" of every label.
        scale: the labels that its answers were matched to.
        answers: a row for each item that it answered: its `score`, or else a column for each label,
            which holds that label's probability, or a 1 if that is its answer.
        unreadable, refusals: what it wrote for the items on which it gave no usable answer.
        threshold: on a binary scale, the score where its flags start; by default one is chosen.
        trained_on_items: whether it learnt from these very items; None if nobody knows.
        margin: in the alternative annotator test, how much more often a person may win while
            the judge still counts as their equal (epsilon).
        annotator: its id among the annotators, if it was imported as one. It then gets no vote.
        simulated: whether its answers come from a simulation.
        cut: how many posts were longer than it reads, if it was run here.
    """

    name: str
    kind: AnswerKind
    scale: Scale
    answers: pd.DataFrame
    _: KW_ONLY
    unreadable: dict[str, str] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    threshold: float | None = None
    trained_on_items: bool | None = None
    margin: float = MARGIN
    annotator: str | None = None
    simulated: bool = False
    cut: int = 0

    def __post_init__(self) -> None:
        check_threshold(self.threshold, self.name, self.kind, self.scale)
        check_margin(self.margin)

    def __repr__(self) -> str:
        return f"<Judge {self.name!r}: {self.kind} for {len(self.answers):,} items>"

    @property
    def probabilities(self) -> pd.DataFrame | None:
        """Items × labels, if it gives any. Scores from 0 to 1 on a binary scale count too."""
        if self.kind == "probabilities":
            return self.answers
        if self.kind == "scores" and self.scale.positive:
            score = self.answers[SCORE]
            if score.between(0, 1).all() and score.nunique() > 2:
                return pd.concat([1 - score, score], axis=1, keys=self.scale.labels)
        return None

    def outcomes(self, dataset: Dataset) -> pd.Series:
        """For each item: "answered", "refused", "unreadable" or "missing"."""
        items = dataset.items.index
        found = {
            "answered": self.answers.index,
            "refused": self.refusals,
            "unreadable": self.unreadable,
        }
        places = [items.isin(list(own)) for own in found.values()]
        return pd.Series(np.select(places, list(found), "missing"), items, name="outcome")

    def answered_part(self, dataset: Dataset) -> Dataset:
        """The items that it answered, with people's labels on them and without its own vote."""
        if dataset.scale != self.scale:
            raise DissensusError(f'"{self.name}" was read for a task with other labels.')
        rows = dataset.annotations
        wanted = rows["item"].isin(self.answers.index) & (rows["annotator"] != self.annotator)
        if wanted.all() and rows["item"].nunique() == len(dataset.items):
            return dataset
        items = dataset.items[dataset.items.index.isin(rows["item"][wanted])]
        return dataset.part(annotations=rows[wanted], items=items)


def check_threshold(threshold: float | None, name: str, kind: AnswerKind, scale: Scale) -> None:
    """Refuse a threshold for a judge that has no use for one."""
    if threshold is None:
        return
    if kind != "scores" or scale.kind != "binary":
        raise DissensusError(
            f'A threshold is for scores on a task with two labels, and "{name}" gives {kind} on a '
            f"task with {len(scale)}."
        )
    if not np.isfinite(threshold):
        raise DissensusError("A threshold must be a number.")


def check_margin(margin: float) -> None:
    """Refuse a margin that the alternative annotator test has no meaning for."""
    if not 0 <= margin <= 0.5:
        raise DissensusError("The margin must be from 0 to 0.5; 0.1 to 0.2 is usual.")
