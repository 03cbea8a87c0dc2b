"""Annotators' traits, from columns of the annotations or from a file of their own."""

from collections.abc import Iterable

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.columns import NEARLY_ALL, constancy
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named_as
from dissensus.importing.values import all_numbers, each_distinct, to_number, unify_spellings
from dissensus.wording import count, quoted


def annotator_columns(frame: pd.DataFrame, annotator: str, columns: Iterable[str]) -> list[str]:
    """The columns that are constant for nearly every annotator."""
    return [c for c in columns if constancy(frame[c], frame[annotator]) >= NEARLY_ALL]


def could_be_trait(values: pd.Series) -> bool:
    """Whether values, one an annotator, sort people into groups rather than name them."""
    distinct = values.dropna().unique()
    named_each = len(distinct) > 12 and len(distinct) > 0.8 * values.count()
    return len(distinct) > 1 and (all_numbers(distinct) or not named_each)


def key_profiles(profiles: pd.DataFrame, annotators: pd.Series, name: str) -> pd.DataFrame:
    """An annotator file, indexed by whichever of its columns holds the annotators' ids."""
    ids = annotators.dropna().unique()
    likely = named_as("annotator", profiles.columns)
    matches = {
        column: pd.Index(profiles[column].dropna().unique()).isin(ids).sum()
        for column in [*likely, *profiles]
    }
    key = next(
        (column for column in likely if matches[column]), max(matches, key=matches.__getitem__)
    )
    if not matches[key]:
        raise DissensusError(
            f"No column of {name} holds the annotators' ids, such as {quoted(ids[:3], last='or')}."
        )
    return profiles.dropna(subset=key).set_index(key)


def one_value_each(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Traits from rows indexed by annotator. A value that differs between rows is left missing."""
    traits = {}
    for name, cells in rows.items():
        values, _ = unify_spellings(cells)
        by_annotator = values.groupby(level=0)
        unclear = by_annotator.nunique() > 1
        if unclear.any():
            ledger.warn(
                f'"{name}" differs between the rows of {count(unclear.sum(), "annotator")} '
                f"({quoted(unclear.index[unclear])}), so it is left missing for them."
            )
        traits[name] = typed(by_annotator.first().mask(unclear))
    return pd.DataFrame(traits, index=rows.index.dropna().unique())


def typed(values: pd.Series) -> pd.Series:
    """A column as numbers if it holds nothing else."""
    if all_numbers(values.dropna().unique()):
        return each_distinct(values, to_number).astype(float)
    return values
