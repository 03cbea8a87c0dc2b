"""Reading outside judges' answers: from a dataset's own columns, or from a file keyed by item."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError, Scale, unknown
from dissensus.data.dataset import AGGREGATES, REVIEW_QUEUE
from dissensus.data.judge import SCORE, Judge
from dissensus.data.wording import count, quoted
from dissensus.importing.demo.judges import demo_answers
from dissensus.importing.guesses.contents import missing_codes
from dissensus.importing.names import TIMING_WORD, find_column, named, named_as, words
from dissensus.importing.posts import Warn, no_warning
from dissensus.importing.side_tables import read_table
from dissensus.importing.source import File, load
from dissensus.importing.values import (
    each_distinct,
    is_number,
    known_spelling,
    plain,
    spelling_key,
    tidy,
    to_number,
)

NOT_JUDGES = ("text", "context", "split", REVIEW_QUEUE, *AGGREGATES)
MODEL_WORD = re.compile(
    r"\b(scores?|prob\w*|pred\w*|confidence|logits?|toxicity|model|classifier|judge|llm|vendor"
    r"|perspective|detoxify|moderation|(chat)?gpt\w*|claude|gemini|llama\w*|mistral|qwen\w*)\b"
)
BOOKKEEPING_WORD = re.compile(
    r"\b(id|index|row|column|unnamed|tokens|cost|length|seed|temperature)\b"
)
REFUSAL = re.compile(
    r"\b(sorry|can ?not|can['’]t|won['’]t|unable|not able|refus\w*|declin\w*|as an ai|blocked"
    r"|content.filter)",
    re.IGNORECASE,
)
MOST_STRAYS, MOST_DISTINCT_STRAYS = 0.1, 10
NARROWEST = 0.2  # of a slider; ratings from 1 to 5 are not its lowest points
FEWEST_DISTINCT_SCORES = 10
FREQUENT = 0.02
SUM_TOLERANCE = 0.05  # of probabilities, which are often rounded


class Unmatched(DissensusError):
    """None of a judge's `answers`, which come with the commonest first, is one of the labels."""

    def __init__(self, name: str, answers: list[str], scale: Scale) -> None:
        super().__init__(
            f'"{name}" answers {quoted(answers, most=3)}, where the labels are '
            f"{quoted(scale.labels)}. Say which label each answer means (--map THEIRS=OURS)."
        )
        self.answers = answers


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
    meanings = _meanings(dataset, labels or {})
    if file is None:
        table, where = _item_columns(dataset), "the dataset's items"
        wanted = names or likely_judges(dataset)
    else:
        source = load(file)
        table, where = _by_item(read_table(source), dataset, source.name, warn), source.name
        wanted = names or [
            name for name in _columns_of_judges(table, dataset.scale) if _may_be_judge(name)
        ]
    columns, judges, errors = _columns_of_judges(table, dataset.scale), [], []
    for name in dict.fromkeys(wanted):
        try:
            if file is None and name not in columns and name in dataset.annotators.index:
                judges.append(_from_annotator(name, dataset))
                continue
            name = find_column([*columns, *table.columns.difference(list(columns))], name, where)
            judge = _read(name, table[columns.get(name, [name])], dataset, meanings, scores)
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
    table, meanings = _item_columns(dataset).head(5_000), _meanings(dataset, {})
    likely = []
    for name, columns in _columns_of_judges(table, dataset.scale).items():
        cells = table[columns[0]].dropna()
        if cells.empty or not _may_be_judge(name):
            continue
        matched, numbers = _as_labels(cells, meanings).notna(), _as_numbers(cells).dropna()
        named_so = bool(MODEL_WORD.search(words(name)))
        in_words = matched.mean() > 0.5 and len(numbers) < len(cells) / 2
        scored = len(numbers) > len(cells) / 2 and dataset.scale.kind != "nominal"
        chances = numbers.between(0, 1).all() and numbers.nunique() >= FEWEST_DISTINCT_SCORES
        if (
            len(columns) > 1
            or in_words
            or (scored and chances)
            or (named_so and (scored or matched.any()))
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
    about_the_post = any(named_as(role, [name]) for role in ("text", "context", "split"))
    if about_the_post and not named([name], ["response", "prompt"]):
        return False
    if MODEL_WORD.search(words(name)) and not TIMING_WORD.search(words(name)):
        return not re.search(r"\b(tokens|cost)\b", words(name))
    return not (TIMING_WORD.search(words(name)) or BOOKKEEPING_WORD.search(words(name)))


def _by_item(table: pd.DataFrame, dataset: Dataset, where: str, warn: Warn) -> pd.DataFrame:
    """The file's rows for the dataset's items, indexed by item. An item may have several."""
    key, items = _find_key(table, dataset, where)
    if strays := len(table) - items.index.nunique():
        warn(f"Left out {count(strays, 'row')} of {where} about items that the dataset lacks.")
    table = table.drop(columns=key).loc[items.index].set_axis(pd.Index(items, name="item"))
    which = named(table, ("model", "judge", "model name", "prompt", "annotator"))
    answers = named_as("label", table) or named(table, ("prediction", "response", "output"))
    if table.index.has_duplicates and which and answers:  # a row for each item and judge
        by_judge = table.groupby(which[0])[answers[0]]
        return pd.concat([cells.to_frame(str(name)) for name, cells in by_judge])
    return table.drop(columns=[column for column in which if table[column].nunique() == 1])


def _find_key(table: pd.DataFrame, dataset: Dataset, where: str) -> tuple[str, pd.Series]:
    """The column that says which item a row is about, and the items of the rows that have one."""
    ids = dataset.items.index.to_series()
    by_id = ids.set_axis(ids.map(plain))
    by_id = by_id if by_id.index.is_unique else ids
    found = {}
    for column in [*named_as("item", table), *table]:
        cells = table[column]
        # Scores and row numbers can coincide with ids that are small numbers.
        is_key = column == table.columns[0] or column in named_as("item", table)
        if is_key or not all(map(is_number, cells.dropna().head(100))):
            as_written = cells.where(cells.isin(ids))
            found[column] = as_written.fillna(each_distinct(cells, plain).map(by_id)).dropna()
    for column in named_as("text", table) if dataset.has_text else ():
        by_text = ids.set_axis(dataset.items["text"]).rename("item")
        matched = table[[column]].dropna().join(by_text, on=column)["item"].dropna()
        _forget_other_numberings(found, matched)
        found[column] = matched
    for column in named_as("item", table):
        if 2 * found[column].nunique() > max(each.nunique() for each in found.values()):
            return column, found[column]
    key = max(found, key=lambda column: found[column].nunique())
    if found[key].empty:
        raise DissensusError(
            f"No column of {where} holds this dataset's item ids, such as {quoted(ids[:2])}, or "
            f"its texts. Its columns are {quoted(table.columns)}."
        )
    return key, found[key]


def _forget_other_numberings(by_column: dict[str, pd.Series], by_text: pd.Series) -> None:
    """Forget any column of ids whose rows mostly have the texts of other items."""
    pairs = set(by_text.items())
    for column, items in by_column.items():
        shared = items[items.index.isin(by_text.index)]
        if sum(pair in pairs for pair in shared.items()) < len(shared) / 2:
            by_column[column] = items.head(0)


def _columns_of_judges(table: pd.DataFrame, scale: Scale) -> dict[str, list[str]]:
    """Each judge's one column, or its column for each label in the order of the scale."""

    def key(text: str) -> str:
        return text.casefold().replace("_", " ")

    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table:
        heading = column.rstrip(")]")
        if endings := [label for label in scale.labels if key(heading).endswith(key(label))]:
            label = max(endings, key=len)
            by_prefix[heading[: -len(label)].rstrip(" _.:-/([") or "probabilities"][label] = column
    judges = {column: [column] for column in table}
    for name, own in by_prefix.items():
        if len(own) == len(scale):
            columns = [own[label] for label in scale.labels]
            totals = table[columns].dropna().head(1000).apply(_as_numbers).sum(axis=1)
            if _is_whole(totals).mean() > 0.5:
                judges = {k: v for k, v in judges.items() if k not in columns} | {name: columns}
    return judges


def _is_whole(totals: pd.Series) -> pd.Series:
    """Whether probabilities add up to 1, or to 100%."""
    return ((totals - 1).abs() <= SUM_TOLERANCE) | ((totals / 100 - 1).abs() <= SUM_TOLERANCE)


def _meanings(dataset: Dataset, given: Mapping[str, str]) -> dict[str, str]:
    """The label that each spelling stands for. A scale that was cut in two keeps its old labels."""
    labels, rows = dataset.scale.labels, dataset.annotations
    meanings = {}
    if "original_label" in rows:
        meanings = dict(rows[["original_label", "label"]].dropna().drop_duplicates().to_numpy())
    meanings |= {label: label for label in labels}
    meanings |= {theirs: known_spelling(ours, labels, "label") for theirs, ours in given.items()}
    return {spelling_key(theirs): ours for theirs, ours in meanings.items()}


def _as_labels(cells: pd.Series, meanings: Mapping[str, str]) -> pd.Series:
    return _converted(cells, lambda cell: meanings.get(spelling_key(cell))).astype("str")


def _as_numbers(cells: pd.Series) -> pd.Series:
    return _converted(cells, lambda cell: to_number(cell) if is_number(cell) else None).astype(
        float
    )


def _converted(cells: pd.Series, convert: Callable[[str], object]) -> pd.Series:
    return each_distinct(cells.astype("str"), convert)


def _read(
    name: str, cells: pd.DataFrame, dataset: Dataset, meanings: Mapping[str, str], scores: bool
) -> Judge:
    scale, cells = dataset.scale, _once_each(cells.dropna(how="all"), name)
    written = cells.bfill(axis=1).iloc[:, 0] if cells.shape[1] > 1 else cells.iloc[:, 0]
    if cells.shape[1] > 1:
        chances = cells.apply(_as_numbers).set_axis(list(scale.labels), axis=1).dropna()
        chances = chances[_is_whole(chances.sum(axis=1)) & (chances >= 0).all(axis=1)]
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
    labels = _as_labels(cells, meanings)
    numbers = _as_numbers(cells[labels.notna() | ~cells.isin(missing_codes(cells))]).dropna()
    if scale.kind != "nominal" and len(numbers) and (scores or _are_scores(numbers, labels, scale)):
        return Judge(name, "scores", scale, numbers.to_frame(SCORE))
    return _giving(name, labels.dropna(), scale)


def _are_scores(numbers: pd.Series, labels: pd.Series, scale: Scale) -> bool:
    """Whether too many aren't labels to be slips or error codes; or they fit another range."""
    strays = numbers[labels[numbers.index].isna()]
    share, distinct = len(strays) / (len(strays) + labels.count()), strays.nunique()
    if share > 0.5 or distinct > MOST_DISTINCT_STRAYS or (share > MOST_STRAYS and distinct > 2):
        return True
    narrow = 0 < np.ptp(numbers) <= NARROWEST * np.ptp(scale.numbers)
    return bool(scale.is_long and scale.is_numeric and narrow)


def _giving(name: str, labels: pd.Series, scale: Scale) -> Judge:
    """A judge that answers with these labels."""
    chosen = np.eye(len(scale), dtype=np.float32)[pd.Index(scale.labels).get_indexer(labels)]
    return Judge(name, "labels", scale, pd.DataFrame(chosen, labels.index, list(scale.labels)))


def _from_annotator(name: str, dataset: Dataset) -> Judge:
    if dataset.anonymous:
        raise unknown("column", name, _item_columns(dataset), where="the dataset's items")
    labels, abstained = (
        rows[rows["annotator"] == name].set_index("item")["label"]
        for rows in (dataset.annotations, dataset.abstentions)
    )
    judge = _giving(name, labels, dataset.scale)
    return replace(judge, annotator=name, refusals=abstained.to_dict())


def _once_each(cells: pd.DataFrame, name: str) -> pd.DataFrame:
    """A row may be repeated, but two different answers for one item are never settled for it."""
    if cells.index.has_duplicates:
        cells = cells[~pd.MultiIndex.from_arrays([cells.index, *cells.T.to_numpy()]).duplicated()]
    if cells.index.has_duplicates:
        twice = cells.index[cells.index.duplicated()].unique()
        raise DissensusError(
            f'"{name}" has different answers for the same item ({quoted(twice, most=3)}). Give '
            "each prompt or attempt a column of its own."
        )
    return cells.sort_index()
