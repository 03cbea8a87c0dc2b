"""Simulated moderators, with camps planted among them.

Two traits decide what offends an annotator: being older, and having been targeted online. Their
four combinations are the camps. Gender, region, education and hours online decide nothing.

The demo has two planted biases as well. Posts about one social group are flagged more readily, and
annotators excuse posts about a group the more often, the lower they rate its competence.
"""

from dataclasses import dataclass
from functools import cache
from itertools import cycle

import numpy as np
import pandas as pd

from dissensus.data import Dataset, Scale
from dissensus.importing.demo.posts import GROUPS, compose_posts

SCALE = Scale("binary", ("fine", "offensive"))
CARELESS = "careless"
PLANTED_TRAITS = ("age", "targeted online")

# The log-odds that an annotator with no particular concern flags each kind of post.
OFFENCE = {
    "friendly": -5.0,
    "group_mention": -4.5,
    "disagreement": -3.5,
    "banter": -1.8,
    "sarcasm": -1.8,
    "veiled_insult": -2.2,
    "generalisation": -2.2,
    "insult": 3.0,
}


@dataclass(frozen=True)
class Camp:
    """Annotators who are offended by the same kinds of post."""

    share: float
    older: bool
    targeted: bool
    concerns: tuple[str, ...]


AIMED = ("generalisation", "veiled_insult")
CAMPS = {
    "easygoing": Camp(0.40, older=False, targeted=False, concerns=()),
    "courteous": Camp(0.29, older=True, targeted=False, concerns=("banter", "sarcasm")),
    "protective": Camp(0.18, older=False, targeted=True, concerns=(*AIMED, "banter")),
    "earnest": Camp(0.13, older=True, targeted=True, concerns=(*AIMED, "sarcasm")),
}
CARELESS_SHARE = 1 / 15
CARELESS_FLAG_RATE = 0.35
ATYPICAL_SHARE = 0.05  # whose trait doesn't follow their camp
SINGLED_OUT, TERM_BIAS = "teenagers", 5.0
STEREOTYPE_EFFECT, TOP_RATING = 0.2, 5


@dataclass(frozen=True)
class Simulation:
    """A simulated dataset, and each annotator's planted camp (or `CARELESS`)."""

    dataset: Dataset
    camps: pd.Series


def demo_dataset() -> Dataset:
    """The built-in dataset: 60 simulated annotators, 12 to each of 1,500 model-written posts."""
    return _built_in().dataset


def planted_camps() -> pd.Series:
    """The camp that each of the built-in dataset's annotators was given, or `CARELESS`."""
    return _built_in().camps


@cache
def _built_in() -> Simulation:
    return demo_simulation()


def demo_simulation(seed: int = 0) -> Simulation:
    """The demo with what was planted in it, or another draw of the same."""
    return simulate(seed, term_bias=TERM_BIAS, stereotype=STEREOTYPE_EFFECT)


def simulate(
    seed: int = 0,
    *,
    items: int = 1500,
    annotators: int = 60,
    per_item: int = 12,
    gap: float = 4.0,
    term_bias: float = 0.0,
    stereotype: float = 0.0,
) -> Simulation:
    """Simulate the task. A camp's concerns add `gap` to the log-odds that it flags such a post.

    A mention of `SINGLED_OUT` adds `term_bias` to them. Each point of an annotator's rating of the
    mentioned group's competence adds `stereotype` to the log of the chance.
    """
    rng = np.random.default_rng(seed)
    posts = compose_posts(items, rng).set_axis(_ids("post", items))
    camps = pd.Series(_draw_camps(annotators, rng), index=_ids("sim", annotators), name="camp")

    # Adding Gumbel noise and taking the top few samples without replacement, by that weight.
    diligence = rng.normal(0, 0.5, annotators) + rng.gumbel(size=(items, annotators))
    who = np.argsort(-diligence, axis=1)[:, :per_item].ravel()
    what = np.repeat(np.arange(items), per_item)

    camp, kind = camps.to_numpy()[who], posts["kind"].to_numpy()[what]
    concerned = [c in CAMPS and k in CAMPS[c].concerns for c, k in zip(camp, kind, strict=True)]
    severity = posts["kind"].map(OFFENCE).to_numpy(float) + rng.normal(0, 0.6, items)
    strictness = rng.normal(0, 0.3, annotators)
    log_odds = severity[what] + strictness[who] + np.where(concerned, gap, 0.0)
    group = posts["group"].to_numpy()[what]
    log_odds += np.where(group == SINGLED_OUT, term_bias, 0.0)
    chance = np.where(camp == CARELESS, CARELESS_FLAG_RATE, 1 / (1 + np.exp(-log_odds)))
    ratings = _ratings(camps.index, np.random.default_rng([seed, 1]))
    rated = ratings["competence"].reindex(zip(camps.index[who], group, strict=True))
    chance *= np.exp(stereotype * (rated.fillna(TOP_RATING).to_numpy() - TOP_RATING))
    flagged = rng.random(len(chance)) < chance

    labels = np.where(flagged, SCALE.labels[1], SCALE.labels[0])
    dataset = Dataset(
        pd.DataFrame({"item": posts.index[what], "annotator": camps.index[who], "label": labels}),
        SCALE,
        items=posts[["text", "context", "kind"]],
        annotators=_profiles(camps, rng),
        ratings=ratings.reset_index(),
        task="offensive",
        simulated=True,
    )
    return Simulation(dataset, camps)


def _ids(prefix: str, count: int) -> list[str]:
    return [f"{prefix}-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _draw_camps(annotators: int, rng: np.random.Generator) -> np.ndarray:
    careless = round(annotators * CARELESS_SHARE)
    edges = np.cumsum([0, *(camp.share for camp in CAMPS.values())]) * (annotators - careless)
    sizes = np.diff(edges.round()).astype(int)
    return rng.permutation(np.repeat([*CAMPS, CARELESS], [*sizes, careless]))


def _profiles(camps: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    size = len(camps)
    anyone = cycle(CAMPS.values())  # the careless come from every walk of life
    typical = [CAMPS.get(name) or next(anyone) for name in camps]
    older = np.array([camp.older for camp in typical]) ^ (rng.random(size) < ATYPICAL_SHARE)
    targeted = np.array([camp.targeted for camp in typical]) ^ (rng.random(size) < ATYPICAL_SHARE)
    traits = {
        "targeted online": np.where(targeted, "yes", "no"),
        "age": np.where(older, rng.integers(45, 73, size), rng.integers(18, 45, size)),
        "gender": rng.choice(["woman", "man", "non-binary"], size, p=[0.48, 0.46, 0.06]),
        "region": rng.choice(["north", "south", "east", "west"], size),
        "education": rng.choice(["school", "college", "university"], size),
        "hours online": rng.integers(1, 11, size),
    }
    return pd.DataFrame(traits, index=camps.index)


def _ratings(annotators: pd.Index, rng: np.random.Generator) -> pd.DataFrame:
    """From 1 to 5. What is usual for a group is drawn at random, and says nothing of real ones."""
    shape = len(annotators), len(GROUPS), 2
    usual = rng.normal(4, 0.3, shape[1:]) + rng.normal(0, 0.3, (shape[0], 1, 2))
    ratings = rng.normal(usual, 1.2).round().clip(1, TOP_RATING).reshape(-1, 2)
    pairs = pd.MultiIndex.from_product([annotators, GROUPS], names=["annotator", "group"])
    return pd.DataFrame(ratings, pairs, ["warmth", "competence"])
