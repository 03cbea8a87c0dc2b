"""Thresholds that allow a post, remove it, or send it to a person."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.violations import actual_harm, flagged_labels, harm, most_flagged
from dissensus.data import DissensusError, Scale
from dissensus.data.wording import quoted
from dissensus.evaluation.held_out import HeldOut
from dissensus.models.judges import Conversion
from dissensus.models.prediction import PoolPrediction

ACTIONS = ("allow", "review", "remove")
TRUTHS = ("violations", "fine", "tied")
NEVER = 1.0  # as a threshold for removing


@dataclass(frozen=True)
class Policy:
    """A rule that allows a post, removes it, or sends it to review.

    A post that is unlike those that the model learnt from always goes to review.

    Attributes:
        flagged: the labels that are violations. A post's harm is the probability that an annotator
            gives it one of them.
        allow_below, remove_from: thresholds on the harm. Between them a post goes to review.
            With a `remove_from` of 1, nothing is removed.
        review_from: a post that is at least this uncertain goes to review, whatever its harm.
        max_missed, max_wrongful: the ceilings that `Run.choose_policy` chose the thresholds for: on
            the share of the violations that are allowed, and of the removals that are fine. A
            queue warns when its posts pass them.

    Example:
        >>> policy = Policy(["offensive"], allow_below=0.2, remove_from=0.8)
        >>> policy.tried_on(run.held_out()).counts.index.tolist()
        ['allow', 'review', 'remove']
    """

    flagged: tuple[str, ...]
    _: KW_ONLY
    allow_below: float = 0.3
    remove_from: float = 0.7
    review_from: float | None = None
    max_missed: float | None = None
    max_wrongful: float | None = None

    def __post_init__(self) -> None:
        labels = [self.flagged] if isinstance(self.flagged, str) else self.flagged
        object.__setattr__(self, "flagged", tuple(labels))
        if not self.flagged:
            raise DissensusError("Say which labels count as a violation (--flag).")
        thresholds = self.allow_below, self.remove_from, self.review_from or 0
        if not all(0 <= threshold <= 1 for threshold in thresholds):
            raise DissensusError("A threshold is a number from 0 to 1.")
        if self.allow_below > self.remove_from:
            raise DissensusError("The threshold for allowing can't be above that for removing.")
        if not all(0 <= (ceiling or 0) < 1 for ceiling in (self.max_missed, self.max_wrongful)):
            raise DissensusError("A ceiling is a share from 0 to under 1, such as 0.05 for 5%.")

    @property
    def removes(self) -> bool:
        """Whether it can remove any post."""
        return self.remove_from < NEVER

    def describe(self) -> str:
        """The rule in words."""
        uncertain = ""
        if self.review_from is not None:
            uncertain = f", any with an uncertainty of {self.review_from:g} or more"
        labels = quoted(self.flagged, last="or")
        if len(self.flagged) > 6 and pd.to_numeric(pd.Series(self.flagged), "coerce").notna().all():
            low, *_, high = sorted(self.flagged, key=float)
            labels = f'one of {len(self.flagged)} labels from "{low}" to "{high}"'
        below, start = (f"{100 * each:.10g}%" for each in (self.allow_below, self.remove_from))
        if self.allow_below:
            rule = f"Allow a post if its chance of {labels} is under {below}."
            removal = f" Remove it if that is {start} or more."
        else:
            rule = "Allow no post unread."
            removal = f" Remove one if its chance of {labels} is {start} or more."
        rule += removal if self.removes else " Remove none."
        unfamiliar = "any post unlike those that the model learnt from"
        return f"{rule} Review the rest{uncertain}, and {unfamiliar}."

    def check_against(self, scale: Scale) -> None:
        """Refuse labels that the scale lacks, and an uncertainty that no post can reach."""
        flagged_labels(scale, self.flagged)
        if (self.review_from or 0) > scale.most_variance:
            raise DissensusError(f"On this scale, uncertainty is at most {scale.most_variance:g}.")

    def apply_to_pool(self, pool: PoolPrediction, scale: Scale) -> pd.DataFrame:
        """The `harm` and the `action` for each post that a model has predicted."""
        return self.apply(
            pool.shares, scale, uncertainty=pool.uncertainty, unfamiliar=pool.unfamiliar
        )

    def apply(
        self,
        shares: np.ndarray,
        scale: Scale,
        *,
        uncertainty: np.ndarray | None = None,
        unfamiliar: np.ndarray | None = None,
    ) -> pd.DataFrame:
        """The `harm` and the `action` for each expected split of the votes (posts × labels).

        Args:
            uncertainty: of each post; by default, the variance of its shares.
            unfamiliar: whether each post is unlike those that the model learnt from; by default no.
        """
        self.check_against(scale)
        chance = harm(shares, scale, self.flagged)
        exact = chance.astype(float)  # or the thresholds would be rounded to its precision
        removed = (exact >= self.remove_from) & self.removes
        action = np.select([exact < self.allow_below, removed], ["allow", "remove"], "review")
        if self.review_from is not None:
            uncertainty = scale.variance(shares) if uncertainty is None else uncertainty
            action = np.where(uncertainty >= self.review_from, "review", action)
        if unfamiliar is not None:
            action = np.where(unfamiliar, "review", action)
        return pd.DataFrame({"harm": chance, "action": action})

    def tried_on(self, held_out: HeldOut) -> "Consequences":
        """What the policy would have done with posts whose labels are known.

        Args:
            held_out: a run's `held_out()`. A violation is a post that most of its annotators
                flagged; an even split follows the run's tie rule.
        """
        dataset, pool = held_out.dataset, held_out.as_new_posts
        violation = most_flagged(dataset, self.flagged)
        truth = np.select([violation == 1, violation == 0], ["violations", "fine"], "tied")
        done = self.apply_to_pool(pool, dataset.scale)
        posts = dataset.items.filter(["text", "context"]).assign(
            harm=done["harm"].to_numpy(),
            flagged_by=actual_harm(dataset, self.flagged),
            action=pd.Categorical(done["action"], ACTIONS),
            truth=pd.Categorical(truth, TRUTHS),
            unfamiliar=pool.unfamiliar,
        )
        return Consequences(posts)


@dataclass(frozen=True)
class Consequences:
    """What a policy would have done with held-out posts.

    Attributes:
        posts: each one's `text`, any `context`, predicted `harm`, the share that it was really
            `flagged_by`, the `action` ("allow", "review" or "remove"), the `truth` by its
            annotators ("violations", "fine" or "tied"), and whether it is `unfamiliar`.
    """

    posts: pd.DataFrame

    @property
    def counts(self) -> pd.DataFrame:
        """How many posts have each action (rows) and each truth (columns)."""
        return self.posts.groupby(["action", "truth"], observed=False).size().unstack()

    @property
    def wrongful_removals(self) -> pd.DataFrame:
        """The removed posts that weren't violations."""
        return self.posts.query("action == 'remove' and truth == 'fine'")

    @property
    def missed_violations(self) -> pd.DataFrame:
        """The allowed posts that were violations."""
        return self.posts.query("action == 'allow' and truth == 'violations'")

    def describe(self) -> str:
        """The work that is left to people, and both kinds of mistake with their 95% intervals."""
        from dissensus.findings.policy import policy_findings

        return " ".join(map(str, policy_findings(self)))


def actions_by_answer(policy: Policy, conversion: Conversion) -> pd.DataFrame | None:
    """What a policy does with each of a judge's labels, or with each stretch of its scores.

    Columns: the `action`, and for scores the stretch's `low` end. None for a judge whose
    answers are several probabilities.
    """
    scale = conversion.scale
    if conversion.kind == "labels":
        chances = conversion.chances(np.eye(len(scale)))
        return policy.apply(chances, scale).set_axis(scale.labels)[["action"]]
    if conversion.kind == "probabilities" and not scale.positive:
        return None
    points = conversion.sign * np.array(conversion.points)
    scores = np.unique(np.linspace(points[:-1], points[1:], 200) if len(points) > 1 else points)
    answers = scores[:, None] if conversion.kind == "scores" else np.c_[1 - scores, scores]
    table = policy.apply(conversion.chances(answers), scale).assign(score=scores)
    stretch = (table["action"] != table["action"].shift()).cumsum()
    return table.groupby(stretch).agg(action=("action", "first"), low=("score", "min"))
