"""Who is missing from the pool along the traits that matter, and a balanced panel from it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, DissensusError
from dissensus.data.traits import MOST_UNBINNED_VALUES, binned

SMALLEST_SHARE = 0.5  # of an even share; a group with less is under-represented


def recruiting_groups(dataset: Dataset, trait: str) -> pd.Series:
    """A trait's groups. A numeric one is cut into thirds of its range: quartiles hide gaps."""
    values = dataset.annotators[trait]
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() <= MOST_UNBINNED_VALUES:
        return dataset.groups(trait)
    return binned(values, np.linspace(values.min(), values.max(), 4)[1:3])


def recruiting_needs(dataset: Dataset, traits: Sequence[str]) -> pd.DataFrame:
    """Each group's `annotators`, its `share` of the labels, and how many to `recruit`.

    That many would bring it to five, and to half of an even share of today's pool.
    """
    parts = []
    for trait in traits:
        groups = recruiting_groups(dataset, trait)
        sizes = groups.value_counts(sort=False)
        share = groups[dataset.annotations["annotator"]].value_counts(normalize=True)
        wanted = max(MIN_GROUP, int(np.ceil(SMALLEST_SHARE * sizes.mean())))
        table = {"annotators": sizes, "share": share, "recruit": (wanted - sizes).clip(lower=0)}
        parts.append(pd.DataFrame(table).loc[sizes.index].rename(index=str))
    return pd.concat(parts, keys=traits, names=["trait", "group"])


def balanced_panel(dataset: Dataset, traits: Sequence[str], size: int) -> pd.DataFrame:
    """Annotators with their groups. Each next one is the least like those already chosen."""
    if not traits:
        raise DissensusError("No trait passes the test, so there is none to balance a panel on.")
    pool = pd.DataFrame({trait: recruiting_groups(dataset, trait) for trait in traits})
    pool = pool.dropna(how="all").sample(frac=1, random_state=0)
    codes = pool.apply(lambda groups: groups.cat.codes).to_numpy()
    levels = np.array([groups.nunique() for _, groups in pool.items()])
    crowding, chosen = (codes < 0).sum(axis=1) * 1e6, []  # the fully known go first
    for _ in range(min(size, len(pool))):
        place = int(crowding.argmin())
        chosen.append(place)
        alike = codes == codes[place]
        crowding += alike @ levels + 0.5 * alike.all(axis=1)
        crowding[place] = np.inf
    return pool.iloc[chosen].sort_values(list(traits))
