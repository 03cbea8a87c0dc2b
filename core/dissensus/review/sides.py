"""Which groups or clusters a model expects on each side of a post."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from dissensus.models.card import Card
from dissensus.review.harm import harm
from dissensus.review.jury import CLEAR_LEAD, eligible
from dissensus.scale import Scale
from dissensus.wording import listing, quoted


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


def sides_finding(shares: pd.DataFrame, scale: Scale, flagged: Collection[str]) -> str:
    """The groups that would mostly flag a post, and the others; else each one's likeliest label."""
    if flagged:
        share = pd.Series(harm(shares.to_numpy(), scale, flagged), shares.index, float).round(2)
        side = np.select(
            [share >= CLEAR_LEAD, share <= round(1 - CLEAR_LEAD, 2)],
            ["Would mostly flag it", "Would mostly pass it"],
            "Would split",
        )
        of_what = " flag"
    else:
        share, of_what = shares.max(axis=1), ""
        side = np.array([f"Leaning to {quoted([label])}" for label in shares.idxmax(axis=1)])
    named = pd.Series([f"{quoted([name])} ({part:.0%}{of_what})" for name, part in share.items()])
    return " ".join(f"{title}: {listing(names)}." for title, names in named.groupby(side))
