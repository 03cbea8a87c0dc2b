"""Which groups or clusters a model expects on each side of a post."""

import numpy as np
import pandas as pd

from dissensus.models.card import Card
from dissensus.models.prediction import decide
from dissensus.review.jury import eligible
from dissensus.scale import Scale
from dissensus.wording import quoted


def group_shares(card: Card, chances: np.ndarray, groups: pd.Series | None) -> pd.DataFrame:
    """Groups × labels: each one's expected split, from a post's chances (voters × labels).

    Without groups, the rows are the model's own voters.
    """
    panel, labels = card.panel, list(card.scale.labels)
    if groups is None:
        return pd.DataFrame(chances, panel.voters, labels)[panel.sizes > 0]
    groups = eligible(card, groups)
    each = pd.DataFrame(chances[panel.seats(groups.index)], groups.index, labels)
    return each.groupby(groups, observed=True).mean()


def sides_finding(shares: pd.DataFrame, scale: Scale) -> str:
    """The groups that lean to each label."""
    leaning = pd.Series(shares.index.astype(str)).groupby(decide(shares.to_numpy(), scale))
    if len(leaning) == 1:
        return f"All lean to {quoted([scale.labels[next(iter(leaning.groups))]])}."
    return " ".join(
        f"Leaning to {quoted([scale.labels[label]])}: {quoted(names)}." for label, names in leaning
    )
