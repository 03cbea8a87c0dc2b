"""Guessing which column of a long table has which role, from its name and its values."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.data.wording import quoted
from dissensus.importing.guesses import chance, contents
from dissensus.importing.guesses.answers import find_separator
from dissensus.importing.log import ImportLog
from dissensus.importing.names import (
    SOURCE,
    STATUS_NAMES,
    TIMING_WORD,
    find_column,
    find_columns,
    is_vague,
    named,
    named_as,
    words,
)
from dissensus.importing.recipe import NO_COLUMN, ROLES, Recipe
from dissensus.importing.values import all_numbers

MOST_ROWS_TO_GUESS_FROM = 200_000
LONGEST_NAME = 60


def guess_columns(
    frame: pd.DataFrame,
    recipe: Recipe,
    where: str,
    log: ImportLog,
    *,
    answers: Sequence[str] | None = None,
    ignore: Iterable[str] = (),
) -> Recipe:
    """The recipe with its columns checked and the rest guessed; None where no guess is safe.

    Args:
        answers: the columns among which the labels are, if that is known.
        ignore: columns that get a role only if the recipe gives them one.
    """
    guess = _Guess(frame, set(ignore), log)
    for role in ROLES:
        if (wanted := getattr(recipe, role)) is not None:
            find: Any = find_column if isinstance(wanted, str) else find_columns
            guess.chosen[role] = find(frame.columns, wanted, where) if wanted else wanted
    complete = frame.notna().mean() >= contents.NEARLY_ALL
    guess.annotator()
    guess.item_by_name([name for name in frame if complete[name]])
    guess.label_by_name(answers)
    guess.text()
    if recipe.item is None and recipe.text is None:
        guess.texts_under_one_id()
    guess.item_by_content()
    guess.context_and_split()
    guess.labels_by_shape(answers)
    if recipe.label is None:
        guess.mention_other_labels(answers)
    return replace(recipe, **guess.chosen)


def to_guess_from(frame: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Part of a large table: whole items where possible, so that row order doesn't matter."""
    if len(frame) <= MOST_ROWS_TO_GUESS_FROM:
        return frame
    keys = [*named(frame, recipe.item or ()), *named_as("item", frame), *named_as("text", frame)]
    if key := next((name for name in keys if contents.has_repeats(frame[name])), None):
        frame = frame.iloc[pd.util.hash_pandas_object(frame[key], index=False).argsort()]
    return frame.head(MOST_ROWS_TO_GUESS_FROM)


