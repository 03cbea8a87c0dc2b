"""What stands for the annotator of an anonymous vote: its number among its item's votes."""

import zlib

import pandas as pd

PREFIX = "vote "
FIRST_REVIEWER = 2**32  # reviewers' decisions are numbered from here, above any imported vote


def number_votes(items: pd.Series, after: pd.Series | None = None) -> pd.Series:
    """`vote 1`, `vote 2` and so on for the rows of each item.

    Args:
        after: by item, the highest number that is taken already.
    """
    numbers = items.groupby(items, dropna=False).cumcount() + 1
    if after is not None:
        numbers += after.reindex(items).fillna(0).to_numpy(dtype="int64")
    return PREFIX + numbers.astype("str")


def reviewer_vote(reviewer: str) -> str:
    """A reviewer's vote number. It is the same on every item, so that nobody votes twice."""
    return f"{PREFIX}{FIRST_REVIEWER + zlib.crc32(reviewer.encode())}"


def vote_numbers(annotators: pd.Series) -> pd.Series:
    """The number of each vote; 0 for one that has none."""
    return pd.to_numeric(annotators.str.removeprefix(PREFIX), errors="coerce").fillna(0)
