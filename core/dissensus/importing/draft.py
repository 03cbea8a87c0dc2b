"""The first half of an import: the files as one long table, with its columns guessed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing import joining, side_files
from dissensus.importing.choices import lists_as_choices
from dissensus.importing.columns import columns_of, guess_columns
from dissensus.importing.layouts.base import Long
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import find_column, find_columns, named_as
from dissensus.importing.one_hot import fold_families
from dissensus.importing.privacy import looks_private
from dissensus.importing.profiles import propose_traits
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table
from dissensus.importing.values import missing_codes
from dissensus.wording import listing, quoted


@dataclass(frozen=True)
class Draft:
    """What a preview shows. Columns that can't be guessed are still None in the recipe.

    Attributes:
        headings: the columns of the first annotation file, as it was.
        long: as the layout gave it, but tidied, and NaN where a cell is a code for "missing".
        profiles: the annotator file's rows, indexed by annotator.
        missing: for each column, the codes that were read as missing.
        unused: columns that are stored only if the recipe names them.
    """

    name: str
    headings: list[str]
    long: Long
    profiles: pd.DataFrame
    recipe: Recipe
    missing: dict[str, list[str]]
    unused: frozenset[str]
    ledger: Ledger

    @property
    def frame(self) -> pd.DataFrame:
        """A row an annotation."""
        return self.long.frame

    @property
    def trait_options(self) -> list[str]:
        """The columns that could be chosen as traits."""
        taken = columns_of(self.recipe)
        return list(dict.fromkeys([*self.profiles, *(c for c in self.frame if c not in taken)]))


def draft_import(
    tables: Sequence[Table],
    recipe: Recipe,
    annotators: Sequence[Table] = (),
    items: Sequence[Table] = (),
) -> Draft:
    """Reshape and join the tables, and fill in the recipe.

    A table among `tables` that holds no annotations is taken for an annotator or an item file.
    """
    if not tables:
        raise DissensusError("There is no file to import.")
    ledger = Ledger()
    layout, main, others = joining.sort_tables(tables, recipe)
    name = listing([table.name for table in main], most=3)
    long = joining.join(layout, main, recipe, ledger)
    frame, families = fold_families(long.frame.apply(lists_as_choices))
    if long.answers is not None:
        folded = [family for family, members in families.items() if members[0] in long.answers]
        long = replace(
            long, answers=[*folded, *(a for a in long.answers if a not in _members(families))]
        )
    if recipe.split == joining.FILE_SPLIT and joining.FILE_SPLIT not in frame:
        ledger.warn("The mapping takes the split from the files' names, and these name none.")
        recipe = replace(recipe, split=None)
    unused = {*_members(families), joining.SOURCE, joining.FILE_SPLIT}

    def guess(frame: pd.DataFrame, given: Recipe, ledger: Ledger) -> Recipe:
        known = {role: value for role, value in long.roles.items() if getattr(given, role) is None}
        hinted = replace(given, layout=layout, **known)
        cleaned = _without_codes(frame, hinted)[0]
        ignore = unused | {c for c in frame if looks_private(frame[c])} - set(
            named_as("annotator", frame)
        )
        guessed = guess_columns(cleaned, hinted, name, ledger, answers=long.answers, ignore=ignore)
        return joining.across_files(cleaned, guessed, given, ledger)

    profiles = pd.DataFrame()
    if annotators or items or others:  # their ids are needed first; their columns may get roles
        keys = guess(frame, replace(recipe, text=None, context=None, split=None), Ledger())
        frame, profiles = side_files.attach(frame, keys, annotators, items, others, ledger)
    guessed = guess(frame, recipe, ledger)
    for column in recipe.missing:
        find_column([*frame, *profiles], column, name)
    frame, missing = _without_codes(frame, guessed)
    profiles, missing_traits = _without_codes(profiles, Recipe(missing=recipe.missing))
    profiles, trait_families = fold_families(profiles)
    private = {c for table in (frame, profiles) for c in table if looks_private(table[c])}
    if left_out := sorted(private - {*columns_of(guessed), *(recipe.traits or ())}):
        ledger.warn(f"Left out what looks like e-mail or IP addresses: {quoted(left_out)}.")
    unused |= private | _members(trait_families)
    draft = Draft(
        name,
        list(main[0].frame),
        replace(long, frame=frame),
        profiles,
        guessed,
        missing | missing_traits,
        frozenset(unused),
        ledger,
    )
    return replace(draft, recipe=replace(guessed, traits=_traits(draft)))


def _members(families: dict[str, list[str]]) -> set[str]:
    return {column for members in families.values() for column in members}


def _without_codes(
    frame: pd.DataFrame, recipe: Recipe
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    ids = {
        *columns_of(recipe, ["item", "annotator"]),
        *named_as("annotator", frame),
        joining.SOURCE,
    }
    texts: Collection[str] = columns_of(recipe, ["text", "context"])
    chosen = {name.casefold(): list(codes) for name, codes in recipe.missing.items()}
    frame, missing = frame.copy(), {}
    for name, cells in frame.items():
        if name.casefold() in chosen:
            missing[name] = chosen[name.casefold()]
        elif name not in texts and (codes := missing_codes(cells, is_id=name in ids)):
            missing[name] = codes
        if name in missing:
            frame[name] = cells.mask(cells.isin(missing[name]))
    return frame, missing


def _traits(draft: Draft) -> Sequence[str] | None:
    recipe = draft.recipe
    if recipe.traits is not None:
        return find_columns(draft.trait_options, recipe.traits, draft.name)
    unwanted = draft.unused - {joining.SOURCE}
    options = [name for name in draft.trait_options if name not in unwanted]
    return propose_traits(draft.frame, draft.profiles, recipe, options)