class _Guess:
    """Each step assigns one role, if the user hasn't, from the columns that are still free."""

    def __init__(self, frame: pd.DataFrame, ignore: set[str], log: ImportLog) -> None:
        self.frame, self.ignore, self.log = frame, ignore, log
        self.chosen: dict[str, Any] = {}

    def annotator(self) -> None:
        by_name = named_as("annotator", self._free())
        self._assign("annotator", [name for name in by_name if not self._holds_posts(name)][:1])

    def _holds_posts(self, name: str) -> bool:
        """Whether a column holds sentences that can't be people's full names."""
        cells = self.frame[name]
        if not contents.prose_columns(self.frame, [name]):
            return False
        too_long = contents.sample(cells).str.len().mean() > LONGEST_NAME
        return is_vague(name) or too_long or not contents.has_repeats(cells)

    def item_by_name(self, complete: list[str]) -> None:
        by_name = named_as("item", [name for name in self._free() if name in complete])
        aggregated = self.chosen.get("annotator") == NO_COLUMN
        self._assign("item", [c for c in by_name if aggregated or self._could_be_item(c)][:1])

    def label_by_name(self, answers: Sequence[str] | None) -> None:
        if answers is None or len(answers) == 1:
            free = self._free()
            replies = [c for c in named(free, ["response"]) if self._few_short_values(c)]
            found = self._filled(answers or named_as("label", free) or replies)
            # A label that never varies on an item may be the gold one, beside the annotators'.
            found.sort(key=lambda c: self._item_constancy(c) == 1)
            if found and not self._is_gold(found[0], answers):
                self._assign("label", found[:1])

    def _is_gold(self, name: str, answers: Sequence[str] | None) -> bool:
        """Whether a column never varies on an item, while annotators' answers are in another."""
        if self._item_constancy(name) != 1:
            return False
        return any(
            is_vague(name) or (self._agreement(c).is_clear and self._shares_labels(c, [name]))
            for c in self._disputed(answers)
        )

    def text(self) -> None:
        if "text" in self.chosen:
            return
        free = [*self._free(), *self.chosen.get("item", ())]
        by_name = [c for c in named_as("text", free) if self._describes_item(c)]
        prose = [c for c in contents.prose_columns(self.frame, free) if self._describes_item(c)]
        # Everyone sees the post, while only some explain their answer.
        if whole := [c for c in prose if self.frame[c].notna().mean() >= contents.NEARLY_ALL]:
            by_name = [c for c in by_name if not self._is_partly_filled(c)]
            prose = whole + [c for c in prose if c not in whole and not self._is_partly_filled(c)]
        prose.sort(key=lambda name: bool(named_as("context", [name])))
        self.chosen["text"] = next(iter(by_name or prose), NO_COLUMN)
        if not by_name and len(prose) > 1:
            self.log.warn(
                f'Several columns read like posts: {quoted(prose)}. "{prose[0]}" is taken '
                "as the text; name another if that is wrong."
            )

    def texts_under_one_id(self) -> None:
        """Add the text to the item's id, if ids restart or a spreadsheet has rounded them."""
        if "item" not in self.chosen or self.chosen["text"] or self.frame[SOURCE].nunique() > 1:
            return
        if texts := contents.prose_columns(self.frame, named_as("text", self._free())):
            name, cells = texts[0], self.frame[texts[0]]
            if cells.notna().all() and cells.nunique() < 0.7 * len(cells):
                self.log.warn(
                    f"{quoted(self.chosen['item'])} gives one id to different texts, so an item "
                    "is its id and text together."
                )
                self.chosen |= {"item": (*self.chosen["item"], name), "text": name}

    def item_by_content(self) -> None:
        """Without an id, an item is its text, with whatever else tells equal texts apart."""
        if "item" in self.chosen:
            return
        if not self.chosen["text"]:
            first = self._free()[:1] if "label" in self.chosen else []
            ids = sorted(named_as("item", self._free()), key=self._could_be_item, reverse=True)
            self._assign("item", ids[:1] or list(filter(self._could_be_item, first)))
            return
        free = self._free()
        ids = [c for c in free if words(c).endswith(" id") and not self._describes_annotator(c)]
        others = [
            *ids,
            *contents.prose_columns(self.frame, free, share=0.15),
            *named_as("context", free),
        ]
        recurring = [
            name
            for name, cells in self.frame.items()
            if name in others
            and cells.nunique() < 0.7 * cells.count()
            and cells.count() > len(cells) / 2
        ]
        self.chosen["item"] = (*recurring, self.chosen["text"])

    def context_and_split(self) -> None:
        for role in ("context", "split"):
            free = [*self._free(), *self.chosen.get("item", ())]
            by_name = [c for c in named_as(role, free) if c != self.chosen["text"]]
            self.chosen.setdefault(role, next(filter(self._describes_item, by_name), NO_COLUMN))

    def labels_by_shape(self, answers: Sequence[str] | None) -> None:
        if "label" in self.chosen or "item" not in self.chosen or "annotator" not in self.chosen:
            return
        free = self._filled(c for c in self._free() if answers is None or c in answers)
        few = [c for c in free if self._few_values(c) and c not in named_as("condition", free)]
        few = [c for c in few if not (self._varies(c) and self._describes_annotator(c))] or few[:1]
        if answers is None and self.chosen["annotator"]:
            found = [c for c in few if self._varies(c) and self._item_constancy(c) != 1]
        else:  # they are known to be answers, even if everyone gave the same
            found = [c for c in few if self._varies(c) or self.frame[c].notna().all()] or few
        found = self._without_metadata(found)
        by_name = named_as("label", found)
        # A question with one answer among several is more likely the main one than a tick box.
        found.sort(key=lambda c: (c not in by_name, -min(self.frame[c].nunique(), 3)))
        self._assign("label", found)
        if len(found) > 1:
            self.log.warn(
                f"{len(found)} columns could be labels, so each is a task: {quoted(found)}. "
                "Name the label columns to choose among them."
            )

    def _without_metadata(self, columns: list[str]) -> list[str]:
        """Without timings, statuses, and what has neither a task's labels nor its agreement."""
        rest = [name for name in columns if not named([name], STATUS_NAMES)]
        untimed = [name for name in rest if not TIMING_WORD.search(words(name))]
        rest = [c for c in rest if c in untimed or self._may_be_task(c, untimed)] or columns
        if len(rest) < 2:
            return rest
        found = {name: self._agreement(name) for name in rest}
        best = max(found.values(), key=lambda each: each.z)
        agreed = [name for name in rest if not found[name].is_far_below(best)]
        return [name for name in rest if name in agreed or self._shares_labels(name, agreed)]

    def _may_be_task(self, timing: str, tasks: Sequence[str]) -> bool:
        """Whether a column named like a timing holds words, or the labels of one of the tasks."""
        numeric = all_numbers(self.frame[timing].dropna().unique())
        return not numeric or self._shares_labels(timing, tasks)

    def _shares_labels(self, name: str, others: Sequence[str]) -> bool:
        own = set(self.frame[name].dropna().unique())
        return any(own <= set(self.frame[other].dropna().unique()) for other in others)

    def _agreement(self, name: str) -> chance.AgreementTest:
        return chance.agreement(self.frame[name], self._item_key())

    def _item_key(self) -> pd.Series:
        return contents.key_of(self.frame, self.chosen["item"])

    def _is_partly_filled(self, name: str) -> bool:
        """Whether many rows lack what other rows of their item have."""
        filled = self.frame[name].notna()
        if "item" in self.chosen:
            filled = filled[filled.groupby(self._item_key()).transform("any")]
        return filled.mean() < 0.7

    def mention_other_labels(self, answers: Sequence[str] | None) -> None:
        if "label" in self.chosen and (others := self._disputed(answers)):
            self.log.warn(
                f"The label is read from {quoted(self.chosen['label'])}, though annotators also "
                f"differ on {quoted(others)}. Name the label columns to choose among them."
            )

    def _disputed(self, answers: Sequence[str] | None) -> list[str]:
        """The free columns with a few values, on which an item's annotators differ."""
        if not self.chosen.get("annotator"):
            return []
        free = [c for c in self._free() if answers is None or c in answers]
        free = [c for c in free if c not in named_as("condition", free) + named_as("trait", free)]
        few = [c for c in free if self._few_short_values(c) and contents.has_repeats(self.frame[c])]
        return [c for c in few if self._item_constancy(c) < 1 and not self._describes_annotator(c)]

    def _few_short_values(self, name: str) -> bool:
        few = self.frame[name].nunique() <= contents.MOST_GUESSED_LABELS
        return few and not contents.prose_columns(self.frame, [name])

    def _assign(self, role: str, columns: Sequence[str]) -> None:
        if columns and role not in self.chosen:
            self.chosen[role] = columns[0] if role == "annotator" else tuple(columns)

    def _free(self) -> list[str]:
        taken = {*Recipe(**self.chosen).columns_for(), *self.ignore}
        return [name for name in self.frame if name not in taken]

    def _filled(self, columns: Iterable[str]) -> list[str]:
        columns = [name for name in columns if name in self.frame]
        return [name for name in columns if self.frame[name].notna().any()] or columns[:1]

    def _could_be_item(self, name: str) -> bool:
        return contents.has_repeats(self.frame[name]) and self.frame[name].notna().any()

    def _few_values(self, name: str) -> bool:
        cells = self.frame[name]
        return cells.nunique() <= contents.MOST_GUESSED_LABELS or bool(
            find_separator(contents.sample(cells)) and cells.nunique() < len(cells) / 2
        )

    def _item_constancy(self, name: str) -> float:
        if not self.chosen.get("item"):
            return float("nan")
        return contents.constancy(self.frame[name], self._item_key())

    def _describes_annotator(self, name: str) -> bool:
        annotator = self.chosen.get("annotator", "")
        return bool(annotator) and bool(contents.annotator_columns(self.frame, annotator, [name]))

    def _describes_item(self, name: str) -> bool:
        """Whether a column is mostly constant for an item, within each file."""
        if "item" not in self.chosen:
            return True
        cells, key = self.frame[name], contents.key_of(self.frame, [*self.chosen["item"], SOURCE])
        return not contents.constancy(cells, key) < 0.5 and not self._is_remark(cells, key)

    def _is_remark(self, cells: pd.Series, key: pd.Series) -> bool:
        """Whether a column is filled only here and there, as an annotator's comments are."""
        share = cells.notna().groupby(key).mean()
        return (share > 0).mean() < 0.5 and share[share > 0].mean() < contents.NEARLY_ALL

    def _varies(self, name: str) -> bool:
        return self.frame[name].nunique() > 1
