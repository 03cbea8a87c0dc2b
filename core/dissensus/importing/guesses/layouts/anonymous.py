"""Votes with no annotator ids: counted for each label, or listed in a cell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.guesses import chance, contents
from dissensus.importing.guesses.layouts import base, exports, headings
from dissensus.importing.guesses.layouts.base import Fit, LongTable
from dissensus.importing.limits import MOST_LABELS, check_rows
from dissensus.importing.log import ImportLog
from dissensus.importing.names import ROW, find_columns, named_as, words
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import NO_COLUMN, Question, Recipe
from dissensus.importing.values import all_numbers, as_cell, plain, structured, to_number

SAMPLE_ROWS = 500
MOST_COUNT_COLUMNS = 100
COUNT_WORD = re.compile(r"(?i)^(?:n|num|votes?|counts?)[ _.-]|[ _.-](?:n|votes?|counts?)$")
WHOLE_NUMBER = r"\s*(?:[0-9]{1,7}(?:\.0+)?)?\s*"


def fit_counts(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame.head(SAMPLE_ROWS)
    spread = _with_objects_spread(frame)
    columns, sure = _count_columns(spread)
    if not columns or recipe.annotator:
        return Fit.NO
    if not sure or _also_by_annotator(spread, columns, _counts(spread[columns]), recipe):
        return Fit.OFFERED
    return Fit.SHAPED if columns[0] in frame else Fit.PACKED


def reshape_counts(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, and a column for each label that holds its number of votes."""
    frame = _with_objects_spread(table.frame).reset_index(drop=True)
    columns = list(find_columns(frame.columns, recipe.columns or (), table.name))
    columns = columns or _count_columns(frame.head(SAMPLE_ROWS))[0]
    if not columns:
        raise Question(f"Which columns of {table.name} count votes?", "columns", list(frame))
    if odd := [name for name in columns if not frame[name].str.fullmatch(WHOLE_NUMBER).all()]:
        raise DissensusError(f"{quoted(odd)} of {table.name} must hold whole numbers of votes.")
    counts = _counts(frame[columns])
    check_rows(counts.sum(), table.name)
    if not counts.any():
        raise DissensusError(f"{table.name} holds no votes.")
    log.record("dropped", "nobody labelled it", (~counts.any(axis=1)).sum())
    log.unpack(counts.any(axis=1).sum(), [*columns, *table.frame.columns.difference(frame.columns)])
    rest, roles = base.with_item(frame.drop(columns=columns))
    row, label = np.divmod(np.arange(counts.size).repeat(counts.ravel()), len(columns))
    votes = pd.DataFrame({"label": np.array(_label_names(columns))[label]}, dtype="str")
    log.warn(f"{quoted(columns)} are read as numbers of votes, with no annotators.")
    roles |= {"annotator": NO_COLUMN, "label": ["label"]}
    return LongTable(base.beside(rest.iloc[row], votes), roles, columns=columns, anonymous=True)


