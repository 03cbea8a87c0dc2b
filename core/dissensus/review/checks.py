"""A queue's settings: its policy, its guidelines, and how its decisions are checked."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.majority import alike
from dissensus.data import DissensusError, Scale
from dissensus.review.policy import Policy
from dissensus.review.queue import is_contested

MOST_REASONS, LONGEST_REASON, LONGEST_GUIDELINES = 30, 60, 50_000
SAMPLING, SECOND_OPINION, PLACE = range(3)  # the purposes of a `draw`


@dataclass(frozen=True)
class QueueSettings:
    """How a standing queue is run.

    Attributes:
        policy: the name of one that is saved with the queue's run. Without one, people review
            every post.
        guidelines: what reviewers see under each post.
        reasons: the codes that they may give with a decision.
        sample: the share of all posts that people review at random, whatever the policy did.
        second_opinions: the share of the uncontested posts that go to a second reviewer, as all
            contested ones do. None sends no post to one.

    Example:
        >>> QueueSettings("strict", reasons=["slur", "threat"]).sample
        0.05
    """

    policy: str | None = None
    _: KW_ONLY
    guidelines: str = ""
    reasons: tuple[str, ...] = ()
    sample: float = 0.05
    second_opinions: float | None = 0.1

    def __post_init__(self) -> None:
        reasons = dict.fromkeys(" ".join(reason.split()) for reason in self.reasons)
        object.__setattr__(self, "reasons", tuple(filter(None, reasons)))
        if not (0 <= self.sample <= 1 and 0 <= (self.second_opinions or 0) <= 1):
            raise DissensusError("The sample and the second opinions are shares, from 0 to 1.")
        if len(self.reasons) > MOST_REASONS or any(len(r) > LONGEST_REASON for r in self.reasons):
            raise DissensusError(
                f"A queue takes up to {MOST_REASONS} reasons of {LONGEST_REASON} characters each."
            )
        if len(self.guidelines) > LONGEST_GUIDELINES:
            raise DissensusError(f"Guidelines can have up to {LONGEST_GUIDELINES:,} characters.")


UNCHECKED = QueueSettings(second_opinions=None)  # one reviewer decides each post


class Period(NamedTuple):
    """The settings that a queue has had `since` some time, with the `policy` that they named."""

    since: str
    settings: QueueSettings
    policy: Policy | None


def draw(keys: pd.Series, purpose: int) -> np.ndarray:
    """A random number from 0 to 1 for each post: a part of its key, which is a salted hash."""
    return np.array([int(key[8 * purpose : 8 * purpose + 8], 16) for key in keys]) / 16**8


def needs_second_opinion(
    post: pd.Series, label: str, settings: QueueSettings, scale: Scale, flagged: tuple[str, ...]
) -> bool:
    """Whether a post is contested, drawn at random, or a mistake of the policy by this label.

    A policy is held to what most people say, and one reviewer often differs from that.
    """
    if settings.second_opinions is None:
        return False
    drawn = draw(pd.Series([post["key"]]), SECOND_OPINION)[0] < settings.second_opinions
    overrules = post["action"] == ("allow" if label in flagged else "remove")
    return bool(drawn or overrules or is_contested(post["uncertainty"], scale))


def same_decision(first: str, second: str, scale: Scale, flagged: tuple[str, ...]) -> bool:
    """Whether two reviewers agree. On an ordered scale, whether both or neither flag the post."""
    if scale.kind == "ordinal" and flagged:
        return (first in flagged) == (second in flagged)
    return bool(alike(scale)[scale.labels.index(first), scale.labels.index(second)])


def with_sample_spread(order: np.ndarray, posts: pd.DataFrame) -> np.ndarray:
    """The same posts, with the sampled ones moved to random places.

    Otherwise a team that is behind would check only the likeliest mistakes, or none.
    """
    sampled = posts["sampled"].loc[order].to_numpy(bool)
    places = np.arange(len(order), dtype=float)
    places[sampled] = draw(posts["key"].loc[order[sampled]], PLACE) * len(order) - 0.5
    return order[np.argsort(places, kind="stable")]
