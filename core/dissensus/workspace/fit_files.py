"""One fit of a run as a folder: the model, and its predictions for the held-out items."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.metrics import Scores, score
from dissensus.models.card import Card
from dissensus.models.prediction import IndividualPrediction, PoolPrediction, Prediction
from dissensus.workspace.dataset_files import read_task, write_tasks
from dissensus.workspace.files import read_json, read_parquet, reading, write_json, write_parquet

if TYPE_CHECKING:
    from dissensus.models.model import Model


class FitFiles:
    """Reads and writes the files of one fit."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, model: "Model", held_out: HeldOut, seen_texts: Iterable[str]) -> None:
        """Write everything, into a folder that doesn't exist yet."""
        write_tasks(self.folder / "held-out", [held_out.dataset])
        write_json(self.folder / "card.json", asdict(model.card))
        write_json(self.folder / "scores.json", asdict(score(held_out)))
        (self.folder / "weights.safetensors").write_bytes(model.weights())
        write_parquet(self.folder / "seen.parquet", pd.DataFrame({"text": sorted(seen_texts)}))
        for side, arrays in asdict(held_out.prediction).items():
            columns = {name: list(array) for name, array in arrays.items()}
            write_parquet(self.folder / f"{side}.parquet", pd.DataFrame(columns))

    def card(self) -> Card:
        """The model, without its weights."""
        with reading(self.folder / "card.json"):
            return Card.from_json(read_json(self.folder / "card.json"))

    def model(self, cache: Path) -> "Model":
        """The model, ready to predict."""
        from dissensus.models.model import Model  # needs torch

        with reading(self.folder / "weights.safetensors"):
            weights = (self.folder / "weights.safetensors").read_bytes()
        return Model.restore(self.card(), weights, cache)

    def scores(self) -> Scores:
        """The scores on the held-out items."""
        with reading(self.folder / "scores.json"):
            stored = read_json(self.folder / "scores.json")
            return Scores(**stored | {key: math.nan for key in stored if stored[key] is None})

    def held_out(self) -> HeldOut:
        """The held-out items with their labels and predictions."""
        pool, individual = self._arrays("pool"), self._arrays("individual")
        prediction = Prediction(PoolPrediction(**pool), IndividualPrediction(**individual))
        return HeldOut(read_task(self.folder / "held-out"), prediction)

    def seen_texts(self) -> set[str]:
        """The hashes of the texts that the model learnt from."""
        return set(read_parquet(self.folder / "seen.parquet")["text"])

    def _arrays(self, side: str) -> dict[str, np.ndarray]:
        table = read_parquet(self.folder / f"{side}.parquet")
        return {
            name: np.array(column.tolist(), dtype=None if len(column) else int)
            for name, column in table.items()
        }
