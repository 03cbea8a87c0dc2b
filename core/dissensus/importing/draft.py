"""The first half of an import: the files as one long table, with its columns guessed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.columns import ROLES, constancy, find_column, guess_columns
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import check_rows
from dissensus.importing.names import named_as
from dissensus.importing.profiles import annotator_columns, could_be_trait, key_profiles
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table
from dissensus.importing.values import missing_codes, tidy, unify_spellings
from dissensus.wording import listing


@dataclass(frozen=True)
class Draft:
    """What a preview shows. Columns that can't be guessed are still None in the recipe.

    Attributes:
        frame: a row an annotation, NaN where a cell is empty or a code for "missing".
        profiles: the annotator file's rows, indexed by annotator.
        missing: for each column, the codes that were read as missing.
    """

    name: str
    frame: pd.DataFrame
    profiles: pd.DataFrame
    recipe: Recipe
    missing: dict[str, list[str]]
    ledger: Ledger

    @property
    def trait_options(self) -> list[str]:
        """The columns that could be chosen as traits."""
        taken = [getattr(self.recipe, role) for role in ROLES]
        return list(dict.fromkeys([*self.profiles, *(c for c in self.frame if c not in taken)]))

    def labels(self) -> pd.Series:
        """The label column with its spellings merged; empty while that column is unknown."""
        if not self.recipe.label:
            return pd.Series(dtype="str")
        return unify_spellings(self.frame[self.recipe.label])[0]


def draft_import(tables: Sequence[Table], recipe: Recipe, profiles: Table | None = None) -> Draft:
    """Join the tables, read missing-value codes as missing, and fill in the recipe."""
    if not tables:
        raise DissensusError("There is no file to import.")
    ledger = Ledger()
    name = listing([table.name for table in tables], most=3)
    for table in tables:
        for reason, rows in table.skipped.items():
            ledger.record("dropped", reason, rows)
        ledger.warnings += table.damage
    check_rows(sum(len(table.frame) for table in tables), name)
    frame = pd.concat([table.frame for table in tables], ignore_index=True).apply(tidy)
    named = guess_columns(_without_codes(frame)[0], recipe, name)
    frame, missing = _without_codes(
        frame, ids=[named.item, named.annotator], texts=[named.text, named.context]
    )
    people = pd.DataFrame()
    if profiles and named.annotator:
        people = key_profiles(profiles.frame.apply(tidy), frame[named.annotator], profiles.name)
        people, codes = _without_codes(people)
        missing |= codes
        ledger.warnings += profiles.damage
    draft = Draft(name, frame, people, named, missing, ledger)
    return replace(draft, recipe=replace(named, traits=_traits(draft)))


def _without_codes(
    frame: pd.DataFrame, ids: Sequence[str | None] = (), texts: Sequence[str | None] = ()
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    ids = [*ids, *named_as("annotator", frame.columns)]
    found = {c: missing_codes(frame[c], is_id=c in ids) for c in frame if c not in texts}
    missing = {column: codes for column, codes in found.items() if codes}
    frame = frame.copy()
    for column, codes in missing.items():
        frame[column] = frame[column].mask(frame[column].isin(codes))
    return frame, missing


def _traits(draft: Draft) -> tuple[str, ...] | None:
    frame, recipe = draft.frame, draft.recipe
    if recipe.traits is not None:
        return tuple(find_column(draft.trait_options, name, draft.name) for name in recipe.traits)
    if not recipe.annotator:
        return None
    inline = [column for column in draft.trait_options if column not in draft.profiles]
    proposed = [
        column
        for column in annotator_columns(frame, recipe.annotator, inline)
        if could_be_trait(frame[column].groupby(frame[recipe.annotator]).first())
        and not (recipe.item and constancy(frame[column], frame[recipe.item]) == 1)
    ]
    return (*proposed, *(c for c in draft.profiles if could_be_trait(draft.profiles[c])))
