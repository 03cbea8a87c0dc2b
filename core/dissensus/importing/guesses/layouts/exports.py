"""Steps shared by the exports that nest each person's answers inside an item."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing.guesses.answers import NOTHING_CHOSEN
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS
from dissensus.importing.guesses.layouts import base
from dissensus.importing.log import ImportLog
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import all_numbers, as_cell, structured

ANNOTATOR, LEFT_OUT = "annotator", "reason to leave out"
NOTHING = as_cell([NOTHING_CHOSEN])  # the cell of a multi-select in which no option applies


@dataclass
class Response:
    """What one person said about one item.

    Attributes:
        answers: for each question, a label or a list of labels. Anything else, such as a list of
            spans, is counted and left out.
        left_out: why the whole response doesn't count, if it doesn't.
    """

    annotator: Any
    answers: dict[str, Any] = field(default_factory=dict)
    left_out: str = ""


def unpack_responses(
    name: str,
    items: pd.DataFrame,
    responses: Sequence[list[Response]],
    log: ImportLog,
    item: str | None = None,
) -> base.LongTable:
    """A row for each response that counts, and a column for each question.

    Args:
        items: the columns to keep about each item, of which `item` is its id.
        responses: a list for each row of `items`.
    """
    taken = {*items, ANNOTATOR, LEFT_OUT}
    unread: Counter[str] = Counter()

    def as_row(response: Response) -> dict[str, Any]:
        row = {ANNOTATOR: response.annotator, LEFT_OUT: response.left_out}
        for question, answer in response.answers.items():
            if not _is_label(answer):
                unread[question] += 1
            else:
                column = f"{question} (answer)" if question in taken else question or "label"
                row[column] = [NOTHING_CHOSEN] if answer == [] else answer
        return row

    rows = base.unpack(name, items, (list(map(as_row, each)) for each in responses), log)
    for reason in filter(None, rows[LEFT_OUT].unique()):
        rows = log.drop(rows, rows[LEFT_OUT] == reason, reason)
    # A span question with no span marked is an empty list too, but is no multi-select.
    unmarked = [q for q in unread if q in rows and rows[q].isin(["", NOTHING]).all()]
    rows = rows.drop(columns=[LEFT_OUT, *unmarked])
    if unread:
        log.warn(
            f"Left out {count(unread.total(), 'answer')} under {quoted(unread)}: rankings, and "
            "marks on a part of an item, aren't labels of the whole item."
        )
    questions = [c for c in rows if c not in taken and c != f"{ANNOTATOR} (row)"]
    if not questions and len(rows):
        raise DissensusError(f"{name} holds no choices or ratings of whole items.")
    return base.LongTable(rows, {"annotator": ANNOTATOR, "item": item}, questions)


def _is_label(answer: Any) -> bool:
    parts = answer if isinstance(answer, list) else [answer]
    return not any(isinstance(part, dict | list) for part in parts)


def fill_unticked(responses: Iterable[Response], questions: Iterable[str], log: ImportLog) -> None:
    """Give an empty answer to the multi-selects that a tool omits when no box is ticked."""
    answered = [response for response in responses if response.answers and not response.left_out]
    for question in questions:
        if unticked := [response for response in answered if question not in response.answers]:
            log.warn(
                f'Where someone answered other questions but ticked nothing under "{question}", '
                "that is read as no to each of its options."
            )
        for response in unticked:
            response.answers[question] = []


def questions_as_tasks(long: base.LongTable, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Make each question a task, unless people typed their answers to it."""
    if recipe.label is not None or not long.answers:
        return long
    asked = [name for name in long.answers if name in long.frame]
    asked = [name for name in asked if long.frame[name].notna().any()] or asked
    tasks = [name for name in asked if not _is_typed(long.frame[name])] or asked
    if typed := [name for name in asked if name not in tasks]:
        log.warn(
            f"The answers under {quoted(typed)} look like typed remarks, so they aren't read as "
            "labels. Name the label columns if that is wrong."
        )
    return replace(long, roles=long.roles | {"label": tasks})


def _is_typed(cells: pd.Series) -> bool:
    """Whether most answers were given only once, and those are long, many or seldom filled in."""
    times = cells.value_counts()
    once = times.index[times == 1]
    if 2 * len(once) <= len(times) or all_numbers(once) or once.str.startswith('["').all():
        return False
    wordy = once.str.split().str.len().to_numpy().mean() >= 3
    return bool(wordy or len(once) > MOST_GUESSED_LABELS or cells.notna().mean() < 0.2)


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a list; none if it is something else."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def inside(value: Any, *keys: str) -> Any:
    """What nested objects hold under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def flattened(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The values in nested objects, under dotted names."""
    if isinstance(value, dict):
        for key, nested in value.items():
            yield from flattened(nested, f"{name}.{key}" if name else key)
    elif value is not None:
        yield name, value


def spread(frame: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The table with dotted columns in place of these columns of objects.

    The JSON reader spreads most objects, but not all, and CSV and Parquet files keep them whole.
    """
    for name in names:
        if name in frame and frame[name].str.match(r"\s*(\{|$)").all():
            rows = [
                {key: as_cell(value) for key, value in flattened(structured(cell), name)}
                for cell in frame[name]
            ]
            fields = pd.DataFrame(rows, frame.index, dtype="str").fillna("")
            frame = frame.drop(columns=name).assign(**fields)
    return frame


def first_id(frame: pd.DataFrame, *names: str) -> str | None:
    """The first of these columns that every row fills."""
    return next((name for name in names if name in frame and (frame[name] != "").all()), None)


def with_text(items: pd.DataFrame, column: str) -> pd.DataFrame:
    """The table with this column called `text`, unless it holds only links to files."""
    if column not in items or "text" in items or items[column].str.fullmatch(r"\w+://\S+").all():
        return items
    return items.rename(columns={column: "text"})
