"""Annotators' traits: which columns they are, and one value of each for each annotator."""

import re
from collections.abc import Sequence

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.data.traits import binned
from dissensus.data.wording import count, quoted
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import COMMON_NAMES, find_column, words
from dissensus.importing.privacy import names_annotators
from dissensus.importing.recipe import Recipe
from dissensus.importing.shapes import annotator_columns, constancy, key_of
from dissensus.importing.values import all_numbers, each_distinct, to_number, unify_spellings

OTHER = "other (small groups)"
TRAIT_WORD = re.compile(rf"\b({'|'.join(COMMON_NAMES['trait'])}|old)\b")


def propose_traits(
    frame: pd.DataFrame, profiles: pd.DataFrame, recipe: Recipe, options: Sequence[str]
) -> list[str] | None:
    """Those of the options that describe annotators, and sort them into groups."""
    if not recipe.annotator:
        return None
    item = key_of(frame, recipe.item) if recipe.item else None
    in_rows = [name for name in options if name not in profiles]
    inline = [
        name
        for name in annotator_columns(frame, recipe.annotator, in_rows)
        if _groups_people(frame[name].groupby(frame[recipe.annotator]).first())
        and (item is None or constancy(frame[name], item) != 1)
    ]
    listed = [name for name in options if name in profiles and _groups_people(profiles[name])]
    if recipe.pseudonym_key:
        inline = [c for c in inline if not _identifies(frame[c], frame[recipe.annotator])]
        listed = [c for c in listed if not _identifies(profiles[c], profiles.index.to_series())]
    return inline + listed


def traits_table(
    rows: pd.DataFrame, profiles: pd.DataFrame, recipe: Recipe, ledger: Ledger
) -> pd.DataFrame:
    """The recipe's traits, from annotations and profiles that are both indexed by annotator."""
    traits = list(recipe.traits or ())
    from_file = [trait for trait in traits if trait in profiles]
    table = _one_value_each(rows[[trait for trait in traits if trait not in from_file]], ledger)
    if from_file:
        if unlisted := sorted(table.index.difference(profiles.index)):
            ledger.warn(
                f"The annotator file has no row for {count(len(unlisted), 'annotator')} "
                f"({quoted(unlisted, most=3)}), so their traits are missing."
            )
        listed = profiles[from_file][profiles.index.isin(table.index)]
        table = table.join(_one_value_each(listed, ledger))
    codes = [find_column(traits, name, "the traits") for name in recipe.categorical]
    table = table.assign(**{name: _typed(table[name]) for name in traits if name not in codes})
    for wanted, cuts in recipe.bins.items():
        name = find_column(traits, wanted, "the traits")
        if not pd.api.types.is_numeric_dtype(table[name]):
            raise DissensusError(f'"{name}" holds more than numbers, so it can\'t be binned.')
        table[name] = binned(table[name], cuts).astype("str")
    for name in table.select_dtypes(exclude="number"):
        sizes = table[name].map(table[name].value_counts())
        table[name] = table[name].mask(sizes < recipe.merge_below, OTHER)
    return table[traits].rename(columns={"annotator": "annotator (file)"})


def _groups_people(values: pd.Series) -> bool:
    """Whether values, one an annotator, sort people into groups rather than name them."""
    distinct, people = values.dropna().unique(), values.count()
    if len(distinct) == people and {"id", "name", "file"} & set(words(str(values.name)).split()):
        return False
    named_each = len(distinct) == people > 5 or len(distinct) > max(12, 0.8 * people)
    return len(distinct) > 1 and (all_numbers(distinct) or not named_each)


def _identifies(values: pd.Series, people: pd.Series) -> bool:
    """Two people may just be in different teams, and any number may differ in age."""
    name = words(str(values.name))
    if TRAIT_WORD.search(name) or (people.nunique() < 3 and "name" not in name):
        return False
    return names_annotators(values.reset_index(drop=True), people.reset_index(drop=True))


def _one_value_each(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    traits = {}
    for name, cells in rows.items():
        by_annotator = unify_spellings(cells)[0].groupby(level=0)
        unclear = by_annotator.nunique() > 1
        if unclear.any():
            ledger.warn(
                f'"{name}" differs between the rows of {count(unclear.sum(), "annotator")} '
                f"({quoted(unclear.index[unclear])}), so it is left missing for them."
            )
        traits[name] = by_annotator.first().mask(unclear)
    return pd.DataFrame(traits, index=rows.index.dropna().unique())


def _typed(values: pd.Series) -> pd.Series:
    """A column as numbers, if it holds nothing else."""
    distinct = values.dropna().unique()
    if not all_numbers(distinct):
        return values
    return each_distinct(values, to_number).astype(float)
