"""What a panel of one's own choosing would say (after Gordon et al. 2022)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dissensus.errors import DissensusError, unknown
from dissensus.models.card import Card
from dissensus.models.panel import UNSEEN
from dissensus.models.prediction import decide, expected_shares
from dissensus.wording import count, quoted

if TYPE_CHECKING:
    from dissensus.models.model import Model

PANELS = 2000
POSTS_A_BATCH = 2000
CLEAR_LEAD = 0.55  # of two sides; a smaller share is called a split
PANEL, POOL = "This panel", "Whole pool"


@dataclass(frozen=True)
class Verdict:
    """One post before a panel: the label with the largest expected share, or the median one.

    Attributes:
        shares: the expected split, of `PANEL` and of `POOL`.
        ranges: for each label, from `low` to `high`: its share of the votes in 90% of the panels.
        medians: on an ordinal scale, the range of the median vote in 90% of the panels.
    """

    label: str
    pool_label: str
    shares: pd.DataFrame
    ranges: pd.DataFrame
    size: int
    medians: tuple[str, str] | None

    def describe(self) -> str:
        """The verdict beside the pool's."""
        own, (low, high) = self.shares.at[PANEL, self.label], self.ranges.loc[self.label]
        label, pool_label = quoted([self.label]), quoted([self.pool_label])
        if self.medians:
            lowest, highest = self.medians
            return (
                f"On a panel like this, of {self.size}, the median vote would be {label} (from "
                f"{quoted([lowest])} to {quoted([highest])} in nine of ten panels). "
                f"The whole pool's would be {pool_label}."
            )
        pool = "agrees" if self.pool_label == self.label else f"would say {pool_label}"
        return (
            f"A panel like this, of {self.size}, would say {label}{self._caveat(PANEL)}, with "
            f"{own:.0%} of its votes ({low:.0%} to {high:.0%} in nine of ten panels). The whole "
            f"pool {pool}{self._caveat(POOL)}, with {self.shares.at[POOL, self.pool_label]:.0%}."
        )

    def _caveat(self, who: str) -> str:
        first, second = self.shares.loc[who].nlargest(2)
        return ", though only just" if first < CLEAR_LEAD * (first + second) else ""


def eligible(card: Card, groups: pd.Series) -> pd.Series:
    """The groups of those annotators whom a model can speak for."""
    if len(card.panel.voters) < 2:
        raise DissensusError(
            "This run has a single voter, so every panel would say the same. Choose another."
        )
    seats = card.panel.seats(groups.index)
    return groups[(seats != UNSEEN) & (card.panel.sizes[seats] > 0)].dropna()


class Jury:
    """So many seats for each group, filled from a model's annotators."""

    def __init__(self, model: "Model", groups: pd.Series, seats: Mapping[str, int]) -> None:
        self._model, self._scale = model, model.card.scale
        groups = eligible(model.card, groups)
        voters = pd.Series(model.card.panel.seats(groups.index)).groupby(groups.to_numpy())
        members = {name: own.to_numpy() for name, own in voters}
        for name in seats.keys() - members.keys():
            raise unknown("group", name, members)
        self._benches = [(members[name], size) for name, size in seats.items() if size > 0]
        if not self._benches:
            raise DissensusError("Give the panel at least one seat.")

    def verdict(self, text: str, context: str | None = None, seed: int = 0) -> Verdict:
        """Each sampled panel has other members, and each member votes by their own chances."""
        post = pd.DataFrame({"text": [text], "context": [context]}, dtype="str")
        chances, rng = self._model.probabilities(post), np.random.default_rng(seed)
        panels = np.hstack([_seated(own, size, rng) for own, size in self._benches])
        each = chances[0][panels].astype(float)  # panels × seats × labels
        votes = rng.multinomial(1, each / each.sum(axis=-1, keepdims=True)).mean(axis=1)
        shares, labels = np.vstack(self._shares(chances)), list(self._scale.labels)
        own, pool = decide(shares, self._scale)
        low, high = np.quantile(votes, [0.05, 0.95], axis=0, method="nearest")
        lowest, highest = np.quantile(decide(votes, self._scale), [0.05, 0.95], method="nearest")
        return Verdict(
            labels[own],
            labels[pool],
            pd.DataFrame(shares, [PANEL, POOL], labels),
            pd.DataFrame({"low": low, "high": high}, labels),
            panels.shape[1],
            (labels[lowest], labels[highest]) if self._scale.kind == "ordinal" else None,
        )

    def flips(self, posts: pd.DataFrame) -> pd.DataFrame:
        """The posts on which its verdict isn't the pool's, those with the widest `gap` first."""
        batches = (posts.iloc[n : n + POSTS_A_BATCH] for n in range(0, len(posts), POSTS_A_BATCH))
        own, pool = np.concatenate([self._shares(self._model.probabilities(b)) for b in batches], 1)
        labels = np.array(self._scale.labels)
        table = posts.filter(["text", "context"]).assign(
            panel=labels[decide(own, self._scale)],
            pool=labels[decide(pool, self._scale)],
            gap=np.abs(own - pool).sum(axis=1) / 2,
        )
        return table[table["panel"] != table["pool"]].sort_values("gap", ascending=False)

    def _shares(self, chances: np.ndarray) -> list[np.ndarray]:
        sizes = self._model.card.panel.sizes
        seats = np.zeros_like(sizes)
        for members, size in self._benches:
            np.add.at(seats, members, size / len(members))
        return [expected_shares(chances, weights) for weights in (seats, sizes)]


def flips_finding(flips: pd.DataFrame, of: int) -> str:
    """How many outcomes change, and mostly which way."""
    if flips.empty:
        return f"This panel would decide all {count(of, 'held-out post')} as the whole pool does."
    (pool, panel), times = next(iter(flips.value_counts(["pool", "panel"]).items()))
    which = "," if times == len(flips) else f", {times:,} of them"
    return (
        f"This panel would flip {len(flips):,} of {count(of, 'held-out post')}{which} from "
        f"{quoted([pool])} to {quoted([panel])}."
    )


def _seated(members: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Panels × seats. Nobody sits twice unless the group is smaller than its seats."""
    shuffled = rng.permuted(np.tile(members, (PANELS, 1)), axis=1)
    return shuffled[:, np.arange(size) % len(members)]
