"""Turning a trait into groups of annotators."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

MISSING, WITHHELD = "(missing)", "(withheld)"
MOST_UNBINNED_VALUES = 7


def as_groups(trait: pd.Series) -> pd.Series:
    """Each annotator's group, as an ordered categorical; a numeric trait is cut at quartiles."""
    if not pd.api.types.is_numeric_dtype(trait):
        names = sorted(trait.dropna().unique(), key=natural_order)
        return trait.astype(pd.CategoricalDtype(names, ordered=True))
    values = np.sort(trait.dropna().unique())
    if len(values) <= MOST_UNBINNED_VALUES:
        return binned(trait, values[1:])
    return binned(trait, trait.quantile([0.25, 0.5, 0.75], interpolation="higher").unique())


def binned(trait: pd.Series, cuts: Sequence[float] | np.ndarray) -> pd.Series:
    """Bins that start at each cut, named by the values that they really hold."""
    bins = pd.Series(np.searchsorted(np.sort(cuts), trait, side="right"), index=trait.index)
    bins = bins.where(trait.notna())
    spans = trait.groupby(bins).agg(["min", "max"])
    digits = next(d for d in range(4, 18) if _stay_distinct(np.unique(spans), d))
    names = {code: _span(low, high, digits) for code, low, high in spans.itertuples()}
    dtype = pd.CategoricalDtype(list(names.values()), ordered=True)
    return bins.map(names).astype(dtype).rename(trait.name)


def crossed(first: pd.Series, second: pd.Series) -> pd.Series:
    """The groups that two traits make together; missing where either is."""
    names = first.astype("str") + " & " + second.astype("str")
    order = names.iloc[np.lexsort([second.cat.codes, first.cat.codes])].dropna().unique()
    groups = names.astype(pd.CategoricalDtype(order, ordered=True))
    return groups.rename(f"{first.name} & {second.name}")


def with_missing(groups: pd.Series) -> pd.Series:
    """The groups, with annotators who have none in a last group of their own."""
    if not groups.isna().any():
        return groups
    if MISSING not in groups.cat.categories:
        groups = groups.cat.add_categories(MISSING)
    return groups.fillna(MISSING)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which `Ann2` comes before `Ann10`."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def _stay_distinct(values: np.ndarray, digits: int) -> bool:
    return len({_plain(value, digits) for value in values}) == len(values)


def _plain(value: float, digits: int) -> str:
    return str(int(value)) if float(value).is_integer() else f"{value:.{digits}g}"


def _span(low: float, high: float, digits: int) -> str:
    if low == high:
        return _plain(low, digits)
    return _plain(low, digits) + (" to " if low < 0 else "–") + _plain(high, digits)
