"""Posts whose true rates of mistakes are known at any threshold."""

import numpy as np
import pandas as pd
from scipy.special import expit

from dissensus import Dataset, Scale, read_judges
from dissensus.evaluation.judges import as_held_out, cross_fit
from dissensus.review.guarantee import choose_policy
from dissensus.review.policy import actions_by_answer
from tests.helpers import held_out_from

BINARY = Scale("binary", ("fine", "hate"))


def draw(rng, size, skill=3.0, base=-2.0, bias=0.0):
    """Each post's chance of being a violation, and a harm that overstates its odds by `bias`."""
    odds = base + skill * rng.standard_normal(size)
    return expit(odds), expit(odds + bias)


def held_out(violation, harm, **items):
    """One annotator's label on each post, and a model that predicts this harm."""
    ids = [f"{n:06}" for n in range(len(harm))]
    labels = pd.DataFrame(
        {"item": ids, "annotator": "a", "label": np.take(BINARY.labels, violation)}
    )
    dataset = Dataset(labels, BINARY, items=pd.DataFrame(items, ids))
    return held_out_from(dataset, np.c_[1 - harm, harm][:, None], by_vote=False)


def sample(rng, size, **world):
    chance, harm = draw(rng, size, **world)
    return held_out((rng.random(size) < chance).astype(int), harm)


def is_broken(policy, chance, harm):
    """Whether a policy passes either of its ceilings on a whole population."""
    missed = chance[harm < policy.allow_below].sum() / chance.sum()
    removed = chance[harm >= policy.remove_from]
    wrongful = 1 - removed.mean() if policy.removes and len(removed) else 0
    return missed > policy.max_missed or wrongful > policy.max_wrongful


def breaks_with_a_judge(rng, size, ceiling=0.1):
    """Whether the policy of a judge that only says "hate" or "fine" is broken on its population.

    It passes a little more than the ceiling of the violations, so no post may be allowed.
    """
    violation = rng.random(size) < 0.3
    flags = rng.random(size) < np.where(violation, 1 - 1.1 * ceiling, 0.1)
    dataset = held_out(
        violation.astype(int), np.zeros(size), vendor=np.take(BINARY.labels, flags)
    ).dataset
    judged = cross_fit(read_judges(dataset, names=["vendor"])[0], dataset)
    policy = choose_policy(as_held_out(judged), None, ceiling, ceiling).policy
    return (actions_by_answer(policy, judged.conversion)["action"] != "review").any()
