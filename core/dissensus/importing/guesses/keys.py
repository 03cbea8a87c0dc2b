"""Finding the item and the annotator from the values, where the headings fail or mislead.

They are the two columns whose pairs of values don't repeat, and the labels of an item agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import pandas as pd

from dissensus.data.wording import quoted
from dissensus.importing.guesses import chance, contents
from dissensus.importing.guesses.chance import AgreementTest
from dissensus.importing.log import ImportLog
from dissensus.importing.names import SOURCE, mentions_annotators, named_as
from dissensus.importing.recipe import Recipe

MOST_SCORES = 101
MOST_KEYS_TO_TRY = 30
FEWEST_ROWS = 10


@dataclass(frozen=True)
class Repeats:
    """The labels that count only once, since an annotator has several for one item.

    Attributes:
        lost: how many would be left out.
        many: whether that is a large part of all labels, and some of them conflict.
        conflicting: whether they are many, and agree too little to be one person relabelling.
    """

    lost: int
    many: bool
    conflicting: bool


def repeats(labels: pd.Series, pair: pd.Series) -> Repeats:
    """The repeats among labels, given a key for each one's item and annotator."""
    lost = int(pair[labels.notna()].duplicated().sum())
    many = lost >= max(FEWEST_ROWS, labels.count() / 5) and contents.constancy(labels, pair) < 0.9
    return Repeats(lost, many, many and chance.agreement(labels, pair).size < 1 / 3)


def better_keys(
    frame: pd.DataFrame, guessed: Recipe, given: Recipe, free: Sequence[str], log: ImportLog
) -> dict[str, Any]:
    """Fields for the recipe where the values show an item or annotator that the names didn't.

    Args:
        guessed: the roles as the headings suggest them.
        given: the roles that are settled.
        free: the columns that may be given a role.
    """
    if len(frame) < FEWEST_ROWS:
        return {}
    item, annotator = guessed.item or (), guessed.annotator
    item_is_known = given.item or guessed.text in item or named_as("item", item)
    labels = guessed.label if item_is_known or named_as("label", guessed.label or ()) else None
    free = [name for name in free if name not in (*(given.label or labels or ()), annotator)]
    answers = given.label or labels or free
    found: dict[str, Any] = {}
    if annotator is None and item_is_known:
        free = [name for name in free if name not in item]
        found["annotator"] = find_annotator(frame, contents.key_of(frame, item), free, answers)
    elif annotator is None:
        found = _item_and_annotator(frame, [*free, SOURCE], answers)
    elif annotator and not item_is_known:
        found["item"] = _find_item(frame, annotator, free, answers)
    elif annotator and labels and given.item is None:
        return _finer_item(frame, guessed, given, free, log)
    if found.get("annotator"):
        log.warn(
            f'"{found["annotator"]}" is taken as the annotator, because its values recur but '
            "seldom twice on one item. Name the annotator column if that is wrong."
        )
    return {role: column for role, column in found.items() if column}


def find_annotator(
    frame: pd.DataFrame, item: pd.Series, columns: Sequence[str], answers: Sequence[str]
) -> str | None:
    """The one column among these that says who labelled each item, if the evidence is clear."""
    found = [name for name in _possible_keys(frame, columns) if _is_crossed(frame[name], item)]
    found = [name for name in found if not _numbers_the_rows(frame[name], item)] or [
        name for name in found if item.groupby(item).size().nunique() == 1
    ]
    if named := list(filter(mentions_annotators, found)):
        found = named
    elif not found or not _best_agreement(frame, item, set(answers) - set(found)).is_clear:
        return None
    # Each item may also have had one man and one woman, so the finest column is the person.
    finest = max(found, key=lambda name: (frame[name].nunique(), _like_ids(frame[name])))
    follow = all(contents.constancy(frame[name], frame[finest]) == 1 for name in found)
    return finest if follow else None


def _like_ids(cells: pd.Series) -> tuple[bool, float]:
    """A sort key for columns that tell the same people apart: names, serial numbers, traits."""
    numbers = pd.to_numeric(cells.drop_duplicates(), errors="coerce")
    spread = 0 if numbers.isna().any() else numbers.max() - numbers.min()
    return not named_as("trait", [str(cells.name)]), -spread


def _find_item(
    frame: pd.DataFrame, annotator: str, columns: Sequence[str], answers: Sequence[str]
) -> tuple[str] | None:
    found = {
        name: _best_agreement(frame, frame[name], set(answers) - {name})
        for name in _possible_keys(frame, columns)
        if _is_crossed(frame[annotator], frame[name])
    }
    clear = [name for name in found if found[name].is_clear]
    return (max(clear, key=lambda name: found[name].size),) if clear else None


