"""One fit of a run as a folder: the model, its baseline, and their held-out predictions."""

import shutil
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import pandas as pd

from dissensus.data import Dataset, DissensusError, files
from dissensus.evaluation.fit import MODEL, FitEvaluation
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.rationales import Explained
from dissensus.models.baselines import LabelShares
from dissensus.models.card import Card, NetworkCard
from dissensus.models.encoders import EncoderId
from dissensus.models.prediction import IndividualPrediction, Prediction
from dissensus.models.predictor import Rationale
from dissensus.models.training import StoredModel
from dissensus.workspace.datasets import read_task, write_tasks
from dissensus.workspace.formats import read_card, read_pool


class FitFiles:
    """Reads and writes the files of one fit. A `role` is the model or its baseline."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, fit: FitEvaluation) -> None:
        """Write everything but the weights, which training has put there."""
        own = fit.held_out[MODEL]
        shutil.rmtree(self.folder / "held-out", ignore_errors=True)  # of an earlier attempt
        write_tasks(self.folder / "held-out", [own.dataset])
        pool = own.dataset.whole_pool.reset_index()
        files.write_parquet(self.folder / "annotators.parquet", pool)
        files.write_json(self.folder / "strangers.json", own.unseen)
        files.write_json(self.folder / "habits.json", asdict(fit.label_shares))
        files.write_parquet(self.folder / "rivals.parquet", fit.uncertainty_baselines.reset_index())
        files.write_parquet(
            self.folder / "seen.parquet", pd.DataFrame({"text": sorted(fit.seen_texts)})
        )
        if fit.rationale:
            files.write_tensors(self.folder / "rationale.safetensors", fit.rationale._asdict())
        if fit.trait_p is not None:
            files.write_parquet(self.folder / "trait-tests.parquet", fit.trait_p.reset_index())
        for role, held_out in fit.held_out.items():
            files.write_json(self.folder / role / "card.json", asdict(fit.cards[role]))
            for side, predicted in held_out.prediction._asdict().items():
                files.write_arrays(self.folder / role / f"{side}.parquet", predicted._asdict())

    def card(self, role: str = MODEL) -> Card:
        """The model, without its weights."""
        return read_card(self.folder / role / "card.json")

    def network(self, role: str = MODEL) -> NetworkCard:
        """The part of the card that only a neural model has."""
        if not (network := self.card(role).network):
            raise DissensusError(f"The model in {self.folder / role} has no network.")
        return network

    def model(self, cache: Path, encoder: EncoderId, role: str = MODEL) -> StoredModel:
        """The model, with its encoder where this machine has it."""
        return StoredModel(self.card(role).with_encoder(encoder), self.folder / role, cache)

    @cached_property
    def dataset(self) -> Dataset:
        """The held-out items with their labels."""
        dataset = read_task(self.folder / "held-out")
        if (pool := self.folder / "annotators.parquet").exists():  # format 1 has none
            with files.reading(pool):
                dataset.whole_pool = files.read_parquet(pool).set_index("annotator")
        return dataset

    def held_out(self, role: str = MODEL) -> HeldOut:
        """The held-out items with their predictions."""
        with files.reading(self.folder / role):
            pool = read_pool(self.folder / role / "pool.parquet", self.dataset.scale)
            individual = IndividualPrediction(
                **files.read_arrays(self.folder / role / "individual.parquet")
            )
            unseen = tuple(files.read_json(self.folder / "strangers.json"))
        return HeldOut(self.dataset, Prediction(pool, individual), unseen)

    def label_shares(self) -> LabelShares:
        """How often each annotator chose each label in training."""
        return files.read_record(self.folder / "habits.json", LabelShares)

    def uncertainty_baselines(self) -> pd.DataFrame:
        """Other measures of uncertainty for the held-out items."""
        with files.reading(path := self.folder / "rivals.parquet"):
            return files.read_parquet(path).set_index("item")

    def explained(self) -> Explained:
        """The held-out labels with their rationales."""
        with files.reading(path := self.folder / "rationale.safetensors"):
            rationale = Rationale(**files.read_tensors(path))
        return Explained(self.held_out(), self.network().traits.names, rationale)

    def trait_p(self) -> pd.Series:
        """The permutation test of each trait, which only a run's first fit has."""
        with files.reading(path := self.folder / "trait-tests.parquet"):
            return files.read_parquet(path).set_index("trait")["p"]

    def seen_texts(self) -> set[str]:
        """The hashes of the texts that the model learnt from."""
        with files.reading(path := self.folder / "seen.parquet"):
            return set(files.read_parquet(path)["text"])
