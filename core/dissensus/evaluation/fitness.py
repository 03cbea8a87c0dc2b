"""Whether a model is fit to use: what its predictions find on held-out posts, and get wrong."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from dissensus.agreement.majority import differ
from dissensus.agreement.violations import flagged_labels, harm, most_flagged
from dissensus.data.result import Result
from dissensus.evaluation.comparison import Results, on_common_items, strongest_baseline
from dissensus.evaluation.held_out import HeldOut, highest_first
from dissensus.models.baselines import MAJORITY

Use = Literal["acting alone", "ordering a queue", "suggesting labels", "nothing shown", "too few"]

FEWEST_POSTS = 10  # on each side: violations and others, or the commonest label and others
TOP = 0.2  # of the posts, as the front of a queue
# Each of these must hold at the worse end of a 95% interval.
LEAST_FOUND, MOST_WRONG_FLAGS, MOST_OTHERS_FLAGGED = 0.8, 0.1, 0.2
LEAST_IN_TOP = 0.25
LEAST_RIGHT = 0.9
SELDOM = 0.5


@dataclass(frozen=True)
class Share:
    """A `count` out `of` some posts, as a `share` with its 95% Wilson interval; NaN of none."""

    count: int
    of: int
    share: float
    low: float
    high: float

    @classmethod
    def true_in(cls, outcomes: np.ndarray) -> "Share":
        """From a yes or no for each post."""
        count, of = int(outcomes.sum()), len(outcomes)
        if not of:
            return cls(0, 0, math.nan, math.nan, math.nan)
        low, high = scipy.stats.binomtest(count, of).proportion_ci(method="wilson")
        return cls(count, of, count / of, float(low), float(high))


@dataclass(frozen=True)
class Fitness(Result):
    """How the predicted majority, as `predict` writes it by default, does on held-out posts.

    A violation is a post that most annotators gave a flagged label, under the run's tie rule. A
    flag is a post whose predicted majority is such a label.

    Attributes:
        use: what the intervals show it to be good for: "acting alone", "ordering a queue",
            "suggesting labels" (where no label is flagged), "nothing shown", or "too few" posts.
        flagged: the labels that count as violations. Without any, the next four are of no posts.
        found: the violations that it flags.
        wrong_flags: its flags that aren't violations.
        others_flagged: the posts that aren't violations, and that it flags.
        in_top_fifth: the violations that are among the fifth of the posts with the most harm.
        right: the posts whose actual majority it predicts; on a long scale, nearly.
        commonest, guessing: the most frequent actual majority, and how often that label is right.
        seldom_found: where no label is flagged, those that it clearly finds under half the time.
        posts: how many were held out.
        undecided: how many of those are tied, and count as neither right nor wrong.
        by_repeat: the share `found` in each repeat, or `right` where no label is flagged. All the
            other fields are of the first repeat, with every fold of it.
    """

    use: Use
    flagged: tuple[str, ...]
    found: Share
    wrong_flags: Share
    others_flagged: Share
    in_top_fifth: Share
    right: Share
    commonest: str
    guessing: Share
    seldom_found: dict[str, Share]
    posts: int
    undecided: int
    by_repeat: tuple[float, ...]


def measure_fitness(repeats: Sequence[HeldOut], flagged: Collection[str] | None = None) -> Fitness:
    """Count what the first repeat's predictions find and get wrong, and say what follows.

    Args:
        repeats: the held-out predictions of each repeat, with its folds merged.
        flagged: by default the positive label, or the upper half of an ordinal scale.
    """
    held_out = repeats[0]
    scale, majority = held_out.dataset.scale, held_out.majority
    flagged = flagged_labels(scale, flagged)
    violation, other, flag = flag_outcomes(held_out, flagged)
    found, wrong_flags = _found(held_out, flagged), Share.true_in(other[flag & (violation | other)])
    others_flagged = Share.true_in(flag[other])
    in_top = Share.true_in(_in_top_fifth(held_out, flagged)[violation])

    decided, right = majority >= 0, _right(held_out)
    commonest = int(np.bincount(majority[decided], minlength=len(scale)).argmax())
    guessed = ~differ(np.full_like(majority, commonest), majority, scale)
    guessing = Share.true_in(guessed[decided])
    if flagged:
        seldom, use = {}, _use_for_flagging(found, wrong_flags, others_flagged, in_top)
    else:
        # Where only one of the two is right, how often that is the model: McNemar's test.
        wins = Share.true_in(~held_out.wrong[decided & (guessed == held_out.wrong)])
        seldom = _seldom_found(held_out)
        use = _use_for_labelling(right, guessing, wins, seldom)
    return Fitness(
        use=use,
        flagged=flagged,
        found=found,
        wrong_flags=wrong_flags,
        others_flagged=others_flagged,
        in_top_fifth=in_top,
        right=right,
        commonest=scale.labels[commonest],
        guessing=guessing,
        seldom_found=seldom,
        posts=len(majority),
        undecided=int((~(violation | other if flagged else decided)).sum()),
        by_repeat=tuple((_found(r, flagged) if flagged else _right(r)).share for r in repeats),
    )


def fitness_beside_baseline(
    runs: Mapping[str, Results], flagged: Collection[str] | None = None
) -> dict[str, Fitness]:
    """Each run's fitness on the items that they share, then that of any majority baseline."""
    runs = on_common_items(runs)
    each = {name: measure_fitness(results.repeats, flagged) for name, results in runs.items()}
    if baseline := strongest_baseline(runs).baseline:
        each[MAJORITY] = measure_fitness([baseline], flagged)
    return each


