"""How many more labels each item should get from a budget, and what they are likely to bring.

The aim is that as many items as possible end with the label that most of all possible annotators
would choose. A tie has no label, so one more vote on a narrow majority can make things worse.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import betainc

from dissensus.agreement.majority import NO_MAJORITY, alike, differ, winners
from dissensus.agreement.matrix import vote_patterns
from dissensus.agreement.vote_model import VoteModel
from dissensus.data import Scale, Ties

MOST_AN_ITEM = 8
LEAST_GAIN = 0.002  # per label, in the chance that its item ends with the true majority
SURE, LOPSIDED = 0.9, 0.75
CELLS, CELLS_AT_ONCE = 8_000_000, 1_000_000  # drawn for a simulation
REFITS = 40


def surely_split(votes: np.ndarray, scale: Scale) -> np.ndarray:
    """The items on which it is 90% sure that neither of two sides outnumbers the other 3 to 1.

    The sides are the two leading labels. On a long scale they are its outer thirds, if those hold
    nearly all the votes.
    """
    sides = np.sort(votes, axis=1)[:, -2:] if len(scale) > 1 else np.c_[votes * 0, votes]
    if scale.is_long:
        ends = np.stack([scale.positions < 1 / 3, scale.positions > 2 / 3], axis=1)
        sides = votes @ ends
        sides *= sides.sum(axis=1, keepdims=True) >= SURE * votes.sum(axis=1, keepdims=True)
    first, second = sides.T + 1
    return betainc(first, second, LOPSIDED) - betainc(first, second, 1 - LOPSIDED) >= SURE


def allocate(
    votes: np.ndarray,
    room: np.ndarray,
    budget: int,
    model: VoteModel,
    scale: Scale,
    ties: Ties,
    rng: np.random.Generator,
) -> np.ndarray:
    """The number of labels to buy for each item, greedily by the expected gain per label.

    Args:
        votes: items × labels.
        room: the most that each item can get.
    """
    room = np.where(surely_split(votes, scale), 0, np.minimum(room, MOST_AN_ITEM))
    patterns, which, _ = vote_patterns(votes)
    curves = _chances_of_ending_right(patterns, model, scale, ties, rng)
    kinds, kind, _ = vote_patterns(np.c_[which, room])
    steps = [_steps(curves[pattern, : most + 1]) for pattern, most in kinds]
    offers = [(item, *step) for item in rng.permutation(len(votes)) for step in steps[kind[item]]]
    bought = np.zeros(len(votes), dtype=int)
    for item, start, stop, _ in sorted(offers, key=lambda offer: -offer[-1]):
        if bought[item] == start and stop - start <= budget:
            bought[item], budget = stop, budget - (stop - start)
    if bought.any() and budget < MOST_AN_ITEM:  # the last few labels go where they can't make a tie
        gains = np.diff(curves, append=0)[which, bought]
        harmless = pd.Series(gains)[(gains >= 0) & (bought < room)]
        bought[harmless.nlargest(budget).index] += 1
    return bought


def _steps(curve: np.ndarray) -> list[tuple[int, int, float]]:
    """The numbers of labels that are worth stopping at: from, to, and the gain for each label."""
    steps, start = [], 0
    while start < len(curve) - 1:
        gains = (curve[start + 1 :] - curve[start]) / np.arange(1, len(curve) - start)
        if gains.max() < LEAST_GAIN:
            break
        stop = start + 1 + int(gains.argmax())
        steps.append((start, stop, float(gains.max())))
        start = stop
    return steps


def _chances_of_ending_right(
    patterns: np.ndarray, model: VoteModel, scale: Scale, ties: Ties, rng: np.random.Generator
) -> np.ndarray:
    """The simulated chance of ending with the true majority: patterns × 0, 1, 2… more labels."""
    draws, curves = int(np.clip(CELLS / 2 / patterns.size, 100, 20_000)), []
    for votes in _batches(patterns, draws):
        splits = model.draw_splits(votes, draws, rng)
        truth, bounds = _true_majority(splits, scale), splits.cumsum(axis=-1)
        counts, curve = np.repeat(votes[:, None], draws, axis=1), []
        for _ in range(MOST_AN_ITEM + 1):
            curve.append(_is_right(winners(counts, scale, ties), truth, scale).mean(axis=1))
            chosen = (bounds < rng.random((*truth.shape, 1))).sum(axis=-1, keepdims=True)
            counts += chosen == np.arange(len(scale))
        curves.append(np.stack(curve, axis=1))
    return np.concatenate(curves)


def forecast(
    votes: np.ndarray,
    bought: np.ndarray,
    model: VoteModel,
    scale: Scale,
    ties: Ties,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """What `Plan.forecast` holds. Each refit of the model simulates the labels several times."""
    chosen, more = votes[bought > 0], bought[bought > 0]
    draws = int(np.clip(CELLS / REFITS / max(chosen.size, 1), 1, 25))
    was = winners(chosen, scale, ties)[:, None]
    untouched = (winners(votes[bought == 0], scale) == NO_MAJORITY).sum()
    outcomes = np.zeros((REFITS, draws, 3))
    outcomes[..., 0] = untouched
    for refit in range(REFITS if len(chosen) else 0):
        splits = model.refit(votes, rng).draw_splits(chosen, draws, rng)
        counts = chosen[:, None] + rng.multinomial(more[:, None], splits)
        now, truth = winners(counts, scale, ties), _true_majority(splits, scale)
        gained = _is_right(now, truth, scale).astype(int) - _is_right(was, truth, scale)
        tied, flipped = winners(counts, scale) == NO_MAJORITY, differ(was, now, scale)
        outcomes[refit] += np.stack([tied, flipped, gained], axis=-1).sum(axis=0)
    simulated = pd.DataFrame(outcomes.reshape(-1, 3), columns=["tied", "flipped", "gained"])
    mean, margin = simulated.mean(), 2 * simulated.std()
    table = {
        "now": [(winners(votes, scale) == NO_MAJORITY).sum(), 0, 0],
        "value": mean.round(),
        "low": np.floor(mean - margin).clip(lower=[untouched, 0, -np.inf]),
        "high": np.ceil(mean + margin),
    }
    return pd.DataFrame(table).astype(int).rename_axis("items")


def _true_majority(splits: np.ndarray, scale: Scale) -> np.ndarray:
    """The majority label of all possible annotators; on a long scale, their median."""
    return (splits.cumsum(axis=-1) >= 0.5 if scale.is_long else splits).argmax(axis=-1)


def _is_right(label: np.ndarray, truth: np.ndarray, scale: Scale) -> np.ndarray:
    return (label != NO_MAJORITY) & alike(scale)[label, truth]


def _batches(votes: np.ndarray, draws: int) -> list[np.ndarray]:
    """A few rows at a time, so that their draws fit in memory."""
    rows = max(CELLS_AT_ONCE // (draws * votes.shape[1]), 1)
    return [votes[start:stop] for start, stop in pairwise(range(0, len(votes) + rows, rows))]
