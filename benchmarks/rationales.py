"""Whether rationales rank planted traits first, and how often the test raises a false alarm."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from dissensus import Dataset, Settings
from dissensus.evaluation.rationales import trait_p_values
from dissensus.evaluation.splits import split_items
from dissensus.importing.demo.simulation import PLANTED_TRAITS, demo_dataset, simulate
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import ENGLISH, identify
from dissensus.models.training import Training


def planted_come_first(dataset: Dataset, model: str, seed: int, cache: Path) -> bool:
    split, settings = split_items(dataset), Settings(model=model, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        fit = Training(split.train, split.validation, settings, Path(folder), cache=cache).run()
        model = fit.load()
        weights = model.rationale(split.held_out).weight.mean(axis=0)
    return set(pd.Series(weights, model.trait_names).nlargest(2).index) == set(PLANTED_TRAITS)


def ranking(cache: Path) -> None:
    fresh = [simulate(seed).dataset for seed in range(1, 11)]
    for name, datasets in {"demo": [demo_dataset()] * 10, "fresh": fresh}.items():
        for model in ("aware-hard", "aware-soft"):
            hits = [planted_come_first(d, model, seed, cache) for seed, d in enumerate(datasets)]
            print(f"{name}, {model}: planted traits first in {sum(hits)} of 10", flush=True)


def alarms(cache: Path) -> None:
    """The camps stay in the labels, and the profiles are another simulation's."""
    embed, found, false_alarms = TextVectors(identify(ENGLISH), cache), 0, 0
    for seed in range(1, 11):
        dataset = simulate(seed).dataset
        vectors = embed(dataset.items["text"].tolist())
        found += (trait_p_values(dataset, vectors)[list(PLANTED_TRAITS)] < 0.05).all()
        for other in range(100 * seed, 100 * seed + 10):
            unrelated = simulate(other, items=20).dataset.annotators
            p = trait_p_values(dataset.replace(annotators=unrelated), vectors, seed=other)
            false_alarms += (p < 0.05).any()
    print(f"Both planted traits pass the test in {found} of 10 datasets")
    print(f"With no planted trait, something passes in {false_alarms} of 100", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder to keep the encoded texts in")
    chosen = parser.parse_args().cache
    with tempfile.TemporaryDirectory() as temporary:
        alarms(chosen or Path(temporary))
        ranking(chosen or Path(temporary))
