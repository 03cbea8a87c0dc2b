"""A share among the posts that mention each term, beside that share among the other posts."""

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.significance import LEVEL, corrected

FEWEST_POSTS = 5


def rates_by_term(shares: pd.Series, trials: pd.Series, mentions: pd.DataFrame) -> pd.DataFrame:
    """Each term's `posts`, mean `rate` from `low` to `high` (Wilson, 95%), `others` and `p`.

    `shares` holds a value from 0 to 1 for each item, or NaN, and rests on so many `trials`. A post
    counts for more than one trial only as far as the spread between the posts bears that out.
    `p` is Fisher's exact test on those counts, corrected across terms; `higher` is its verdict.
    """
    items = pd.DataFrame({"share": shares, "square": shares**2, "trials": trials, "posts": 1})
    items = items.dropna(subset="share")
    own = mentions.join(items, on="item", how="inner").groupby("term")[list(items)].sum()
    (rate, size), (others, others_size) = _rate_and_size(own), _rate_and_size(items.sum() - own)
    z = scipy.stats.norm.ppf(0.975)
    centre = (rate + z**2 / (2 * size)) / (1 + z**2 / size)
    margin = z * np.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    cells = pd.concat(
        [rate * size, (1 - rate) * size, others * others_size, (1 - others) * others_size], axis=1
    )
    tested = cells[own["posts"] >= FEWEST_POSTS].dropna().round().astype(int)
    each = [scipy.stats.fisher_exact(row.reshape(2, 2)).pvalue for row in tested.to_numpy()]
    p = corrected(pd.Series(each, tested.index, dtype=float)).reindex(own.index)
    return pd.DataFrame(
        {
            "posts": own["posts"],
            "rate": rate,
            "low": (centre - margin).clip(0, 1),
            "high": (centre + margin).clip(0, 1),
            "others": others,
            "p": p,
            "higher": (p <= LEVEL) & (rate > others),
        }
    )


def _rate_and_size(sums: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    posts = sums["posts"].where(sums["posts"] > 0)
    rate = (sums["share"] / posts).clip(0, 1)
    most = rate * (1 - rate)
    # As if two more posts had the widest spread, since a few can be alike by luck.
    spread = (sums["square"] - posts * rate**2 + 2 * most) / (posts + 1)
    size = (posts * most / spread.where(most > 1e-9)).fillna(posts)
    return rate, size.clip(posts, sums["trials"])
