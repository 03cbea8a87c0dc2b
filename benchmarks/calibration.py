"""How often each test raises a false alarm, and how often it finds a planted effect."""

import argparse

import numpy as np
import pandas as pd

from dissensus import Dataset, Scale, cluster_annotators, compare_groups, measure_agreement
from dissensus.agreement.cohesion import measure_cohesion
from dissensus.agreement.kappa import excess_kappa
from dissensus.agreement.rates import compare_rates
from dissensus.agreement.representation_gap import representation_gap
from dissensus.agreement.significance import LEVEL
from dissensus.clustering.halves import cluster_halves
from dissensus.clustering.verdict import cluster_shuffles, judge_clusters

GROUPS = np.repeat(["a", "b", "c"], [22, 14, 12])
ITEMS, PER_ITEM = 300, 8
SCENARIOS = ("no effect", "harder items", "planted effect")


def simulate(scenario: str, seed: int) -> Dataset:
    """Annotators who differ in strictness (SD 0.7 logits), on items that are half easy, half hard.

    With "harder items", group c is three times as likely as the others to get a hard one. With a
    "planted effect", it adds 4 logits to a third of the items that the rest find harmless.
    """
    rng = np.random.default_rng(seed)
    hard = np.arange(ITEMS) % 2 == 0
    severity = np.where(hard, 0, rng.choice([-3, 3], ITEMS)) + rng.normal(0, 0.7, ITEMS)
    concern = np.arange(ITEMS) % 3 == 0
    severity[concern & (scenario == "planted effect")] = -2
    favoured = np.outer(np.where(hard, 1, -1), GROUPS == "c") * (scenario == "harder items")
    draw = (
        rng.gumbel(size=favoured.shape) + rng.normal(0, 0.3, len(GROUPS)) + np.log(3) * favoured / 2
    )
    who, what = np.argsort(-draw)[:, :PER_ITEM].ravel(), np.repeat(np.arange(ITEMS), PER_ITEM)
    logit = severity[what] + rng.normal(0, 0.7, len(GROUPS))[who]
    logit += 4 * (scenario == "planted effect") * concern[what] * (GROUPS[who] == "c")
    label = (rng.logistic(size=len(logit)) < logit).astype(int)
    return Dataset(
        pd.DataFrame({"item": what, "annotator": who, "label": label}),
        Scale("binary", ("0", "1")),
        annotators=pd.DataFrame({"group": GROUPS}),
    )


def rejections(dataset: Dataset, seed: int) -> dict[str, bool]:
    """Which tests declare an effect. Fewer permutations than the product's keep this affordable."""
    groups, agreement = dataset.groups("group"), measure_agreement(dataset)
    excess = excess_kappa(dataset, agreement.rules, seed=seed)
    cohesion = measure_cohesion(dataset, "group", permutations=119, seed=seed)
    p = {
        "ANOVA on kappa (no verdict rests on it)": compare_groups(agreement.kappa, groups).p,
        "Representation gap": representation_gap(excess, groups).p,
        "Label rates": compare_rates(dataset, groups, permutations=199, seed=seed).p,
        "Cohesion, any group": cohesion["association_p"].min(),
    }
    for method in ("kpca", "lean"):
        clustering = cluster_annotators(dataset, method, 3, seed=seed)
        verdict = judge_clusters(
            dataset,
            clustering,
            halves=cluster_halves(dataset, clustering.tree, splits=3, ks=[3], seed=seed),
            shuffles=cluster_shuffles(dataset, method, 19, seed),
            seed=seed,
        )
        p[f"`{method}` clusters follow the trait"] = verdict.traits["corrected_p"].min()
        p[f"`{method}` clusters are camps"] = 0 if "camps" in verdict.kind else 1
    return {test: bool(value <= LEVEL) for test, value in p.items()}


def rates(scenario: str, datasets: int) -> pd.Series:
    """The share of datasets on which each test rejects."""
    return pd.DataFrame([rejections(simulate(scenario, n), n) for n in range(datasets)]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000, help="a tenth as many when planted")
    datasets = parser.parse_args().datasets
    sizes = datasets, datasets, datasets // 10
    table = pd.DataFrame(dict(zip(SCENARIOS, map(rates, SCENARIOS, sizes), strict=True)))
    print("| Test |", " | ".join(name.capitalize() for name in table), "|\n|---|---|---|---|")
    for test, row in table.iterrows():
        print(f"| {test} |", " | ".join(f"{rate:.1%}" for rate in row), "|")


if __name__ == "__main__":
    main()
