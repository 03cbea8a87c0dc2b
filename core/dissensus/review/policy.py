"""Thresholds that allow a post, remove it, or send it to a person."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.violations import actual_harm, flagged_labels, harm, most_flagged
from dissensus.data.errors import DissensusError
from dissensus.data.scale import Scale
from dissensus.data.wording import count, quoted
from dissensus.evaluation.held_out import HeldOut

ACTIONS = ("allow", "review", "remove")
TRUTHS = ("violations", "fine", "tied")


@dataclass(frozen=True)
class Policy:
    """A post's harm is the probability that an annotator gives it one of the `flagged` labels.

    Attributes:
        allow_below, remove_from: thresholds on the harm. Between them a post goes to review.
        review_from: a post that is at least this uncertain goes to review, whatever its harm.
    """

    flagged: tuple[str, ...]
    _: KW_ONLY
    allow_below: float = 0.3
    remove_from: float = 0.7
    review_from: float | None = None

    def __post_init__(self) -> None:
        labels = [self.flagged] if isinstance(self.flagged, str) else self.flagged
        object.__setattr__(self, "flagged", tuple(labels))
        if not self.flagged:
            raise DissensusError("Say which labels count as a violation (--flag).")
        if not all(
            0 <= x <= 1 for x in (self.allow_below, self.remove_from, self.review_from or 0)
        ):
            raise DissensusError("A threshold is a number from 0 to 1.")
        if self.allow_below > self.remove_from:
            raise DissensusError("The threshold for allowing can't be above that for removing.")

    def describe(self) -> str:
        """The rule in words."""
        doubt = ""
        if self.review_from is not None:
            doubt = f", and any with an uncertainty of {self.review_from:g} or more"
        return (
            f"Allow a post if its chance of {quoted(self.flagged, last='or')} is under "
            f"{self.allow_below:g}, and remove it from {self.remove_from:g}. Review the rest"
            f"{doubt}."
        )

    def check_against(self, scale: Scale) -> None:
        """Refuse labels that the scale lacks, and an uncertainty that no post can reach."""
        flagged_labels(scale, self.flagged)
        if (self.review_from or 0) > scale.most_variance:
            raise DissensusError(f"On this scale, uncertainty is at most {scale.most_variance:g}.")

    def apply(self, shares: np.ndarray, scale: Scale) -> pd.DataFrame:
        """The `harm` and the `action` for each expected split of the votes (posts × labels)."""
        self.check_against(scale)
        chance = harm(shares, scale, self.flagged)
        sure = scale.variance(shares) < (np.inf if self.review_from is None else self.review_from)
        clear = [sure & (chance < self.allow_below), sure & (chance >= self.remove_from)]
        return pd.DataFrame(
            {"harm": chance, "action": np.select(clear, ["allow", "remove"], "review")}
        )

    def tried_on(self, held_out: HeldOut) -> "Consequences":
        """What it would have done. A violation is a post that most of its annotators flagged."""
        dataset = held_out.dataset
        violation = most_flagged(dataset, self.flagged)
        done = self.apply(held_out.prediction.pool.shares, dataset.scale)
        posts = dataset.items.filter(["text", "context"]).assign(
            harm=done["harm"].to_numpy(),
            flagged_by=actual_harm(dataset, self.flagged),
            action=pd.Categorical(done["action"], ACTIONS),
            truth=pd.Categorical.from_codes(
                np.where(np.isnan(violation), 2, violation == 0), TRUTHS
            ),
        )
        return Consequences(posts)


@dataclass(frozen=True)
class Consequences:
    """Held-out posts, each with a policy's `action` and the `truth` by its annotators' majority."""

    posts: pd.DataFrame

    @property
    def counts(self) -> pd.DataFrame:
        """Actions × truths."""
        return self.posts.groupby(["action", "truth"], observed=False).size().unstack()

    @property
    def wrongful_removals(self) -> pd.DataFrame:
        """The removed posts that most annotators found fine."""
        return self.posts.query("action == 'remove' and truth == 'fine'")

    @property
    def missed_violations(self) -> pd.DataFrame:
        """The allowed posts that most annotators flagged."""
        return self.posts.query("action == 'allow' and truth == 'violations'")

    def describe(self) -> str:
        """The work that is left to people, and both kinds of mistake with their 95% intervals."""
        counts, size = self.counts, len(self.posts)
        reviewed, removed = counts.loc["review"].sum(), counts.loc["remove"].drop("tied").sum()
        wrongful = _part(len(self.wrongful_removals), removed, "removal")
        missed = _part(len(self.missed_violations), counts["violations"].sum(), "violation")
        sentence = (
            f"Of {count(size, 'held-out post')}, this policy sends {reviewed:,} to review "
            f"({reviewed / size:.0%}). Wrongful removals: {wrongful}. Missed violations: {missed}."
        )
        if not (ties := counts["tied"].drop("review")).any():
            return sentence
        return (
            f"{sentence} Of evenly split posts, it also removes {ties['remove']:,} and allows "
            f"{ties['allow']:,}."
        )


def _part(some: int, of: int, noun: str) -> str:
    if not of:
        return f"none, since there is no {noun}"
    low, high = scipy.stats.binomtest(some, of).proportion_ci(method="wilson")
    return f"{some:,} of {count(of, noun)} ({some / of:.0%}; {low:.0%} to {high:.0%})"
