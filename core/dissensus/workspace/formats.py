"""The migration of stored files from format 1.

A file is migrated as it is read, and never rewritten, so a read-only workspace opens too. In format
1 every predicted majority was a vote, and thresholds were chosen for that. Such a run keeps its
vote, and so its predictions and scores.
"""

from pathlib import Path
from typing import Any

import numpy as np

from dissensus.data import Scale
from dissensus.data.files import as_record, read_arrays, read_json, reading
from dissensus.models.card import Card
from dissensus.models.prediction import PoolPrediction, chance_against

NETWORK_FIELDS = ("encoder", "features", "traits", "processes", "curve", "tuned")


def read_card(path: Path) -> Card:
    """A `card.json` of either format."""
    with reading(path):
        card = read_json(path)
        return as_record(Card, card if "voters" in card else _migrated(card))


def read_pool(path: Path, scale: Scale) -> PoolPrediction:
    """A `pool.parquet` of either format."""
    with reading(path):
        pool = read_arrays(path)
        if "split" not in pool:
            voters = pool["votes"][0].sum()
            pool["split"] = pool["votes"] / voters if voters > 1 else pool["shares"]
            pool["uncertainty"] = scale.variance(pool["shares"])
            pool["doubt"] = chance_against(pool["shares"], pool["label"], scale)
            pool["unfamiliar"] = np.zeros(len(pool["label"]), bool)
        return PoolPrediction(**pool)


def _migrated(card: dict[str, Any]) -> dict[str, Any]:
    old, reads = card["panel"], card["reading"]
    voters = {
        "noun": old["noun"],
        "names": old["voters"],
        "voter_of": old["voter_of"],
        "left_out": old["thin"],
        "learn_majority": old["by_majority"],
        "by_vote": len(old["voters"]) - len(old["thin"]) > 1,
    }
    network = {key: card[key] for key in NETWORK_FIELDS}
    network["input_format"] = reads | {"ngrams": reads["spelling"], "legacy": True}
    return card | {"voters": voters, "network": network}
