"""The guessing steps in order: from the files' tables to one long table and a full recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import listing, quoted
from dissensus.importing.guesses import files
from dissensus.importing.guesses.answers import fold_families, lists_as_choices
from dissensus.importing.guesses.columns import correct_across_files, guess_columns
from dissensus.importing.guesses.contents import without_codes
from dissensus.importing.guesses.layouts.base import LongTable
from dissensus.importing.guesses.traits import private_columns, propose_traits
from dissensus.importing.log import ImportLog
from dissensus.importing.names import FILE_SPLIT, SOURCE, find_column, find_columns, named_as
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe


@dataclass(frozen=True)
class Draft:
    """The files as one long table, and a recipe in which a role is None if no guess is safe.

    Attributes:
        headings: the columns of the first annotation file, as it was.
        long: as the layout gave it, but tidied, and NaN where a cell is a code for "missing".
        unused: columns that are stored only if the recipe names them.
        profiles: the annotator file's rows, indexed by annotator.
        missing: for each column, the codes that were read as missing.
    """

    name: str
    headings: list[str]
    long: LongTable
    recipe: Recipe
    log: ImportLog
    unused: frozenset[str] = frozenset({SOURCE, FILE_SPLIT})
    profiles: pd.DataFrame = field(default_factory=pd.DataFrame)
    missing: dict[str, list[str]] = field(default_factory=dict)

    @property
    def frame(self) -> pd.DataFrame:
        """The table, with a row for each annotation."""
        return self.long.frame

    def cells(self, column: str) -> pd.Series:
        """A column of the annotator file or, failing that, of the annotations."""
        return (self.profiles if column in self.profiles else self.frame)[column]

    @property
    def trait_options(self) -> list[str]:
        """The columns that could be chosen as traits."""
        taken = self.recipe.columns_for()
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
    layout, main, others = files.sort_tables(tables, recipe)
    draft = _fold_answers(_join(layout, main, recipe))
    if annotators or items or others:
        draft = _attach(draft, annotators, items, others)
    draft = replace(draft, recipe=_guess(draft, draft.recipe, draft.log))
    draft = _mask_missing(draft)
    profiles, families = fold_families(draft.profiles)
    draft = replace(draft, profiles=profiles, unused=draft.unused | _members(families))
    draft = _leave_out_addresses(draft)
    return replace(draft, recipe=replace(draft.recipe, traits=_traits(draft)))


def _join(layout: str, tables: Sequence[Table], recipe: Recipe) -> Draft:
    log = ImportLog()
    long = files.stack_tables(layout, tables, recipe, log)
    if recipe.split == FILE_SPLIT and FILE_SPLIT not in long.frame:
        log.warn("The mapping takes the split from the files' names, and these name none.")
        recipe = replace(recipe, split=None)
    name = listing([table.name for table in tables], most=3)
    return Draft(name, list(tables[0].frame), long, replace(recipe, layout=layout), log)


def _fold_answers(draft: Draft) -> Draft:
    """One column for an answer that came as a list or as one-hot columns."""
    frame, families = fold_families(draft.frame.apply(lists_as_choices))
    members, answers = _members(families), draft.long.answers
    if answers is not None:
        folded = [family for family, columns in families.items() if columns[0] in answers]
        answers = [*folded, *(name for name in answers if name not in members)]
    long = replace(draft.long, frame=frame, answers=answers)
    return replace(draft, long=long, unused=draft.unused | members)


def _attach(
    draft: Draft, annotators: Sequence[Table], items: Sequence[Table], either: Sequence[Table]
) -> Draft:
    """Join the side files on a first guess at the ids, before the text column is guessed."""
    ids = _guess(draft, replace(draft.recipe, text=None, context=None, split=None), ImportLog())
    frame, profiles = files.attach_side_files(
        draft.frame, ids, annotators, items, either, draft.log
    )
    return replace(draft, long=replace(draft.long, frame=frame), profiles=profiles)


def _guess(draft: Draft, given: Recipe, log: ImportLog) -> Recipe:
    """Each role's columns: those given, else those that the layout knows, else a guess."""
    known = {role: name for role, name in draft.long.roles.items() if getattr(given, role) is None}
    hinted = replace(given, **known)
    frame, _ = without_codes(draft.frame, hinted)
    private = private_columns(draft.frame) - set(named_as("annotator", frame))
    guessed = guess_columns(
        frame, hinted, draft.name, log, answers=draft.long.answers, ignore=draft.unused | private
    )
    return correct_across_files(frame, guessed, given, log)


def _mask_missing(draft: Draft) -> Draft:
    for column in draft.recipe.missing:
        find_column([*draft.frame, *draft.profiles], column, draft.name)  # raises if it's absent
    frame, in_frame = without_codes(draft.frame, draft.recipe)
    profiles, in_profiles = without_codes(draft.profiles, Recipe(missing=draft.recipe.missing))
    long = replace(draft.long, frame=frame)
    return replace(draft, long=long, profiles=profiles, missing=in_frame | in_profiles)


def _leave_out_addresses(draft: Draft) -> Draft:
    private = private_columns(draft.frame) | private_columns(draft.profiles)
    if left_out := sorted(private - {*draft.recipe.columns_for(), *(draft.recipe.traits or ())}):
        draft.log.warn(f"Left out what looks like e-mail or IP addresses: {quoted(left_out)}.")
    return replace(draft, unused=draft.unused | private)


def _traits(draft: Draft) -> Sequence[str] | None:
    if draft.recipe.traits is not None:
        return find_columns(draft.trait_options, draft.recipe.traits, draft.name)
    options = [name for name in draft.trait_options if name == SOURCE or name not in draft.unused]
    return propose_traits(draft.frame, draft.profiles, draft.recipe, options)


def _members(families: dict[str, list[str]]) -> set[str]:
    return {column for members in families.values() for column in members}