def _with_objects_spread(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with a column for each key of cells such as `{"hate": 2, "fine": 1}`."""
    for name in frame:
        top = list(map(structured, frame[name].head(20)))
        if all(isinstance(v, dict) and all_numbers(list(map(as_cell, v.values()))) for v in top):
            objects = [v if isinstance(v, dict) else {} for v in map(structured, frame[name])]
            if len(set(chain.from_iterable(objects))) <= MOST_COUNT_COLUMNS:
                cells = [{f"{name}.{key}": as_cell(v) for key, v in o.items()} for o in objects]
                spread = pd.DataFrame(cells, frame.index, dtype="str").fillna("")
                frame = frame.drop(columns=name).assign(**spread)
    return frame


def _counts(cells: pd.DataFrame) -> np.ndarray:
    numbers = cells.apply(pd.to_numeric, errors="coerce")
    return numbers.where((numbers >= 0) & (numbers < 1e9), 0).to_numpy(dtype=int)


def _count_columns(frame: pd.DataFrame) -> tuple[list[str], bool]:
    """The columns that could count votes, and whether their headings or their sum prove it."""
    whole = [
        name
        for name, cells in frame.items()
        if cells.str.fullmatch(WHOLE_NUMBER).mean() >= contents.NEARLY_ALL
        and not headings.PERSON.search(name)
    ]
    if not 2 <= len(whole) <= MOST_COUNT_COLUMNS:
        return [], False
    numbers = pd.DataFrame(_counts(frame[whole]), columns=whole)
    for run, total in _sums(numbers):
        if _could_count_votes(frame[run]):
            percentages = (total == 100).all() and not re.search("(?i)count|vote", run[0])
            return run, not percentages
    with_zeros = [name for name in whole if (numbers[name] == 0).mean() > 0.05]
    worded = [name for name in with_zeros if COUNT_WORD.search(name)]
    for run in (worded, with_zeros):
        if len(run) > 1 and _could_count_votes(frame[run]):
            return run, all("vote" in words(name) for name in run)
    return [], False


def _sums(numbers: pd.DataFrame) -> Iterator[tuple[list[str], np.ndarray]]:
    """Neighbouring columns that add up to another or to a constant, with that sum."""
    names, values = list(numbers), numbers.to_numpy()
    if len(values) < min(max(5, len(names)), 20):  # among many columns, some add up by chance
        return
    running = np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
    for width in range(len(names), 1, -1):
        for start in range(len(names) - width + 1):
            total = running[:, start + width] - running[:, start]
            inside = values[:, start : start + width]
            if (inside == inside[0]).all(axis=0)[inside[0] > 0].any():  # a constant, not a count
                continue
            if ((2 * inside == total[:, None]).mean(axis=0) >= contents.NEARLY_ALL).any():
                continue  # one of them is the total of the others
            stated = (values == total[:, None]).mean(axis=0)
            stated[start : start + width] = 0
            usual = (total == np.median(total)).mean()
            if max(stated.max(), usual) >= contents.NEARLY_ALL:
                yield names[start : start + width], total


def _could_count_votes(cells: pd.DataFrame) -> bool:
    """Whether each row's numbers concentrate in some column, as votes do and ratings don't."""
    counts = _counts(cells)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if counts.max(initial=0) < 2 or min(counts.shape) < 2:
        return False
    answers = cells.mask(cells == "").stack()
    row = answers.index.get_level_values(0).to_series(index=answers.index)
    if answers.isna().any() and chance.agreement(answers, row).size > 0:
        return False  # annotators who each rated some items
    even = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return bool(((counts - even) ** 2 / even).sum() > (len(counts) - 1) * (counts.shape[1] - 1))


def _label_names(columns: Sequence[str]) -> list[str]:
    """The headings without what they share: `hate` and `fine` for `n_hate` and `n_fine`."""
    for shared in (r"^.*\.", COUNT_WORD):
        short = [re.sub(shared, "", name) for name in columns]
        if len(set(short)) == len(short) and all(
            a != b for a, b in zip(short, columns, strict=True)
        ):
            columns = short
    return list(columns)


def _also_by_annotator(
    frame: pd.DataFrame, columns: Sequence[str], counts: np.ndarray, recipe: Recipe
) -> bool:
    """Whether other columns hold the same votes with a column for each annotator."""
    rest = frame.drop(columns=list(columns))
    block = headings.label_block(rest, recipe) if len(rest.columns) else []
    people = [name for name in rest if headings.PERSON.search(name)]
    labels = (rest[block] != "").sum(axis=1)
    return len(people) > 1 or (labels == counts.sum(axis=1)).mean() >= contents.NEARLY_ALL


def fit_votes(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame.head(SAMPLE_ROWS)
    if recipe.annotator:
        return Fit.NO
    if not (lists := _vote_lists(frame)):
        return Fit.OFFERED
    sizes = next(iter(lists.values())).map(len).to_numpy()[:, None]
    rest = frame.drop(columns=[*lists, *named_as("text", frame)])
    named = any(_lists_people(cells, sizes[:, 0]) for _, cells in rest.items())
    if named or _also_by_annotator(frame, list(lists), sizes, recipe):
        return Fit.OFFERED
    return Fit.SHAPED


def _lists_people(cells: pd.Series, votes: np.ndarray) -> bool:
    """Whether a column lists as many different things as each row has votes."""
    return (base.split_cells(cells).map(set).map(len) == votes).mean() >= contents.NEARLY_ALL


def reshape_votes(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """Each item's votes listed in a cell; or else one in each row, or in each column named."""
    frame, roles = table.frame, {"annotator": NO_COLUMN}
    named = find_columns(frame.columns, recipe.columns or (), table.name)
    lists = {name: base.split_cells(frame[name]) for name in named}
    if named and max(cells.map(len).max() for cells in lists.values()) < 2:
        frame, item = base.with_item(frame, named)
        votes = base.melt(replace(table, frame=frame), base.one_task(named), "column", log)
        votes = votes.drop(columns="column")
        return LongTable(votes, roles | item, ["label"], columns=named, anonymous=True)
    if objects := next(filter(partial(_lists_objects, frame), named or frame), None):
        return _votes_as_objects(table, objects, log)
    if not named:
        listed = _vote_lists(frame.head(SAMPLE_ROWS))
        lists = {name: base.split_cells(frame[name]) for name in listed}
    if not lists:
        return LongTable(frame, roles, anonymous=True)
    rest, item = base.with_item(frame.drop(columns=list(lists)))
    answers = (
        [dict(zip(lists, votes, strict=True)) for votes in zip_longest(*row)]
        for row in zip(*lists.values(), strict=True)
    )
    log.warn(f"Each cell of {quoted(lists)} is read as a list of votes, with no annotators.")
    votes = base.unpack(table.name, rest, answers, log, lists)
    columns = list(lists)
    return LongTable(votes, roles | item | {"label": columns}, columns=columns, anonymous=True)


def _lists_objects(frame: pd.DataFrame, name: str) -> bool:
    values = [structured(cell) for cell in frame[name].head(20)]
    return all(isinstance(v, list) and len(v) > 1 and isinstance(v[0], dict) for v in values)


def _votes_as_objects(table: Table, column: str, log: ImportLog) -> LongTable:
    """A row for each item, whose cell lists objects with a field for each question."""
    answers = [exports.objects(structured(cell)) for cell in table.frame[column]]
    questions = list(dict.fromkeys(field for votes in answers for vote in votes for field in vote))
    rest = table.frame.drop(columns=column).assign(**{ROW: base.row_numbers(table.frame)})
    log.warn(f'Each cell of "{column}" is read as a list of votes, with no annotators.')
    votes = base.unpack(table.name, rest, answers, log, [column])
    roles = {"annotator": NO_COLUMN, "item": ROW}
    return LongTable(votes, roles, questions, columns=[column], anonymous=True)


def _vote_lists(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that list votes, each cell as a list.

    Votes repeat within a cell, as one person's choices never do, and agree with each other.
    """
    found = {}
    for name in frame.columns.difference(named_as("text", frame), sort=False):
        cells = contents.sample(frame[name])
        if (
            cells.str.contains(r"[,;|\[]").mean() < 0.5
            or cells.empty
            or all_numbers(cells.unique())
        ):
            continue
        lists = base.split_cells(frame[name]).map(lambda votes: list(map(plain, votes)))
        votes = lists.explode().dropna().astype("str")
        if votes.empty or votes.nunique() > min(MOST_LABELS, len(votes) / 2):
            continue
        repeating = lists.map(lambda own: len(set(own)) < len(own)).mean()
        if repeating < 0.2 or votes.str.match(r"[\[{]").any() or _add_up(lists):
            continue
        agreeing = chance.agreement(votes.reset_index(drop=True), pd.Series(votes.index))
        if agreeing.size > 0 or named_as("label", [name]):
            found[name] = lists
    return found


def _add_up(lists: pd.Series) -> bool:
    """Whether lists are counts or shares, with a place for each label and a constant sum."""
    if lists.map(len).nunique() > 1 or not all_numbers(lists.explode().unique()):
        return False
    sums = lists.map(lambda own: round(sum(map(to_number, own)), 1))
    return len(lists) >= 5 and sums.nunique() == 1
