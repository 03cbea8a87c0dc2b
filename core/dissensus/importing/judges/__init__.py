"""Reading outside judges' answers: from a dataset's own columns, or from a file keyed by item."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError, Scale
from dissensus.data.dataset import AGGREGATES, ITEM_ROLES, REVIEW_QUEUE
from dissensus.data.judge import Judge
from dissensus.data.wording import quoted
from dissensus.importing.demo.judges import demo_answers
from dissensus.importing.judges.answers import (
    adds_up_to_one,
    as_labels,
    as_numbers,
    from_annotator,
    label_meanings,
    read_answers,
)
from dissensus.importing.judges.keys import by_item
from dissensus.importing.names import TIMING_WORD, find_column, named, named_as, words
from dissensus.importing.posts import Warn, no_warning
from dissensus.importing.side_tables import read_table
from dissensus.importing.source import File, load
from dissensus.importing.values import tidy

NOT_JUDGES = (*ITEM_ROLES, REVIEW_QUEUE, *AGGREGATES)
MODEL_WORD = re.compile(
    r"\b(scores?|prob\w*|pred\w*|confidence|logits?|toxicity|model|classifier|judge|llm|vendor"
    r"|perspective|detoxify|moderation|(chat)?gpt\w*|claude|gemini|llama\w*|mistral|qwen\w*)\b"
)
METADATA_WORD = re.compile(
    r"\b(id|index|row|column|unnamed|tokens|cost|length|seed|temperature|gold|golden)\b"
)
FEWEST_DISTINCT_SCORES = 10
FREQUENT = 0.02


def read_judges(
    dataset: Dataset,
    file: File | None = None,
    names: Sequence[str] | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    scores: bool = False,
    threshold: float | None = None,
    trained_on_items: bool | None = None,
    warn: Warn = no_warning,
) -> list[Judge]:
    """Read what outside models said of a dataset's items.

    A judge is a column of labels or of scores, or a column of probabilities for each label, headed
    as `NAME_LABEL`. An answer that is none of these is counted, and never guessed at.

    Args:
        dataset: the people's labels.
        file: a table with each item's id or text; by default, the dataset's own item columns.
        names: the judges to read; by default every likely one. Without a file, a name may be that
            of a model which was imported as an annotator.
        labels: for answers in other words than the dataset's, the label that each means.
        scores: read numbers as scores, even where they happen to be labels too.
        threshold: for scores on a binary scale, the one from which a post is flagged.
        trained_on_items: whether the judges learnt from these very items, if that is known.
        warn: is told of rows and columns of the file that aren't used.

    Example:
        >>> [judge.kind for judge in read_judges(demo)]
        ['scores', 'labels']
    """
    meanings = label_meanings(dataset, labels or {})
    if file is None:
        table, where = _item_columns(dataset), "the dataset's items"
        wanted = names or likely_judges(dataset)
    else:
        source = load(file)
        table, where = by_item(read_table(source), dataset, source.name, warn), source.name
        wanted = names or [
            name for name in _columns_of_judges(table, dataset.scale) if _may_be_judge(name)
        ]
    columns, judges, errors = _columns_of_judges(table, dataset.scale), [], []
    people = [] if dataset.anonymous else dataset.annotators.index
    for name in dict.fromkeys(wanted):
        try:
            if file is None and name not in columns and name in people:
                judges.append(from_annotator(name, dataset))
                continue
            name = find_column([*columns, *table.columns.difference(list(columns))], name, where)
            judge = read_answers(name, table[columns.get(name, [name])], dataset, meanings, scores)
            judges.append(replace(judge, simulated=file is None and name in demo_answers(dataset)))
        except DissensusError as error:
            if names:
                raise
            errors.append(error)
    if not judges:
        raise errors[0] if errors else DissensusError(_nothing_found(where))
    for problem in errors:
        warn(f"{problem} That column is left out.")
    if frequent := frequent_unreadable(judges):
        warn(f"{quoted(frequent)} can't be read as a label, unless you say which (--map A=B).")
    return with_threshold(
        [replace(j, trained_on_items=trained_on_items) for j in judges], threshold
    )


def new_answers(
    judge: Judge, name: str, meanings: Mapping[str, str], table: pd.DataFrame
) -> np.ndarray:
    """A judge's answers for new posts, under the name that it was read by; NaN if there is none."""
    scale, table = judge.scale, table.rename(columns=str)
    try:
        if judge.kind == "probabilities":
            where = f'columns such as "{name}_{scale.labels[-1]}"'
            columns = _columns_by_label(table, scale)[name]
        else:
            where = f'a column "{name}"'
            columns = [find_column(list(table), name, "")]
    except (DissensusError, KeyError) as error:
        raise DissensusError(
            f'"{judge.name}" is an outside judge, so each post must bring its answer, in {where}.'
        ) from error
    cells = table[columns].astype("str").apply(tidy)
    if judge.kind == "labels":
        label = pd.Index(scale.labels).get_indexer(as_labels(cells[columns[0]], meanings))
        return np.vstack([np.eye(len(scale)), np.full(len(scale), np.nan)])[label]
    numbers = cells.apply(as_numbers)
    if judge.kind == "probabilities":
        totals = numbers.sum(axis=1, skipna=False)
        valid = adds_up_to_one(totals) & (numbers >= 0).all(axis=1)
        numbers = numbers.div(totals.where(valid), axis=0)
    return numbers.to_numpy(float)


