"""Scoring a table with Ray Data, a few pieces at a time."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from typing import TYPE_CHECKING

import pandas as pd
import ray.data

from dissensus.models.card import MEMBERS, Card
from dissensus.models.progress import Progress, Step
from dissensus.review.policy import Policy
from dissensus.review.scoring import Aim, in_their_rows, posts_of, scores_for
from dissensus.workspace.distributed.driver import Share, connected
from dissensus.workspace.distributed.worker import PackedEncoder, Parcel, Setup, workbench

if TYPE_CHECKING:
    from dissensus.models.model import Model

PIECES_A_WORKER = 4  # in memory at once; with fewer, workers would often wait for the slowest
RETRIES = 2  # of a piece whose worker died; by default Ray Data would try for ever
PREDICTING = "Predicting on Ray"


@dataclass(frozen=True)
class Scorer:
    """All that a worker needs to score posts. A fine-tuned model's encoders are in its weights."""

    card: Card
    weights: Parcel
    encoder: PackedEncoder | None
    aim: Aim
    policy: Policy | None
    setup: Setup

    def score(self, piece: dict[str, bytes]) -> dict[str, bytes]:
        """From some `posts` to their `scores`, both as Parquet."""
        with workbench(self.setup) as bench:
            from dissensus.models.model import Model  # needs torch

            card, posts = self.card, pd.read_parquet(BytesIO(piece["posts"]))
            if self.encoder:
                card = replace(card, encoder=self.encoder.unpack(bench / "encoder"))
            model = Model(card, self.weights.unpack(bench / "model"))
            return {"scores": scores_for(model, posts, self.aim, self.policy).to_parquet()}


def score_on_ray(
    address: str,
    model: "Model",
    pieces: Iterable[pd.DataFrame],
    *,
    aim: Aim,
    policy: Policy | None,
    progress: Progress,
) -> Iterator[pd.DataFrame]:
    """What `score_posts` makes of each piece, in order.

    Ray Data can't draw on a file that only the driver sees, so each few pieces make a dataset of
    their own. Only the columns that the model reads leave this machine.
    """
    progress(Step("Connecting to Ray"))
    with connected(address), _quietly():
        card, share, rest = model.card, Share.of_a_task(None), iter(pieces)
        encoder = None if card.tuned else PackedEncoder.of(card.encoder)
        weights = Parcel.of(model.folder, (model.folder / MEMBERS).rglob("*"))
        scorer = Scorer(card, weights, encoder, aim, policy, Setup(share.cpus))
        while tables := list(islice(rest, PIECES_A_WORKER * share.at_once)):
            progress(Step(PREDICTING, 0, len(tables)))
            for number, piece in enumerate(_scored(tables, scorer, share).iter_rows()):
                progress(Step(PREDICTING, number + 1, len(tables)))
                yield in_their_rows(tables[number], pd.read_parquet(BytesIO(piece["scores"])))


def _scored(tables: list[pd.DataFrame], scorer: Scorer, share: Share) -> ray.data.Dataset:
    # A piece is a single row, so that Ray can't batch its posts otherwise than a local run does.
    rows = [{"posts": posts_of(table.reset_index(drop=True)).to_parquet()} for table in tables]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        dataset.context.raise_original_map_exception = True
        return dataset.map(
            scorer.score, num_cpus=share.cpus, num_gpus=share.gpus, max_retries=RETRIES
        )


@contextmanager
def _quietly() -> Iterator[None]:
    """Ray Data logs each dataset's plan, and each error with its traceback."""
    levels = {name: logging.getLogger(name).level for name in ("ray.data", "ray.data.exceptions")}
    for name in levels:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)
