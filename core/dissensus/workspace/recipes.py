"""The recipe that is kept with a dataset, and reading a later file with it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dissensus.data import KEYS, Dataset, DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.build.datasets import Imported
from dissensus.importing.names import bare, named
from dissensus.importing.posts import POST_ROLES
from dissensus.importing.recipe import ROLES, Question, Recipe, overlaid
from dissensus.workspace.appending.sheets import may_be_sheet, sheet_recipe

# What the answers mean, which holds for any file, however it is laid out.
MEANING = (
    "missing", "keep", "rename", "abstain", "label_bins", "order", "ordinal", "positive",
    "categorical", "bins", "merge_below", "round_order",
)  # fmt: skip

Read = Callable[[Recipe], Imported]


def to_stored(recipe: Recipe) -> dict[str, Any]:
    """A recipe for `dataset.json`, without the files' encoding or whatever undoes pseudonyms."""
    if recipe.pseudonym_key:  # columns and sheets are often named after annotators
        recipe = replace(recipe, pseudonym_key=None, columns=None, sheet=None)
    return json.loads(replace(recipe, encoding=None).to_json())


def from_stored(stored: dict[str, Any] | None) -> Recipe | None:
    """The inverse of `to_stored`."""
    return None if stored is None else Recipe.from_json(json.dumps(stored))


def headings_of(stored: dict[str, Any] | None) -> dict[str, str]:
    """What a run needs of a stored recipe to read new posts."""
    stored = stored or {}
    roles = () if stored.get("layout") == "survey" else POST_ROLES  # no column holds its texts
    return {name: stored[name] for name in roles if stored.get(name)}


class Attempt(NamedTuple):
    """A recipe, and what it read or the error that stopped it."""

    recipe: Recipe
    outcome: Imported | DissensusError

    @property
    def fits(self) -> bool:
        """Whether it finds the files' labels, though it may ask about some, such as a code 999."""
        if isinstance(self.outcome, Question):
            return self.outcome.field not in (*KEYS, "layout", "columns")
        return isinstance(self.outcome, Imported)


def fit_recipe(
    stored: dict[str, Any] | None,
    tasks: Sequence[Dataset],
    given: Recipe,
    read: Read,
    *,
    already_read: bool = False,
) -> Attempt:
    """Read files that are to join a dataset, with as much of its recipe as fits them.

    Args:
        stored: the dataset's recipe. If it names no `traits`, any new ones are guessed too.
        tasks: the dataset.
        given: the user's choices, which come first and must all fit.
        already_read: whether the files are tables by now, so that the dataset's sheet, separator
            and header can't apply.
    """
    kept = from_stored(stored) or Recipe()
    usual = _completed(kept, tasks)
    if already_read:
        usual = replace(usual, sheet=None, separator=None, header=None)
    attempt = _fitted(usual, given, read)
    if may_be_sheet(attempt.outcome, tasks):
        how = overlaid(Recipe(), given, ["encoding", "separator", "sheet", "pseudonym_key"])
        if sheet := sheet_recipe(tasks, usual, lambda recipe: read(overlaid(recipe, how))):
            return _fitted(sheet, overlaid(how, given, ["rename", "abstain", "missing"]), read)
    if not attempt.fits:
        afresh = _fitted(overlaid(Recipe(), usual, [*MEANING, "traits"]), given, read)
        attempt = afresh if afresh.fits else attempt
    if isinstance(attempt.outcome, Imported) and given.traits is None and kept.traits is None:
        return _with_new_traits(attempt, read)
    return attempt


def changed_columns(stored: Recipe | None, used: Recipe) -> list[str]:
    """A warning for each role that later files had under other headings than the first."""
    if stored is None:
        return []
    warnings = []
    for role in ROLES:
        before, now = stored.columns_for([role]), used.columns_for([role])
        if before and now and not named(now, map(bare, before)):
            warnings.append(
                f"The {role} is read from {quoted(now)}, where the dataset had {quoted(before)}."
            )
    return warnings


def _completed(recipe: Recipe, tasks: Sequence[Dataset]) -> Recipe:
    """With what the dataset itself shows: its traits, its abstentions and an order of labels."""
    first = tasks[0]
    abstain = [label for task in tasks for label in task.abstentions["label"].unique()]
    recipe = replace(recipe, traits=first.traits, abstain=recipe.abstain or sorted(set(abstain)))
    as_written = not any("original_label" in table for table in (first.annotations, first.items))
    shared = first.scale.kind != "nominal" and all(task.scale == first.scale for task in tasks)
    if recipe.layout is None and shared and as_written:
        return replace(recipe, order=recipe.order or first.scale.labels)
    return recipe


def _attempt(recipe: Recipe, read: Read) -> Attempt:
    try:
        return Attempt(recipe, read(recipe))
    except DissensusError as error:
        return Attempt(recipe, error)


def _fitted(usual: Recipe, given: Recipe, read: Read) -> Attempt:
    """Read, leaving out of the usual recipe each name that the files turn out to lack."""
    while True:
        # Small groups are merged later, when it is known how large they are in the whole dataset.
        attempt = _attempt(replace(overlaid(usual, given), merge_below=0), read)
        absent = attempt.outcome.absent if isinstance(attempt.outcome, DissensusError) else None
        if not absent or (smaller := _without(usual, *absent)) == usual:
            return attempt
        usual = smaller


def _with_new_traits(attempt: Attempt, read: Read) -> Attempt:
    """With any traits that are guessed in the files, beside the dataset's."""
    recipe, traits = attempt.recipe, attempt.recipe.traits or ()
    guess = _attempt(replace(recipe, traits=None, bins={}, categorical=()), read)
    if not isinstance(guess.outcome, Imported):
        return guess
    new = [name for name in guess.outcome.recipe.traits or () if not named(traits, [bare(name)])]
    return _attempt(replace(recipe, traits=[*traits, *new]), read) if new else attempt


def _without(recipe: Recipe, absent: str, present: list[str]) -> Recipe:
    changes: dict[str, Any] = {}
    for role in ROLES:
        if absent in (columns := recipe.columns_for([role])):
            others = [name for name in columns if name != absent] if role == "label" else []
            changes[role] = others or None
            if role in KEYS and not others:
                changes["layout"] = None
    for name in ("sheet", "columns", "positive"):
        if absent in (values := getattr(recipe, name) or ()):
            changes[name] = [value for value in values if value != absent] or None
    gone = {absent}
    if absent in (traits := recipe.traits or ()):  # all at once, as when their file isn't given
        gone |= {name for name in traits if not named(present, [bare(name)])}
        changes["traits"] = [name for name in traits if name not in gone]
    changes["categorical"] = [name for name in recipe.categorical if name not in gone]
    for name in ("missing", "keep", "bins"):
        changes[name] = {key: v for key, v in getattr(recipe, name).items() if key not in gone}
    return replace(recipe, **changes)
