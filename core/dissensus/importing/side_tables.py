"""Small tables that come beside the labels: ratings of social groups, and word lists."""

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.dataset import DIMENSIONS, RATING_COLUMNS
from dissensus.data.wording import quoted
from dissensus.importing.guesses.contents import missing_codes
from dissensus.importing.names import COMMON_NAMES, named, words
from dissensus.importing.readers import read_side_file
from dissensus.importing.source import File, load
from dissensus.importing.values import is_number, tidy, to_number


def read_table(file: File) -> pd.DataFrame:
    """A file's one table, as tidy text. A row that can't be read is an error."""
    return read_side_file(file)[0].intact().astype("str").apply(tidy)


def read_ratings(file: File) -> pd.DataFrame:
    """Annotators' ratings of groups: a row for each pair, or columns such as `warmth_nurses`."""
    source = load(file)
    table = read_table(source)
    who = named(table, [*COMMON_NAMES["annotator"], "id"])
    group = named(table, ("group", "social group", "term", "target"))
    rated = [column for name in DIMENSIONS for column in named(table, [name])[:1]]
    wide = {column: pair for column in table if (pair := _dimension_and_group(column))}
    if who and group and len(rated) == 2:
        ratings = table[[who[0], group[0], *rated]].set_axis(list(RATING_COLUMNS), axis=1)
    elif who and {dimension for dimension, _ in wide.values()} == set(DIMENSIONS):
        pairs = pd.MultiIndex.from_tuples(wide.values(), names=[None, "group"])
        cells = table.set_index(who[0])[list(wide)].set_axis(pairs, axis=1)
        ratings = cells.loc[:, ~pairs.duplicated()].rename_axis("annotator").stack().reset_index()
    else:
        raise DissensusError(
            f"{source.name} needs the columns annotator, group, warmth and competence. It has "
            f"{quoted(table.columns)}."
        )
    for name in DIMENSIONS:
        values = ratings[name].mask(ratings[name].isin(missing_codes(ratings[name])))
        if not_numbers := [value for value in values.dropna().unique() if not is_number(value)]:
            raise DissensusError(
                f"In {source.name}, {name} must be a number: {quoted(not_numbers)}."
            )
        ratings[name] = values.map(to_number, na_action="ignore")
    return ratings.dropna(subset=["annotator", "group"])


def _dimension_and_group(column: str) -> tuple[str, str] | None:
    parts = words(column).split()
    rest = " ".join(part for part in parts if part not in DIMENSIONS)
    return next(((part, rest) for part in parts if part in DIMENSIONS and rest), None)
