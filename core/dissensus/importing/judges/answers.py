"""From a judge's cells to labels, scores or probabilities. What is none of those is counted."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError, Scale
from dissensus.data.judge import SCORE, Judge
from dissensus.data.wording import quoted
from dissensus.importing.guesses.contents import missing_codes
from dissensus.importing.values import (
    each_distinct,
    is_number,
    known_spelling,
    spelling_key,
    to_number,
)

REFUSAL = re.compile(
    r"\b(sorry|can ?not|can['’]t|won['’]t|unable|not able|refus\w*|declin\w*|as an ai|blocked"
    r"|content.filter)",
    re.IGNORECASE,
)
MOST_NON_LABELS, MOST_DISTINCT_NON_LABELS = 0.1, 10
NARROWEST = 0.2  # of a slider; ratings from 1 to 5 are not its lowest points
SUM_TOLERANCE = 0.05  # of probabilities, which are often rounded


class Unmatched(DissensusError):
    """None of a judge's `answers`, which come with the commonest first, is one of the labels."""

    def __init__(self, name: str, answers: list[str], scale: Scale) -> None:
        super().__init__(
            f'"{name}" answers {quoted(answers, most=3)}, where the labels are '
            f"{quoted(scale.labels)}. Say which label each answer means (--map THEIRS=OURS)."
        )
        self.answers = answers


def adds_up_to_one(totals: pd.Series) -> pd.Series:
    """Whether probabilities add up to 1, or to 100%."""
    return ((totals - 1).abs() <= SUM_TOLERANCE) | ((totals / 100 - 1).abs() <= SUM_TOLERANCE)


def label_meanings(dataset: Dataset, given: Mapping[str, str]) -> dict[str, str]:
    """The label that each spelling stands for. A scale that was cut in two keeps its old labels."""
    labels, rows = dataset.scale.labels, dataset.annotations
    meanings = {}
    if "original_label" in rows:
        meanings = dict(rows[["original_label", "label"]].dropna().drop_duplicates().to_numpy())
    meanings |= {label: label for label in labels}
    meanings |= {theirs: known_spelling(ours, labels, "label") for theirs, ours in given.items()}
    return {spelling_key(theirs): ours for theirs, ours in meanings.items()}


def as_labels(cells: pd.Series, meanings: Mapping[str, str]) -> pd.Series:
    """The label in each cell, or NaN."""
    return _converted(cells, lambda cell: meanings.get(spelling_key(cell))).astype("str")


def as_numbers(cells: pd.Series) -> pd.Series:
    """The number in each cell, or NaN."""
    numbers = _converted(cells, lambda cell: to_number(cell) if is_number(cell) else None)
    return numbers.astype(float)


def _converted(cells: pd.Series, convert: Callable[[str], object]) -> pd.Series:
    return each_distinct(cells.astype("str"), convert)


def read_answers(
    name: str, cells: pd.DataFrame, dataset: Dataset, meanings: Mapping[str, str], scores: bool
) -> Judge:
    """One judge, from its column or its column for each label, indexed by item."""
    scale, cells = dataset.scale, _once_each(cells.dropna(how="all"), name)
    written = cells.bfill(axis=1).iloc[:, 0] if cells.shape[1] > 1 else cells.iloc[:, 0]
    if cells.shape[1] > 1:
        chances = cells.apply(as_numbers).set_axis(list(scale.labels), axis=1).dropna()
        chances = chances[adds_up_to_one(chances.sum(axis=1)) & (chances >= 0).all(axis=1)]
        judge = Judge(name, "probabilities", scale, chances.div(chances.sum(axis=1), axis=0))
    else:
        judge = _labels_or_scores(name, written, scale, meanings, scores)
    rest = written.drop(judge.answers.index)
    rest = rest[~rest.isin(missing_codes(written))]
    if judge.answers.empty:
        if rest.empty:
            raise DissensusError(f'"{name}" has no answer for any of the dataset\'s items.')
        raise Unmatched(name, list(rest.value_counts().index), scale)
    abstains = rest.map(spelling_key).isin(dataset.abstentions["label"].map(spelling_key))
    refused = abstains | rest.map(lambda answer: bool(REFUSAL.search(answer))).astype(bool)
    return replace(judge, unreadable=rest[~refused].to_dict(), refusals=rest[refused].to_dict())


def _labels_or_scores(
    name: str, cells: pd.Series, scale: Scale, meanings: Mapping[str, str], scores: bool
) -> Judge:
    labels = as_labels(cells, meanings)
    numbers = as_numbers(cells[labels.notna() | ~cells.isin(missing_codes(cells))]).dropna()
    if scale.kind != "nominal" and len(numbers) and (scores or _are_scores(numbers, labels, scale)):
        return Judge(name, "scores", scale, numbers.to_frame(SCORE))
    return _label_judge(name, labels.dropna(), scale)


def _are_scores(numbers: pd.Series, labels: pd.Series, scale: Scale) -> bool:
    """Whether many of the numbers aren't labels, or they span only a small part of a slider."""
    non_labels = numbers[labels[numbers.index].isna()]
    share, distinct = len(non_labels) / (len(non_labels) + labels.count()), non_labels.nunique()
    if share > 0.5 or distinct > MOST_DISTINCT_NON_LABELS:
        return True
    if share > MOST_NON_LABELS and distinct > 2:
        return True
    narrow = 0 < np.ptp(numbers) <= NARROWEST * np.ptp(scale.numbers)
    return bool(scale.is_long and scale.is_numeric and narrow)


def _label_judge(name: str, labels: pd.Series, scale: Scale) -> Judge:
    """A judge that answers with these labels."""
    chosen = np.eye(len(scale), dtype=np.float32)[pd.Index(scale.labels).get_indexer(labels)]
    return Judge(name, "labels", scale, pd.DataFrame(chosen, labels.index, list(scale.labels)))


def from_annotator(name: str, dataset: Dataset) -> Judge:
    """A model that was imported as one of the annotators."""
    labels, abstained = (
        rows[rows["annotator"] == name].set_index("item")["label"]
        for rows in (dataset.annotations, dataset.abstentions)
    )
    judge = _label_judge(name, labels, dataset.scale)
    return replace(judge, annotator=name, refusals=abstained.to_dict())


def _once_each(cells: pd.DataFrame, name: str) -> pd.DataFrame:
    """Without repeated rows. Two different answers for one item are an error."""
    if cells.index.has_duplicates:
        cells = cells[~pd.MultiIndex.from_arrays([cells.index, *cells.T.to_numpy()]).duplicated()]
    if cells.index.has_duplicates:
        twice = cells.index[cells.index.duplicated()].unique()
        raise DissensusError(
            f'"{name}" has different answers for the same item ({quoted(twice, most=3)}). Give '
            "each prompt or attempt a column of its own."
        )
    return cells.sort_index()
