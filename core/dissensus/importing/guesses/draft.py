"""The guessing steps in order: from the files' tables to one long table and a full recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from dissensus.data.wording import listing, quoted
from dissensus.importing.guesses import files, keys, side_files
from dissensus.importing.guesses.across_files import correct_across_files
from dissensus.importing.guesses.answers import fold_families
from dissensus.importing.guesses.cells import open_cells
from dissensus.importing.guesses.columns import guess_columns, to_guess_from
from dissensus.importing.guesses.contents import without_codes
from dissensus.importing.guesses.layouts.base import LongTable
from dissensus.importing.guesses.traits import FOLLOWS_ITEMS, private_columns, why_not_traits
from dissensus.importing.log import ImportLog
from dissensus.importing.names import FILE_SPLIT, SOURCE, find_column, find_columns, named_as
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Candidate, Recipe


@dataclass(frozen=True)
class Draft:
    """The files as one long table, and a recipe in which a role is None if no guess is safe.

    Attributes:
        headings: the columns of the annotation files, as they were.
        given: the recipe before any guess.
        long: as the layout gave it, but tidied, and NaN where a cell is a code for "missing".
        unused: columns that are stored only if the recipe names them.
        profiles: the annotator file's rows, indexed by annotator.
        missing: for each column, the codes that were read as missing.
        folded: for each column that was read as part of another, that other.
        not_traits: for each column that could be a trait, why it isn't one.
        alternatives: other layouts, to offer if a role must be asked for.
    """

    name: str
    headings: list[str]
    long: LongTable
    given: Recipe
    recipe: Recipe
    log: ImportLog
    unused: frozenset[str] = frozenset({SOURCE, FILE_SPLIT})
    profiles: pd.DataFrame = field(default_factory=pd.DataFrame)
    missing: dict[str, list[str]] = field(default_factory=dict)
    folded: dict[str, str] = field(default_factory=dict)
    not_traits: dict[str, str] = field(default_factory=dict)
    alternatives: Sequence[Candidate] = ()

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
    layout: str,
    tables: Sequence[Table],
    recipe: Recipe,
    annotators: Sequence[Table] = (),
    items: Sequence[Table] = (),
) -> Draft:
    """Reshape and join the tables, and fill in the recipe.

    A table among `tables` that holds no annotations is taken for an annotator or an item file.
    """
    main, others = files.sort_tables(layout, tables, recipe)
    draft = _fold_answers(_join(layout, main, recipe))
    if annotators or items or others:
        draft = _attach(draft, annotators, items, others)
    draft = replace(draft, recipe=_guess(draft, draft.recipe, draft.log))
    draft = _mask_missing(draft)
    profiles, families = fold_families(draft.profiles)
    draft = _with_folded(replace(draft, profiles=profiles), _family_of(families))
    return _with_traits(_leave_out_addresses(draft))


def _join(layout: str, tables: Sequence[Table], recipe: Recipe) -> Draft:
    log = ImportLog()
    long = files.stack_tables(layout, tables, recipe, log)
    if recipe.split == FILE_SPLIT and FILE_SPLIT not in long.frame:
        log.warn("The mapping takes the split from the files' names, and these name none.")
        recipe = replace(recipe, split=None)
    name = listing([table.name for table in tables], most=3)
    headings = list(dict.fromkeys(column for table in tables for column in table.frame))
    header = False if all(table.headerless for table in tables) else recipe.header
    return Draft(name, headings, long, recipe, replace(recipe, layout=layout, header=header), log)


def _fold_answers(draft: Draft) -> Draft:
    """A column for each answer that came as a list, in an object, or as one-hot columns."""
    recipe, answers = draft.recipe, draft.long.answers
    labels = Recipe(label=recipe.label or draft.long.roles.get("label")).columns_for()
    labels += answers or named_as("label", draft.frame)
    frame, fields = open_cells(draft.frame, labels, recipe.columns_for(["item", "text", "context"]))
    if opened := [name for name in dict.fromkeys(labels) if name in fields]:
        # The label is one of an object's fields, and which one is still to be guessed.
        answers = [name for old in answers or opened for name in fields.get(old, [old])]
        roles = {role: name for role, name in draft.long.roles.items() if role != "label"}
        recipe = replace(recipe, label=None) if {*(recipe.label or ())} <= {*opened} else recipe
        draft = replace(draft, recipe=recipe, long=replace(draft.long, roles=roles))
    draft.log.unpacked.update(fields)
    frame, families = fold_families(frame)
    family_of = _family_of(families)
    if answers is not None:
        folded = [family for family, columns in families.items() if columns[0] in answers]
        answers = [*folded, *(name for name in answers if name not in family_of)]
    long = replace(draft.long, frame=frame, answers=answers)
    return _with_folded(replace(draft, long=long, unused=draft.unused | set(fields)), family_of)


def _family_of(families: dict[str, list[str]]) -> dict[str, str]:
    return {column: family for family, members in families.items() for column in members}


def _with_folded(draft: Draft, family_of: dict[str, str]) -> Draft:
    return replace(draft, unused=draft.unused | set(family_of), folded=draft.folded | family_of)


def _attach(
    draft: Draft, annotators: Sequence[Table], items: Sequence[Table], either: Sequence[Table]
) -> Draft:
    """Join the side files on a first guess at the ids, before the text column is guessed."""
    ids = _guess(draft, replace(draft.recipe, text=None, context=None, split=None), ImportLog())
    frame, profiles = side_files.attach_side_files(
        draft.frame, ids, annotators, items, either, draft.log
    )
    roles = draft.long.roles
    if len(frame.columns) > len(draft.frame.columns) and not named_as("item", ids.item or ()):
        roles = {"item": ids.item} | roles  # a successful join confirms the guess
    return replace(draft, long=replace(draft.long, frame=frame, roles=roles), profiles=profiles)


def _guess(draft: Draft, given: Recipe, log: ImportLog) -> Recipe:
    """Each role's columns: those given, else those that the layout knows, else a guess."""
    known = {role: name for role, name in draft.long.roles.items() if getattr(given, role) is None}
    hinted = replace(given, **known)
    frame, _ = without_codes(draft.frame, hinted)
    private = private_columns(draft.frame) - set(named_as("annotator", frame))
    ignore, sample = draft.unused | private | {*draft.long.checks}, to_guess_from(frame, hinted)

    def guess(found: dict[str, Any], log: ImportLog) -> Recipe:
        settled, answers = replace(hinted, **found), draft.long.answers
        guessed = guess_columns(sample, settled, draft.name, log, answers=answers, ignore=ignore)
        return correct_across_files(frame, guessed, replace(given, **found), log)

    first_log = ImportLog()  # its warnings count only if this guess is kept
    guessed = guess({}, first_log)
    free = [name for name in frame if name not in ignore]
    if better := keys.better_keys(sample, guessed, hinted, free, log):
        return guess(better, log)
    for warning in first_log.warnings:
        log.warn(warning)
    return guessed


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


def _with_traits(draft: Draft) -> Draft:
    """The traits that were given, or else every column that nothing speaks against."""
    recipe = draft.recipe
    if recipe.traits is not None:
        traits = find_columns(draft.trait_options, recipe.traits, draft.name)
        not_traits = dict.fromkeys(draft.trait_options, "it isn't among those chosen")
    elif recipe.annotator:
        options = [c for c in draft.trait_options if c == SOURCE or c not in draft.unused]
        options = [name for name in options if name not in draft.long.checks]
        not_traits = why_not_traits(draft.frame, draft.profiles, recipe, options)
        inline_first = sorted(options, key=lambda name: name in draft.profiles)
        traits = tuple(name for name in inline_first if name not in not_traits)
    else:
        return draft
    if batches := [c for c in not_traits if not_traits[c] == FOLLOWS_ITEMS and c != SOURCE]:
        draft.log.warn(
            f"Not taken as a trait: {quoted(batches)}, because {FOLLOWS_ITEMS}. "
            "Name it among the traits (--traits) if it does describe the annotators."
        )
    return replace(draft, recipe=replace(recipe, traits=traits), not_traits=not_traits)
