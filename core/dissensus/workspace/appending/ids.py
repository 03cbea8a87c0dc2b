"""Which items and annotators of a later import are already in the dataset, and which are gone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count as counting

import pandas as pd

from dissensus.data import KEYS, PAIR, Dataset, DissensusError
from dissensus.data.tasks import annotators_of, items_of
from dissensus.data.wording import count, listing, quoted


class Unclear(DissensusError):
    """The data can't settle how a file joins a dataset. `flags` answer the `question`."""

    question: str
    flags: str

    def __init__(self) -> None:
        super().__init__(f"{self.question} Answer with {self.flags}.")


class SameItemsUnclear(Unclear):
    """Nothing shows whether the items with the same numbers are the same items."""

    question = (
        "The dataset and the file both number their items from the start, and there are no texts "
        "to compare. Does the same number mean the same item?"
    )
    flags = "--same-items or --new-items"


@dataclass(frozen=True)
class Losses:
    """What a version lacks of the one before: how many items and annotators, and a sentence."""

    items: int = 0
    annotators: int = 0
    sentence: str | None = None


def find_losses(old: Sequence[Dataset], new: Sequence[Dataset], version: int) -> Losses:
    """What the new tasks lack, if they are saved as this version.

    An item is lost if its id is gone or has another text, unless its text is under a new id.
    """
    was, now = _contents(items_of(old)), _contents(items_of(new))
    texts = pd.concat([was["text"], now["text"]], axis=1, join="inner", keys=["was", "now"])
    same = texts.index[texts.isna().any(axis=1) | (texts["was"] == texts["now"])]
    items = len(was) - len(same) - len(_with_same_text(was.drop(same), now.drop(same)))
    people = annotators_of(old).index
    annotators = len(people.difference(annotators_of(new).index))
    parts = []
    if items:
        parts.append(f"{items:,} of the {count(len(was), 'item')}")
    if annotators:
        parts.append(f"{annotators:,} of the {count(len(people), 'annotator')}")
    if tasks := [task.task for task in old if task.task not in {each.task for each in new}]:
        parts.append(f"the labels for {quoted(tasks)}")
    if not parts:
        return Losses()
    sentence = f"Version {version} lacks {listing(parts)} that version {version - 1} has."
    return Losses(items, annotators, sentence)


def match_items(
    old: pd.DataFrame,
    new: pd.DataFrame,
    notes: list[str],
    *,
    same_items: bool | None,
    row_numbers: bool,
    repeats: bool,
) -> pd.Series:
    """For each new item, its id in the dataset. Different items never share one.

    Args:
        old, new: the tables of items.
        same_items: the user's answer to whether an id that both have is one item.
        row_numbers: whether the importer made the ids up, by counting rows.
        repeats: whether the file mostly repeats the labels that the dataset has under these ids.
    """
    ids, shared = new.index.to_series(), new.index.intersection(old.index)
    was, now = _contents(old), _contents(new)
    comparable = was.loc[shared].notna() & now.loc[shared].notna()
    differ = shared[(comparable & (was.loc[shared] != now.loc[shared])).any(axis=1)]
    has_texts = comparable["text"].any()
    if same_items is None and len(shared) and not has_texts and not repeats:
        if row_numbers:
            same_items = False
        elif _counts_up(old.index) and _counts_up(new.index):
            raise SameItemsUnclear
    if same_items:
        if len(differ):
            notes.append(f"The file has another text for {_some(differ)}; the dataset's is kept.")
        return ids
    apart = shared if same_items is False else differ
    # Where most ids mean something else now, none of them says which item it is.
    unsure = new.index if len(differ) > len(shared) / 2 else differ
    by_text = _with_same_text(was, now.loc[unsure if same_items is None else []])
    settled = shared.difference(apart)
    by_text = by_text[~by_text.isin(settled) & ~by_text.index.isin(settled)]
    ids.loc[by_text.index] = by_text
    if len(by_text):
        notes.append(f"Matched {_some(by_text.index)} by text to those with other ids.")
    if len(apart := apart.difference(by_text.index)):
        ids.loc[apart] = fresh_ids(apart, old.index.union(new.index))
        why = "only row numbers" if row_numbers and not has_texts else "taken by other items"
        notes.append(
            f"The ids of {count(len(apart), 'item')} are {why}, so they are added as new items: "
            f'"{apart[0]}" becomes "{ids[apart[0]]}".'
        )
    added = ids.index[~ids.isin(old.index)]
    if same_items is None and len(again := _with_same_text(was, now.loc[added])):
        notes.append(
            f"The dataset has the text of {_some(again.index)} under another id. "
            "They are kept as separate items."
        )
    return ids


def fresh_ids(ids: pd.Index, taken: pd.Index) -> pd.Index:
    """`7 (2)` for `7`, with the first number that makes all of them free."""
    candidates = (ids + f" ({number})" for number in counting(2))
    return next(each for each in candidates if not each.isin(taken).any())


def with_new_ids(ids: pd.Series, new_ids: Mapping[str, str]) -> pd.Series:
    """A column of ids, in which those that have a new one are replaced."""
    return ids.map(new_ids).astype("str").fillna(ids)


def repeats_labels(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether the pairs that both tables have agree far beyond chance, as in a growing export."""
    both = old[KEYS].merge(new[KEYS], on=PAIR)
    if both.empty:
        return False
    shares = [both[side].value_counts(normalize=True) for side in ("label_x", "label_y")]
    chance, agree = (shares[0] * shares[1]).sum(), (both["label_x"] == both["label_y"]).mean()
    return bool(chance < 1 and agree >= 0.8 + 0.2 * chance)


def _contents(items: pd.DataFrame) -> pd.DataFrame:
    """Each item's text and context, whatever their case and spacing."""
    contents = items.reindex(columns=["text", "context"]).astype("str")
    return contents.apply(lambda cells: cells.str.casefold().str.replace(r"\s+", " ", regex=True))


def _with_same_text(old: pd.DataFrame, new: pd.DataFrame) -> pd.Series:
    """The old id of each new item whose content is there. No old item is matched twice."""
    keys = ["text", "context"] if old["context"].count() and new["context"].count() else ["text"]

    def numbered(items: pd.DataFrame) -> pd.DataFrame:
        items = items.dropna(subset="text")[keys].fillna("")
        return items.assign(copy=items.groupby(keys).cumcount()).rename_axis("item").reset_index()

    pairs = numbered(new).merge(numbered(old), on=[*keys, "copy"])
    return pairs.set_index("item_x")["item_y"]


def _counts_up(ids: pd.Index) -> bool:
    """Whether ids look like a count from 0 or 1, in which a few may be missing."""
    numbers = pd.to_numeric(ids[ids.str.fullmatch(r"[0-9]{1,9}")])
    return bool(len(numbers) and numbers.min() <= 2 and numbers.max() <= 2 * len(numbers))


def _some(items: Iterable[str]) -> str:
    items = list(items)
    return f"{count(len(items), 'item')} ({quoted(items, most=3)})"
