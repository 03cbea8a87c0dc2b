"""How often a chosen policy breaks its guarantee, in simulation."""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))

from dissensus.review.guarantee import choose_policy
from tests.review.simulated_posts import draw, is_broken, sample

WORLDS = {
    "A good model": {},
    "A weak one": {"skill": 1.0},
    "An overconfident one": {"bias": 2.0},
    "Rare violations": {"base": -5.0},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int)
    trials, rng = parser.parse_args().trials, np.random.default_rng(0)
    print("| Model | Test posts | Broken | Reviewed | Removes anything |\n|---|---|---|---|---|")
    for name, world in WORLDS.items():
        population = draw(rng, 1_000_000, **world)
        for size in (500, 5000):
            chosen = [
                choose_policy(sample(rng, size, **world), None, 0.1, 0.1) for _ in range(trials)
            ]
            outcomes = [
                (is_broken(c.policy, *population), c.reviewed, c.policy.removes) for c in chosen
            ]
            broken, reviewed, removes = np.mean(outcomes, axis=0)
            print(
                f"| {name} | {size:,} | {broken:.1%} | {reviewed:.0%} | {removes:.0%} |", flush=True
            )


if __name__ == "__main__":
    main()
