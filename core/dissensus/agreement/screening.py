"""Checks on annotators' work that don't ask them to agree with the majority.

Someone can fail by giving one label to nearly everything, by missing the known answers of gold
items, or by answering implausibly fast. Nobody is excluded here: that is the curator's decision.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.annotators import CARELESS, read_annotators, straight_lining
from dissensus.agreement.majority import alike
from dissensus.agreement.matrix import LabelMatrix
from dissensus.data import KEYS, Dataset, DissensusError
from dissensus.data.dataset import AGGREGATES, ITEM_ROLES
from dissensus.data.errors import require_known
from dissensus.data.result import Result
from dissensus.data.view import cells_by_label
from dissensus.data.wording import quoted
from dissensus.importing.names import TIMING_WORD, find_column, words
from dissensus.importing.values import spelled_as

RULES = ("straight-lining", "gold", "speed", "careless")
GOLD_WORDS = {"gold", "golden", "honeypot", "attention", "expected", "correct"}
FILLER_WORDS = {"label", "answer", "check", "value", "standard", "input", "data", "meta", "file"}
MOST_GOLD = 0.5  # of the items; an answer for more of them is probably their majority label
FEWEST_GOLD, PASS_MARK = 3, 0.7
FEWEST_TIMED, FASTEST, MIN_SECONDS = 5, 0.25, 1.0  # labels; of the others' time; for a label
SECONDS_IN = {"ms": 0.001, "milliseconds": 0.001, "minutes": 60}
THOUSANDS = r",([0-9]{3})\b"
DAY = 86_400  # seconds; a column of longer times holds timestamps


@dataclass(frozen=True)
class Screening(Result):
    """Which annotators fail which check.

    Attributes:
        annotators: each one's `labels`, `kappa` and `reading`, as from `read_annotators`; their
            `usual_label`, its `usual_share`, and the `others_share` of it on the same items. With
            gold items, their `gold_items` and how many were `gold_right`. With times, their median
            `seconds` and the `others_seconds` on the same items.
        flags: for each annotator, whether they fail each rule that the data allows:
            "straight-lining", "gold", "speed" and "careless".
        gold, time: the columns that were used, or None.
        disputed_gold: the gold items on which most annotators gave another answer. They count
            against nobody.
        unused_gold: columns that are named like gold answers, but have one for most items.
        superseded: how many labels of earlier rounds there are, which aren't checked.
    """

    annotators: pd.DataFrame
    flags: pd.DataFrame
    gold: str | None
    time: str | None
    disputed_gold: pd.Index
    unused_gold: list[str]
    superseded: int

    def flagged(self, rules: Iterable[str] | str | None = None) -> list[str]:
        """The annotators who fail any of these rules; by default, any rule."""
        if isinstance(rules, str):
            rules = [rules]
        wanted = list(self.flags if rules is None else rules)
        require_known("rule", wanted, RULES)
        for rule in wanted:
            if rule not in self.flags:
                needs = "gold answers (--gold)" if rule == "gold" else "times (--time)"
                raise DissensusError(f'The rule "{rule}" needs a column of {needs}.')
        return list(self.flags.index[self.flags[wanted].any(axis=1)])

    def chosen(
        self, rules: Iterable[str] | None, by_hand: Collection[str] = (), lowest_kappa: int = 0
    ) -> list[str]:
        """Those `flagged` by the rules, those named, and so many with the lowest kappa."""
        lowest = self.annotators["kappa"].nsmallest(lowest_kappa).dropna().index
        require_known("annotator", by_hand, self.annotators.index)
        return sorted({*self.flagged(rules), *by_hand, *lowest})


def screen_annotators(
    dataset: Dataset,
    *,
    gold: str | None = None,
    time: str | None = None,
    pass_mark: float = PASS_MARK,
    min_seconds: float = MIN_SECONDS,
) -> Screening:
    """Flag straight-lining, failed gold items, implausible speed, and labels that follow nothing.

    Args:
        dataset: the labels of known annotators.
        gold: the column with the known answers of some items; by default one that is named so.
            "" says that there is none.
        time: the column with the time spent on each label, in the same way. It is taken to be in
            seconds, unless its name says "ms" or "minutes".
        pass_mark: the share of their gold items that someone must get right, given three or more.
        min_seconds: someone is too fast if their median time is under this, or under a quarter of
            that of others on the same items.

    Example:
        >>> screen_annotators(demo).flags.sum().to_dict()
        {'straight-lining': 0, 'careless': 4}
    """
    if not 0 <= pass_mark <= 1:
        raise DissensusError(f"The pass mark is a share from 0 to 1, not {pass_mark:g}.")
    labels, people = LabelMatrix.of(dataset), dataset.annotators.index
    table = read_annotators(dataset)[["kappa", "reading"]]
    table.insert(0, "labels", np.bincount(labels.annotator, minlength=len(people)))
    table = table.join(straight_lining(labels).set_axis(people))
    flags, disputed = {"straight-lining": table.pop("straight")}, dataset.items.index[:0]
    named = _named_like_gold(dataset)
    unused = [name for name in named if _share_answered(dataset, name) > MOST_GOLD and gold is None]
    if gold := _column_to_use(dataset, gold, [name for name in named if name not in unused]):
        scores, disputed = _gold_scores(dataset, gold)
        table = table.join(scores)
        failed = table["gold_right"] / table["gold_items"] < pass_mark
        flags["gold"] = failed & (table["gold_items"] >= FEWEST_GOLD)
    if time := _column_to_use(dataset, time, time_columns(dataset)):
        table = table.join(_speeds(dataset, time))
        fastest = (FASTEST * table["others_seconds"]).fillna(0).clip(lower=min_seconds)
        flags["speed"] = (table["seconds"] < fastest) & (table.pop("timed") >= FEWEST_TIMED)
    flags["careless"] = table["reading"] == CARELESS
    earlier = 0 if dataset.superseded is None else len(dataset.superseded)
    return Screening(table, pd.DataFrame(flags), gold, time, disputed, unused, earlier)


def _column_to_use(dataset: Dataset, given: str | None, likely: list[str]) -> str | None:
    """The column that was named; none if that name is ""; by default, the first likely one."""
    if given:
        return find_column(_extra_columns(dataset), given, "the dataset")
    return likely[0] if likely and given is None else None


def _extra_columns(dataset: Dataset) -> list[str]:
    own = {*KEYS, *AGGREGATES, *ITEM_ROLES}
    return [name for name in (*dataset.items, *dataset.annotations) if name not in own]


def gold_columns(dataset: Dataset) -> list[str]:
    """The columns that could hold known answers: most of their values are labels."""
    return [
        name
        for name in _extra_columns(dataset)
        if (_answers(dataset, name) >= 0).sum() > cells_by_label(dataset, name).count() / 2
    ]


def _named_like_gold(dataset: Dataset) -> list[str]:
    """Those named `gold`, `correct answer` or the like, unless the name is of another task."""
    allowed = GOLD_WORDS | FILLER_WORDS | set(words(dataset.task).split())
    parts = {name: set(words(name).split()) for name in _extra_columns(dataset)}
    named = [name for name in parts if parts[name] & GOLD_WORDS and parts[name] <= allowed]
    return [name for name in gold_columns(dataset) if name in named] if named else []


def _share_answered(dataset: Dataset, column: str) -> float:
    answered = dataset.codes.item[_answers(dataset, column) >= 0]
    return len(np.unique(answered)) / len(dataset.items)


def _answers(dataset: Dataset, column: str) -> np.ndarray:
    """Each annotation's known answer, as a position in the scale; -1 where there is none."""
    rows, position = dataset.annotations, {name: n for n, name in enumerate(dataset.scale.labels)}
    if "original_label" in rows:
        sides = rows[["original_label", "label"]].dropna().drop_duplicates().to_numpy()
        position |= {original: position[side] for original, side in sides}
    codes, values = pd.factorize(cells_by_label(dataset, column))
    known = [position.get(label, -1) for label in spelled_as(values, position)]
    return np.array([*known, -1])[codes]


