"""Scoring a table with Ray Data, a few pieces at a time."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from itertools import islice

import pandas as pd
import ray.data

from dissensus.jobs.ray import cluster
from dissensus.models.card import Card
from dissensus.models.prediction import Thresholds
from dissensus.models.progress import Progress, Step
from dissensus.models.training import StoredModel
from dissensus.review.policy import Policy
from dissensus.review.scoring import in_their_rows, posts_of, scores_for

PIECES_A_WORKER = 4  # in memory at once; with fewer, workers would often wait for the slowest
RETRIES = 2  # of a piece whose worker died; by default Ray Data would try for ever
PREDICTING = "Predicting on Ray"


@dataclass(frozen=True)
class Scorer:
    """All that a worker needs to score posts. A fine-tuned model's encoders are in its weights."""

    card: Card
    weights: cluster.SharedFiles
    encoder: cluster.PackedEncoder | None
    thresholds: Thresholds | None
    policy: Policy | None
    setup: cluster.Setup

    def score(self, piece: dict[str, bytes]) -> dict[str, bytes]:
        """From some `posts` to their `scores`, both as Parquet."""
        with cluster.worker_folder(self.setup) as scratch:
            card, posts = self.card, pd.read_parquet(BytesIO(piece["posts"]))
            if self.encoder:
                card = card.with_encoder(self.encoder.unpack(scratch / "encoder"))
            model = StoredModel(card, self.weights.unpack(scratch / "model")).load()
            return {"scores": scores_for(model, posts, self.thresholds, self.policy).to_parquet()}


def score_on_ray(
    address: str,
    model: StoredModel,
    pieces: Iterable[pd.DataFrame],
    *,
    thresholds: Thresholds | None,
    policy: Policy | None,
    progress: Progress,
) -> Iterator[pd.DataFrame]:
    """What `score_posts` makes of each piece, in order.

    Ray Data can't draw on a file that only the driver sees, so each few pieces make a dataset of
    their own. Only the columns that the model reads leave this machine.
    """
    progress(Step("Connecting to Ray"))
    with cluster.connected(address), _quietly():
        card, resources, rest = model.card, cluster.TaskResources.of_a_task(None), iter(pieces)
        encoder = None
        if card.network and not card.network.tuned:
            encoder = cluster.PackedEncoder.of(card.network.encoder)
        weights = cluster.SharedFiles.of(model.folder)
        scorer = Scorer(card, weights, encoder, thresholds, policy, cluster.Setup(resources.cpus))
        while tables := list(islice(rest, PIECES_A_WORKER * resources.at_once)):
            progress(Step(PREDICTING, 0, len(tables)))
            for number, piece in enumerate(_scored(tables, scorer, resources).iter_rows()):
                progress(Step(PREDICTING, number + 1, len(tables)))
                yield in_their_rows(tables[number], pd.read_parquet(BytesIO(piece["scores"])))


def _scored(
    tables: list[pd.DataFrame], scorer: Scorer, resources: cluster.TaskResources
) -> ray.data.Dataset:
    # A piece is a single row, so that Ray can't batch its posts otherwise than a local run does.
    rows = [{"posts": posts_of(table.reset_index(drop=True)).to_parquet()} for table in tables]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        dataset.context.raise_original_map_exception = True
        return dataset.map(
            scorer.score, num_cpus=resources.cpus, num_gpus=resources.gpus, max_retries=RETRIES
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
