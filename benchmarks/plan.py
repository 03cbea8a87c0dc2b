"""Hide some of a corpus's real labels, and buy them back by the plan, uniformly and at random."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import FILES, load

from dissensus.agreement.allocation import allocate, forecast
from dissensus.agreement.majority import NO_MAJORITY, differ, winners
from dissensus.agreement.vote_model import VoteModel
from dissensus.data.dataset import tally


def uniformly(room, budget, rng):
    """One more for every item in turn."""
    item = np.repeat(np.arange(len(room)), room)
    turn = pd.Series(item).groupby(item).cumcount() + rng.random(len(item))
    return np.bincount(item[np.argsort(turn)[:budget]], minlength=len(room))


def at_random(room, budget, rng):
    item = np.repeat(np.arange(len(room)), room)
    return np.bincount(rng.permutation(item)[:budget], minlength=len(room))


def trial(dataset, shown, budget, seed):
    """Each item keeps `shown` of its labels, and the others can be bought in a random order."""
    rng, scale = np.random.default_rng(seed), dataset.scale
    item, _, label = dataset.codes
    place = pd.Series(rng.random(len(item))).groupby(item).rank().to_numpy()

    def votes(more):
        seen = place <= (shown + np.broadcast_to(more, len(dataset.items)))[item]
        return tally(item[seen], label[seen], (len(dataset.items), len(scale)))

    start, everything = votes(0), votes(len(item))
    room, full = (everything - start).sum(axis=1), winners(everything, scale)
    model = VoteModel.fit(start, scale)
    planned = allocate(start, room, budget, model, scale, "drop", rng)
    spent = planned.sum()
    ways = {"before": 0, "plan": planned}
    ways |= {"uniform": uniformly(room, spent, rng), "random": at_random(room, spent, rng)}
    ends = {name: winners(votes(bought), scale) for name, bought in ways.items()}
    row = {name: (end == full)[full != NO_MAJORITY].mean() for name, end in ends.items()}
    expected = forecast(start, planned, model, scale, "drop", rng)
    actual = {
        "tied": (ends["plan"] == NO_MAJORITY).sum(),
        "flipped": differ(ends["before"], ends["plan"], scale).sum(),
    }
    for name, count in actual.items():
        low, value, high = expected.loc[name, ["low", "value", "high"]]
        row |= {f"{name} forecast": value, name: count, f"{name} held": low <= count <= high}
    return row | {"spent": spent, "won": row["plan"] > max(row["uniform"], row["random"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds the corpora")
    parser.add_argument("--corpus", choices=FILES, default="popquorn")
    parser.add_argument("--positive", nargs="*", help="labels, to make the scale binary")
    parser.add_argument("--shown", type=int, nargs="+", default=[3, 4])
    parser.add_argument("--budgets", type=int, nargs="+", default=[500, 1500])
    parser.add_argument("--trials", type=int, default=40)
    arguments = parser.parse_args()
    dataset = load(arguments.folder, arguments.corpus)
    dataset = dataset.binarised(arguments.positive) if arguments.positive else dataset
    means = {
        (shown, budget): pd.DataFrame(
            [trial(dataset, shown, budget, seed) for seed in range(arguments.trials)]
        ).mean()
        for shown in arguments.shown
        for budget in arguments.budgets
    }
    print(pd.DataFrame(means).rename_axis(columns=["shown", "budget"]).round(3).to_string())


if __name__ == "__main__":
    main()
