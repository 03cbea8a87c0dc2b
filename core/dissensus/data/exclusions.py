"""Excluding annotators from every task of a dataset for good, and the record of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dissensus.data.dataset import Dataset
from dissensus.data.view import Selection


@dataclass(frozen=True)
class SavedExclusion:
    """The `version` that an exclusion made, who went, their `labels` in each task, and why."""

    version: int
    annotators: list[str]
    labels: dict[str, int]
    reason: str

    @classmethod
    def of(
        cls, tasks: Sequence[Dataset], annotators: Collection[str], version: int, reason: str
    ) -> "SavedExclusion":
        """The record of an exclusion, given the tasks as they were before it."""
        labels = {t.task: int(t.annotations["annotator"].isin(annotators).sum()) for t in tasks}
        return cls(version, sorted(annotators), labels, " ".join(reason.split()))


def without_annotators(tasks: Sequence[Dataset], annotators: Collection[str]) -> list[Dataset]:
    """The tasks without these annotators' answers, but for any task that is then empty."""
    kept = []
    for task in tasks:
        present = task.annotators.index.intersection(list(annotators))
        if len(present) < len(task.annotators) or present.empty:
            part = Selection(exclude=present).apply(task)
            answers = {"abstentions": part.abstentions, "ratings": part.ratings}
            others = {
                name: rows[~rows["annotator"].isin(annotators)]
                for name, rows in answers.items()
                if rows is not None
            }
            kept.append(part.replace(annotators=part.annotators, **others))
    return kept
