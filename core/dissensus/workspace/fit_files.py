"""One fit of a run as a folder: the model, its baseline, and their held-out predictions."""

import shutil
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from dissensus.dataset import Dataset
from dissensus.evaluation.baselines import Habits
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.rationales.importance import Explained
from dissensus.evaluation.trial import MODEL, Trial
from dissensus.models.card import Card
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.prediction import IndividualPrediction, PoolPrediction, Prediction
from dissensus.models.rationale import Rationale
from dissensus.workspace.dataset_files import read_task, write_tasks
from dissensus.workspace.files import (
    read_arrays,
    read_json,
    read_parquet,
    read_tensors,
    reading,
    write_arrays,
    write_json,
    write_parquet,
    write_tensors,
)

if TYPE_CHECKING:
    from dissensus.models.model import Model


class FitFiles:
    """Reads and writes the files of one fit. A `role` is the model or its baseline."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, trial: Trial) -> None:
        """Write everything but the weights, which training has put there."""
        own = trial.held_out[MODEL]
        shutil.rmtree(self.folder / "held-out", ignore_errors=True)  # of an earlier attempt
        write_tasks(self.folder / "held-out", [own.dataset])
        write_json(self.folder / "strangers.json", own.strangers)
        write_json(self.folder / "habits.json", asdict(trial.habits))
        write_parquet(self.folder / "rivals.parquet", trial.rivals.reset_index())
        write_parquet(
            self.folder / "seen.parquet", pd.DataFrame({"text": sorted(trial.seen_texts)})
        )
        if trial.rationale:
            write_tensors(self.folder / "rationale.safetensors", trial.rationale._asdict())
        if trial.trait_p is not None:
            write_parquet(self.folder / "trait-tests.parquet", trial.trait_p.reset_index())
        for role, held_out in trial.held_out.items():
            write_json(self.folder / role / "card.json", asdict(trial.cards[role]))
            for side, predicted in held_out.prediction._asdict().items():
                write_arrays(self.folder / role / f"{side}.parquet", predicted._asdict())

    def card(self, role: str = MODEL) -> Card:
        """The model, without its weights."""
        with reading(path := self.folder / role / "card.json"):
            return Card.from_json(read_json(path))

    def model(self, cache: Path, encoder: EncoderId, role: str = MODEL) -> "Model":
        """The model, ready to predict."""
        from dissensus.models.model import Model  # needs torch

        return Model(replace(self.card(role), encoder=encoder), self.folder / role, cache)

    @cached_property
    def dataset(self) -> Dataset:
        """The held-out items with their labels."""
        return read_task(self.folder / "held-out")

    def held_out(self, role: str = MODEL) -> HeldOut:
        """The held-out items with their predictions."""
        with reading(self.folder / role):
            pool = PoolPrediction(**read_arrays(self.folder / role / "pool.parquet"))
            individual = IndividualPrediction(
                **read_arrays(self.folder / role / "individual.parquet")
            )
            strangers = tuple(read_json(self.folder / "strangers.json"))
        return HeldOut(self.dataset, Prediction(pool, individual), strangers)

    def habits(self) -> Habits:
        """How often each annotator chose each label in training."""
        with reading(path := self.folder / "habits.json"):
            return Habits(**read_json(path))

    def rivals(self) -> pd.DataFrame:
        """Other measures of uncertainty for the held-out items."""
        with reading(path := self.folder / "rivals.parquet"):
            return read_parquet(path).set_index("item")

    def explained(self) -> Explained:
        """The held-out labels with their rationales."""
        with reading(path := self.folder / "rationale.safetensors"):
            rationale = Rationale(**read_tensors(path))
        return Explained(self.held_out(), self.card().traits.names, rationale)

    def trait_p(self) -> pd.Series:
        """The permutation test of each trait, which only a run's first fit has."""
        with reading(path := self.folder / "trait-tests.parquet"):
            return read_parquet(path).set_index("trait")["p"]

    def seen_texts(self) -> set[str]:
        """The hashes of the texts that the model learnt from."""
        with reading(path := self.folder / "seen.parquet"):
            return set(read_parquet(path)["text"])