def _gold_scores(dataset: Dataset, column: str) -> tuple[pd.DataFrame, pd.Index]:
    answers = _answers(dataset, column)
    if not (answers >= 0).any():
        labels = quoted(dataset.scale.labels)
        raise DissensusError(f'No value of "{column}" is one of the labels ({labels}).')
    right = alike(dataset.scale)[dataset.codes.label, answers]
    rows = dataset.annotations.assign(right=right)[answers >= 0]
    by_item = rows.groupby("item")["right"].agg(["size", "mean"])
    disputed = by_item.index[(by_item["size"] >= 3) & (by_item["mean"] < 0.5)]
    counted = rows[~rows["item"].isin(disputed)].groupby("annotator")["right"]
    scores = counted.agg(gold_items="size", gold_right="sum")
    return scores.reindex(dataset.annotators.index, fill_value=0), disputed


def time_columns(dataset: Dataset, *, any_name: bool = False) -> list[str]:
    """The annotations' columns that could hold durations, and are named like one."""
    return [
        name
        for name in _extra_columns(dataset)
        if name in dataset.annotations
        and name != dataset.condition
        and (any_name or TIMING_WORD.search(words(name)))
        and 0 < _seconds(dataset, name).median() < DAY
    ]


def _seconds(dataset: Dataset, column: str) -> pd.Series:
    unit = next((SECONDS_IN[word] for word in words(column).split() if word in SECONDS_IN), 1)
    cells = cells_by_label(dataset, column).str.replace(THOUSANDS, r"\1", regex=True)
    cells = cells.str.replace(",", ".")
    return pd.to_numeric(cells, errors="coerce").where(lambda time: time >= 0) * unit


def _speeds(dataset: Dataset, column: str) -> pd.DataFrame:
    """Each annotator's median time, and the median of what others typically took on their items."""
    rows = dataset.annotations.assign(seconds=_seconds(dataset, column)).dropna(subset="seconds")
    if rows.empty:
        raise DissensusError(f'"{column}" holds no numbers, so it can\'t be the time spent.')
    logs = np.log1p(rows["seconds"])  # so that one person's break doesn't make the rest look fast
    total, size = (logs.groupby(rows["item"]).transform(how) for how in ("sum", "size"))
    rows = rows.assign(others=np.expm1((total - logs) / (size - 1).where(size > 1)))
    return rows.groupby("annotator").agg(
        timed=("seconds", "size"),
        seconds=("seconds", "median"),
        others_seconds=("others", "median"),
    )