def _item_and_annotator(
    frame: pd.DataFrame, columns: Sequence[str], answers: Sequence[str]
) -> dict[str, Any]:
    """Both keys. The item is the one with more values, and on which labels agree far more."""
    keys = _possible_keys(frame, columns)
    found = []
    for item, other in permutations(keys, 2):
        if not _is_crossed(frame[other], frame[item]):
            continue
        rest = set(answers) - {item, other}
        own, transposed = (_best_agreement(frame, frame[key], rest) for key in (item, other))
        more = frame[item].nunique() > frame[other].nunique()
        if mentions_annotators(other) or (more and own.is_clear and transposed.size < own.size / 2):
            found.append((own.size, -keys.index(item), item))
    if not found:
        return {}
    *_, item = max(found)
    others = [name for name in keys if name != item]
    annotator = find_annotator(frame, frame[item], others, [c for c in answers if c != item])
    return {"item": (item,), "annotator": annotator} if annotator else {}


def _finer_item(
    frame: pd.DataFrame, guessed: Recipe, given: Recipe, free: Sequence[str], log: ImportLog
) -> dict[str, Any]:
    """A better item column, if the guessed one groups several items, as a post does its replies."""
    keys = guessed.columns_for(["item", "annotator"])
    item, labels = contents.key_of(frame, keys[:-1]), frame[guessed.columns_for(["label"])[0]]
    finer = [c for c in _possible_keys(frame, free) if c not in keys and _divides(frame[c], item)]
    if not finer:
        return {}
    posts = contents.prose_columns(frame, finer)
    finest = max(finer, key=lambda name: (frame[name].nunique(), name not in posts))
    if repeats(labels, contents.key_of(frame, [finest, keys[-1]])).conflicting:
        return {}
    before, after = chance.agreement(labels, item), chance.agreement(labels, frame[finest])
    gain = (after.size - before.size) / after.error
    if not (
        repeats(labels, contents.key_of(frame, keys)).conflicting
        or (posts and gain > 0)
        or (gain > chance.CLEAR and after.size < 1)
    ):
        return {}
    log.warn(
        f'Each {quoted(keys[:-1])} covers several things that were labelled, so "{finest}" is '
        "taken as the item. Name the item column if that is wrong."
    )
    found: dict[str, Any] = {"item": (finest,)}
    if posts and given.text is None and guessed.text not in posts:
        found["text"] = posts[0]
        if given.context is None and not guessed.context:
            found["context"] = guessed.text
    return found


def _possible_keys(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The filled columns that have several values, most of which recur."""
    conditions = named_as("condition", columns)
    found = [
        name
        for name in columns
        if name not in conditions
        and frame[name].notna().mean() >= contents.NEARLY_ALL
        and 1 < frame[name].nunique() <= 0.75 * len(frame)
    ]
    finest = sorted(found, key=lambda name: -frame[name].nunique())[:MOST_KEYS_TO_TRY]
    return [name for name in found if name in finest or mentions_annotators(name)]


def _is_crossed(annotator: pd.Series, item: pd.Series) -> bool:
    """Whether pairs repeat less than by chance. A heading about annotators needs less evidence."""
    level = 0.1 if mentions_annotators(str(annotator.name)) else 0.01
    filled = annotator.notna()
    return chance.chance_of_so_few_repeats(annotator[filled], item[filled]) < level


def _numbers_the_rows(cells: pd.Series, item: pd.Series) -> bool:
    """Whether a column only counts each item's rows, from 0 or 1."""
    numbers = pd.to_numeric(cells, errors="coerce")
    offsets = numbers.groupby(item).rank() - numbers
    return offsets.nunique(dropna=False) == 1 and numbers.min() in (0, 1)


def _divides(cells: pd.Series, item: pd.Series) -> bool:
    """Whether a column cuts many items into parts, each of which several people labelled."""
    return (
        cells.nunique() > 1.2 * item.nunique()
        and cells.duplicated(keep=False).mean() >= contents.NEARLY_ALL
        and contents.constancy(item, cells) >= contents.NEARLY_ALL
    )


def _best_agreement(frame: pd.DataFrame, item: pd.Series, columns: set[str]) -> AgreementTest:
    """The clearest agreement in any column that could hold labels, rather than describe items."""
    found = [
        chance.agreement(frame[name], item)
        for name in sorted(columns)
        if frame[name].nunique() <= MOST_SCORES and contents.constancy(frame[name], item) < 1
    ]
    return max(found, key=lambda each: each.z, default=AgreementTest())
