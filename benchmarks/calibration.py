"""How often each test raises a false alarm, and how often it finds a planted effect."""

import argparse

import numpy as np
import pandas as pd

from dissensus import (
    Dataset,
    Scale,
    cluster_annotators,
    compare_groups,
    judge_release,
    measure_agreement,
)
from dissensus.agreement.cohesion import measure_cohesion
from dissensus.agreement.significance import LEVEL
from dissensus.clustering.validation import validate_by_halves
from dissensus.clustering.verdict import cluster_shuffles, judge_with

GROUPS = np.repeat(["a", "b", "c"], [22, 14, 12])
ITEMS, PER_ITEM = 300, 8
SCENARIOS = ("no effect", "harder items", "planted effect")


def every(nth: int) -> np.ndarray:
    """Whether each item is one of every so many: of two it is hard, and of three a concern."""
    return np.arange(ITEMS) % nth == 0


def severities(scenario: str, rng: np.random.Generator) -> np.ndarray:
    """The log-odds that a usual annotator flags each item."""
    severity = np.where(every(2), 0, rng.choice([-3, 3], ITEMS)) + rng.normal(0, 0.7, ITEMS)
    return np.where(every(3) & (scenario == "planted effect"), -2, severity)


def simulate(scenario: str, seed: int, strictness: float = 0.7) -> Dataset:
    """Annotators who differ in strictness (SD 0.7 logits), on items that are half easy, half hard.

    With "harder items", group c is three times as likely as the others to get a hard one. With a
    "planted effect", it adds 4 logits to a third of the items that the rest find harmless.
    """
    rng = np.random.default_rng(seed)
    severity = severities(scenario, rng)
    favoured = np.outer(np.where(every(2), 1, -1), GROUPS == "c") * (scenario == "harder items")
    draw = (
        rng.gumbel(size=favoured.shape) + rng.normal(0, 0.3, len(GROUPS)) + np.log(3) * favoured / 2
    )
    who, what = np.argsort(-draw)[:, :PER_ITEM].ravel(), np.repeat(np.arange(ITEMS), PER_ITEM)
    logit = severity[what] + rng.normal(0, strictness, len(GROUPS))[who]
    logit += 4 * (scenario == "planted effect") * every(3)[what] * (GROUPS[who] == "c")
    label = (rng.logistic(size=len(logit)) < logit).astype(int)
    return Dataset(
        pd.DataFrame({"item": what, "annotator": who, "label": label}),
        Scale("binary", ("0", "1")),
        annotators=pd.DataFrame({"group": GROUPS}),
    )


def group_tests(dataset: Dataset, seed: int) -> dict[str, bool]:
    """Which tests of a group difference declare one."""
    agreement = measure_agreement(dataset)
    release = judge_release(dataset, agreement, seed=seed)
    tests = release.uncorrected.iloc[0]
    cohesion = measure_cohesion(dataset, "group", permutations=119, seed=seed)
    anova = compare_groups(agreement.kappa, dataset.groups("group"))
    return {
        "ANOVA on kappa (no verdict rests on it)": anova.p <= LEVEL,
        "Representation gap": tests["kappa_p"] <= LEVEL,
        "Label rates": tests["rate_p"] <= LEVEL,
        "Advice to release annotator-level labels": release.form == "annotator-level",
        "Cohesion, any group": cohesion["association_p"].min() <= LEVEL,
    }


def cluster_tests(dataset: Dataset, seed: int) -> dict[str, bool]:
    """Which tests of a clustering declare an effect, on fewer shuffles than the product takes."""
    found = {}
    for method in ("kpca", "lean"):
        clustering = cluster_annotators(dataset, method, 3, seed=seed)
        verdict = judge_with(
            dataset,
            clustering,
            halves=validate_by_halves(dataset, clustering.tree, splits=3, ks=[3], seed=seed),
            shuffles=cluster_shuffles(dataset, method, 19, seed),
            seed=seed,
        )
        found[f"`{method}` clusters follow the trait"] = (
            verdict.traits["corrected_p"].min() <= LEVEL
        )
        found[f"`{method}` clusters are camps"] = "camps" in verdict.kind
    return found


FAMILIES = {"groups": group_tests, "clusters": cluster_tests}


def rates(family: str, scenario: str, datasets: int) -> pd.Series:
    """The share of datasets on which each test rejects."""
    return pd.DataFrame(
        [FAMILIES[family](simulate(scenario, n), n) for n in range(datasets)]
    ).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="+", choices=FAMILIES)
    parser.add_argument("--datasets", type=int, default=1000, help="a tenth as many when planted")
    arguments = parser.parse_args()
    sizes = dict(zip(SCENARIOS, arguments.datasets // np.array([1, 1, 10]), strict=True))
    print("| Test |", " | ".join(name.capitalize() for name in SCENARIOS), "|\n|---|---|---|---|")
    for family in arguments.families:
        table = pd.DataFrame({name: rates(family, name, size) for name, size in sizes.items()})
        for test, row in table.iterrows():
            print(f"| {test} |", " | ".join(f"{rate:.1%}" for rate in row), "|")


if __name__ == "__main__":
    main()
