"""The time for every agreement coefficient, and for a plan, on 200,000 simulated labels."""

import numpy as np
import pandas as pd
from timing import median_seconds, timed

from dissensus import Dataset, Scale, plan_labels
from dissensus.agreement.alpha import overall_alpha
from dissensus.agreement.coefficients import measure_coefficients

LABELS, BUDGET = 200_000, 10_000
DESIGNS = [  # the kind of scale, its labels, the labels an item, and the annotators
    ("binary", 2, 5, 1000),
    ("binary", 2, 2, 2),
    ("ordinal", 5, 10, 10),
    ("nominal", 28, 5, 1000),
    ("ordinal", 101, 5, 1000),
]


def simulated(kind, options, each, people):
    rng, place = np.random.default_rng(0), np.arange(LABELS)
    truth = rng.integers(options, size=LABELS // each)[place // each]
    label = np.where(rng.random(LABELS) < 0.6, truth, rng.integers(options, size=LABELS))
    table = pd.DataFrame({"item": place // each, "annotator": place % people, "label": label})
    return Dataset(table, Scale(kind, tuple(map(str, range(options)))))


def main() -> None:
    print(
        "| Scale | Labels an item | Annotators | Coefficients | Plan |", "|---" * 5 + "|", sep="\n"
    )
    for kind, options, each, people in DESIGNS:
        data = simulated(kind, options, each, people)
        seconds = median_seconds(lambda data=data: measure_coefficients(data, overall_alpha(data)))
        _, plan = timed(lambda data=data: plan_labels(data, BUDGET))
        print(f"| {kind}, {options} | {each} | {people:,} | {seconds:.2f} s | {plan:.0f} s |")


if __name__ == "__main__":
    main()