def _use_for_flagging(found: Share, wrong_flags: Share, others: Share, in_top: Share) -> Use:
    if min(found.of, others.of) < FEWEST_POSTS:
        return "too few"
    # Where nearly every post is a violation, flagging them all would pass the first two.
    if (
        found.low >= LEAST_FOUND
        and wrong_flags.high <= MOST_WRONG_FLAGS
        and others.high <= MOST_OTHERS_FLAGGED
    ):
        return "acting alone"
    return "ordering a queue" if in_top.low >= LEAST_IN_TOP else "nothing shown"


def _use_for_labelling(
    right: Share, guessing: Share, wins: Share, seldom: Mapping[str, Share]
) -> Use:
    if min(guessing.count, guessing.of - guessing.count) < FEWEST_POSTS:
        return "too few"
    if not wins.of or wins.low <= 0.5:
        return "nothing shown"
    return "acting alone" if right.low >= LEAST_RIGHT and not seldom else "suggesting labels"


def flag_outcomes(held_out: HeldOut, flagged: Collection[str]) -> tuple[np.ndarray, ...]:
    """Whether each post is a violation, is known not to be one, and is flagged by the model."""
    dataset = held_out.dataset
    actual = most_flagged(dataset, flagged) if flagged else np.full(len(dataset.items), np.nan)
    flag = np.isin(dataset.scale.labels, list(flagged))[held_out.prediction.pool.label]
    return actual == 1, actual == 0, flag


def _found(held_out: HeldOut, flagged: Collection[str]) -> Share:
    violation, _, flag = flag_outcomes(held_out, flagged)
    return Share.true_in(flag[violation])


def _right(held_out: HeldOut) -> Share:
    return Share.true_in(~held_out.wrong[held_out.majority >= 0])


def _in_top_fifth(held_out: HeldOut, flagged: Collection[str]) -> np.ndarray:
    """Whether each post is in the fifth with the most harm. Tied posts take up room there too."""
    order = highest_first(harm(held_out.prediction.pool.shares, held_out.dataset.scale, flagged))
    return order.argsort() < round(TOP * len(order))


def _seldom_found(held_out: HeldOut) -> dict[str, Share]:
    """The labels that it clearly finds under half the time, those with the most posts first."""
    right, labels = ~held_out.wrong, held_out.dataset.scale.labels
    each = {label: Share.true_in(right[held_out.majority == n]) for n, label in enumerate(labels)}
    by_size = sorted(each.items(), key=lambda pair: -pair[1].of)
    return {label: found for label, found in by_size if found.high < SELDOM}
