"""How often an audit says that a judge takes a side, and how long a large one takes."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import scale
from calibration import SCENARIOS, severities, simulate

from dissensus import SavedClustering, cluster_annotators, read_judges
from dissensus.bias.sides import measure_sides, recluster
from dissensus.clustering.clusters import with_clusterings
from dissensus.evaluation.judges import cross_fit
from dissensus.importing.demo.simulation import OFFENCE


def takes_a_side(dataset, scenario, seed, traits):
    """The judge sees each item's severity through noise, and knows nothing of any group."""
    rng = np.random.default_rng([seed, 1])
    severity = severities(scenario, np.random.default_rng(seed))
    scores = pd.Series(severity + rng.normal(0, 1, len(severity))).rename(str)
    dataset = dataset.replace(items=dataset.items.assign(score=scores))
    sides = measure_sides(
        cross_fit(read_judges(dataset)[0], dataset), traits, recluster(dataset, traits)
    )
    return any(side.found for side in sides.values())


def by_trait(scenario, seed, idle_traits=0):
    dataset, rng = simulate(scenario, seed), np.random.default_rng([seed, 2])
    idle = {f"idle {n}": rng.choice(["x", "y"], 48) for n in range(idle_traits)}
    dataset = dataset.replace(annotators=dataset.annotators.assign(**idle))
    return takes_a_side(dataset, scenario, seed, dataset.traits)


def by_cluster(scenario, seed):
    """Here nobody differs in strictness, which a judge could rightly be said to side with."""
    dataset = simulate(scenario, seed, strictness=0)
    found = SavedClustering.of("clusters", cluster_annotators(dataset, k=3, seed=seed))
    return takes_a_side(with_clusterings(dataset, [found]), scenario, seed, ["clusters"])


def sides(datasets):
    tests = {
        "One trait": by_trait,
        "Six traits": lambda scenario, seed: by_trait(scenario, seed, 5),
        "Three clusters": by_cluster,
    }
    for name, test in tests.items():
        rates = [np.mean([test(each, seed) for seed in range(datasets)]) for each in SCENARIOS]
        print(f"| {name} |", " | ".join(f"{rate:.1%}" for rate in rates), "|", flush=True)


def speed(labels):
    """Three judges give scores, and two give labels."""
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(1)
        scale.simulate(labels, folder)
        offence = scale.posts(labels, np.random.default_rng(0))["kind"].map(OFFENCE).astype(float)
        odds = {f"judge {n}": offence + rng.normal(1, n, len(offence)) for n in range(1, 6)}
        answers = pd.DataFrame(odds)
        answers[["judge 4", "judge 5"]] = np.where(answers.iloc[:, 3:] > 0, "yes", "no")
        answers.to_csv(folder / "answers.csv", index_label="item")
        scale.command(folder, "import", "labels.csv", "--name", "crowd")
        judges = scale.command(folder, "audit", "crowd", "answers.csv")["judges"]
        print(pd.DataFrame(judges)[["judge", "kind", "kappa", "can_replace", "sides_with"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["sides", "speed"])
    parser.add_argument("size", type=int, help="simulated datasets a cell, or labels")
    arguments = parser.parse_args()
    {"sides": sides, "speed": speed}[arguments.part](arguments.size)
