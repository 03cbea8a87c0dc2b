"""Warmth and competence against people's ratings, and Study 1's coverage of a planted effect."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from dissensus.bias.lexicon import DICTIONARIES
from dissensus.bias.studies import annotator_study, stereotype_scores
from dissensus.importing.demo.simulation import STEREOTYPE_EFFECT, demo_simulation
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import ENGLISH, identify


def against_people(ratings: Path) -> None:
    people = pd.read_csv(ratings, index_col="word")
    ours = {word for poles in DICTIONARIES.values() for word in (*poles.high, *poles.low)}
    people = people[~people.index.isin(ours)]
    scores = stereotype_scores(list(people.index), TextVectors(identify(ENGLISH)))
    for name, spearman in scores.corrwith(people, method="spearman").items():
        print(f"{name}: Spearman {spearman:.3f} on {len(people)} words outside the dictionaries")


def coverage(simulations: int) -> None:
    planted = {"competence": STEREOTYPE_EFFECT, "warmth": 0.0}
    rows = []
    for seed in range(1000, 1000 + simulations):
        dataset = demo_simulation(seed).dataset
        rows += annotator_study(dataset)
    effects = pd.DataFrame(rows)
    truth = effects["predictor"].map(planted)
    known = (effects["outcome"] == "positive labels") | (truth == 0)
    effects["covers"] = np.where(known, truth.between(effects["low"], effects["high"]), np.nan)
    effects["found"], effects["failed"] = effects["p"] < 0.05, effects["problem"] != ""
    columns = ["estimate", "covers", "found", "failed"]
    print(effects.groupby(["outcome", "predictor"])[columns].mean().round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path, help="a CSV of word, warmth and competence")
    parser.add_argument("--simulations", type=int, default=100)
    arguments = parser.parse_args()
    against_people(arguments.ratings)
    coverage(arguments.simulations)