def with_threshold(judges: list[Judge], threshold: float | None) -> list[Judge]:
    """Give a threshold to those that have scores. If none has, it is refused."""
    scorers = [judge for judge in judges if judge.kind == "scores"] or judges
    return [replace(j, threshold=threshold) if j in scorers else j for j in judges]


def frequent_unreadable(judges: Sequence[Judge]) -> list[str]:
    """The answers that couldn't be read, yet come so often that they may stand for a label."""
    found = []
    for judge in judges:
        times = pd.Series(judge.unreadable, dtype="str").value_counts()
        found += list(times.index[times > max(2, FREQUENT * len(judge.answers))])
    return list(dict.fromkeys(found))


def likely_judges(dataset: Dataset) -> list[str]:
    """The item columns that look like a model's answers, by their names or their values."""
    table, meanings = _item_columns(dataset).head(5_000), label_meanings(dataset, {})
    likely = []
    for name, columns in _columns_of_judges(table, dataset.scale).items():
        cells = table[columns[0]].dropna()
        if cells.empty or not _may_be_judge(name):
            continue
        matched, numbers = as_labels(cells, meanings).notna(), as_numbers(cells).dropna()
        named_like_model = bool(MODEL_WORD.search(words(name)))
        in_words = matched.mean() > 0.5 and len(numbers) < len(cells) / 2
        scored = len(numbers) > len(cells) / 2 and dataset.scale.kind != "nominal"
        chances = numbers.between(0, 1).all() and numbers.nunique() >= FEWEST_DISTINCT_SCORES
        if (
            len(columns) > 1
            or in_words
            or (scored and chances)
            or (named_like_model and (scored or matched.any()))
        ):
            likely.append(name)
    return likely


def possible_judges(dataset: Dataset) -> list[str]:
    """Every name that `read_judges` could try without a file, the likely ones first."""
    columns = _columns_of_judges(_item_columns(dataset), dataset.scale)
    people = [] if dataset.anonymous else dataset.annotators.index
    return list(dict.fromkeys([*likely_judges(dataset), *columns, *people]))


def _nothing_found(where: str) -> str:
    return (
        f"No column of {where} looks like a model's answers. Name the columns, or give a file "
        "with each item's id and a column of labels or scores for each model."
    )


def _item_columns(dataset: Dataset) -> pd.DataFrame:
    own = dataset.items.drop(columns=list(NOT_JUDGES), errors="ignore")
    return own.assign(**demo_answers(dataset)).astype("str").apply(tidy)


def _may_be_judge(name: str) -> bool:
    about_the_post = any(named_as(role, [name]) for role in ITEM_ROLES)
    if about_the_post and not named([name], ["response", "prompt"]):
        return False
    heading = words(name)
    if TIMING_WORD.search(heading):
        return False
    if MODEL_WORD.search(heading):
        return not re.search(r"\b(tokens|cost)\b", heading)
    return not METADATA_WORD.search(heading)


def _columns_of_judges(table: pd.DataFrame, scale: Scale) -> dict[str, list[str]]:
    """Each judge's one column, or its column for each label in the order of the scale."""
    judges = {column: [column] for column in table}
    for name, columns in _columns_by_label(table, scale).items():
        totals = table[columns].dropna().head(1000).apply(as_numbers).sum(axis=1)
        if adds_up_to_one(totals).mean() > 0.5:
            judges = {k: v for k, v in judges.items() if k not in columns} | {name: columns}
    return judges


def _columns_by_label(table: pd.DataFrame, scale: Scale) -> dict[str, list[str]]:
    """The sets of columns that are headed by one name and each of the labels."""

    def key(text: str) -> str:
        return text.casefold().replace("_", " ")

    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table:
        heading = column.rstrip(")]")
        if endings := [label for label in scale.labels if key(heading).endswith(key(label))]:
            label = max(endings, key=len)
            by_prefix[heading[: -len(label)].rstrip(" _.:-/([") or "probabilities"][label] = column
    whole = {name: own for name, own in by_prefix.items() if len(own) == len(scale)}
    return {name: [own[label] for label in scale.labels] for name, own in whole.items()}
