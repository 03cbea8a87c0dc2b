"""A review queue's columns, and its filters and orders."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.violations import harm
from dissensus.data import Scale, unknown
from dissensus.data.sql import connect
from dissensus.models.prediction import PoolPrediction

MANY_FLAGS, MINORITY = 0.3, 0.1
# People split on a post whose uncertainty is this share of that of votes cast at random, or more.
# Between two labels, that is a vote of four to one or closer.
SPLIT = 0.64
ORDERS = {
    "uncertainty": "Most disagreement first",
    "doubt": "Likeliest model errors first",
    "harm": "Likeliest violations first",
}
SIGNALS = {
    "fine_but_uncertain": "Fine, but uncertain",
    "minority_flags": "Only a minority would flag",
    "unfamiliar": "Unfamiliar to the model",
}


class Receipt(NamedTuple):
    """What became of some posts that were given to a queue.

    Attributes:
        allow, review, remove: how many new ones had each action.
        held: how many of those go to people: the ones to review, and a random sample.
        repeats: how many the queue already had.
    """

    allow: int
    review: int
    remove: int
    held: int
    repeats: int


def assess(pool: PoolPrediction, scale: Scale, flagged: Collection[str]) -> pd.DataFrame:
    """Each post's `prediction`, `uncertainty`, `harm` and `doubt`, and which `SIGNALS` hold.

    Two signals are for posts that the predicted majority lets pass. One is uncertain when
    `MANY_FLAGS` of its votes are expected to flag it; a minority flags it when from `MINORITY` to
    under half of the voters are each predicted to. A long scale adds the `spread`: how far a vote
    is expected to be from the prediction.
    """
    prediction = np.array(scale.labels)[pool.label]
    expected, voting = (harm(split, scale, flagged) for split in (pool.shares, pool.votes))
    passes = ~np.isin(prediction, list(flagged))
    spread = {"spread": expected_spread(pool.shares, pool.label, scale)} if scale.is_long else {}
    return pd.DataFrame(
        {
            "prediction": prediction,
            **spread,
            "uncertainty": pool.uncertainty,
            "harm": expected,
            "fine_but_uncertain": passes & (expected >= MANY_FLAGS),
            "minority_flags": passes & (voting >= MINORITY) & (voting < 0.5),
            "doubt": pool.doubt,
            "unfamiliar": pool.unfamiliar,
        }
    )


def is_contested(uncertainty: float, scale: Scale) -> bool:
    """Whether people are expected to split on a post."""
    at_random = scale.variance(np.full(len(scale), 1 / len(scale)))
    return bool(uncertainty >= SPLIT * at_random)


def sort_keys(cells: pd.Series) -> pd.Series | None:
    """A post's own column as numbers to order by; None unless most cells are numbers or dates."""
    numbers = pd.to_numeric(cells.str.replace(r"[, ](?=\d{3}\b)", "", regex=True), "coerce")
    if numbers.count() > cells.count() / 2:
        return numbers.astype(float)
    times = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
    if times.count() > cells.count() / 2:
        return (times - times.min()).dt.total_seconds()
    return None


def expected_spread(shares: np.ndarray, label: np.ndarray, scale: Scale) -> np.ndarray:
    """For each post, how far a vote is expected to be from a label, in the scale's numbers."""
    return (shares * abs(scale.numbers - scale.numbers[label, None])).sum(axis=1)


@dataclass(frozen=True)
class QueueFilter:
    """Which posts of a queue to see, and in which order.

    Attributes:
        order: by falling "uncertainty" (how much people would disagree), "doubt" (the chance that
            the predicted majority is wrong) or "harm".
        column: if given, one of the posts' own to order by first, the highest first.
        words: all of them must be in the text or its context, whatever their case.
        signal, prediction: if given, only posts with that signal, or that predicted label.
    """

    order: str = "uncertainty"
    words: str = ""
    signal: str | None = None
    prediction: str | None = None
    column: str | None = None

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise unknown("order", self.order, ORDERS)
        if self.signal not in (None, *SIGNALS):
            raise unknown("signal", str(self.signal), SIGNALS)

    @property
    def is_narrow(self) -> bool:
        """Whether it leaves out any post."""
        return bool(self.words.split() or self.signal or self.prediction)

    @classmethod
    def by(cls, order: str, **more: str) -> "QueueFilter":
        """With one of the `ORDERS`, or else with the column of that name."""
        return cls(order, **more) if order in ORDERS else cls(column=order, **more)

    def of(self, posts: pd.DataFrame, given: pd.DataFrame | None = None) -> np.ndarray:
        """The numbers of the matching posts in order.

        Args:
            posts, given: the assessed posts and their own columns, both indexed by `post`.
        """
        own = sort_keys(given[self.column]) if given is not None and self.column in given else None
        words = self.words.split()
        conditions = ["prediction = coalesce(?, prediction)", self.signal or "true"]
        conditions += ["contains(lower(concat_ws(' ', text, context)), lower(?))" for _ in words]
        where, order = " AND ".join(conditions), f"own DESC NULLS LAST, {self.order} DESC, post"
        with connect() as database:
            database.register("posts", posts.assign(own=0 if own is None else own).reset_index())
            query = f"SELECT post FROM posts WHERE {where} ORDER BY {order}"
            return database.execute(query, [self.prediction, *words]).fetchnumpy()["post"]
