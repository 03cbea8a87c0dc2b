"""The format of what is stored, and the migration from the one before.

Each step of the migration replaces one file whole, and leaves alone a file that is already new. So
one that is interrupted simply runs again. A file too damaged to read is left as it is.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from dissensus.data.errors import DissensusError
from dissensus.data.files import read_arrays, read_json, reading, write_arrays, write_json, writing

FORMAT = 2

Fields = dict[str, Any]
Record = TypeVar("Record")
adapter_for: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


def read_record(path: Path, kind: type[Record]) -> Record:
    """A JSON file that was written from a dataclass, as that dataclass."""
    with reading(path):
        return adapter_for(kind).validate_python(read_json(path))


def migrate(folder: Path) -> None:
    """From format 1 to 2: a workspace's folder, or that of one run that was exported.

    In format 1 every predicted majority was a vote, and thresholds were chosen for that. Such a run
    keeps its vote, and so its predictions and scores. The files now say so.
    """
    for fits in ("fits/*/*", "runs/*/fits/*/*"):
        for path in folder.glob(f"{fits}/card.json"):
            if card := _migrated(path, lambda path: _with_voters(read_json(path))):
                write_json(path, card)
    for holder in ("fits/*/*", "runs/*/fits/*/*", "reviews/*"):
        for path in folder.glob(f"{holder}/pool.parquet"):
            if pool := _migrated(path, lambda path: _with_split(read_arrays(path))):
                with writing(path) as temporary:
                    write_arrays(temporary, pool)


def _migrated(path: Path, convert: Callable[[Path], Fields | None]) -> Fields | None:
    with suppress(DissensusError), reading(path):
        return convert(path)
    return None


def _with_voters(card: Fields) -> Fields | None:
    if "voters" in card:
        return None
    old, reads = card["panel"], card["reading"]
    voters = {
        "noun": old["noun"],
        "names": old["voters"],
        "voter_of": old["voter_of"],
        "left_out": old["thin"],
        "learn_majority": old["by_majority"],
        "by_vote": len(old["voters"]) - len(old["thin"]) > 1,
    }
    network = {
        key: card[key] for key in ("encoder", "features", "traits", "processes", "curve", "tuned")
    }
    network["input_format"] = {
        "context": reads["context"],
        "pair": reads["pair"],
        "ngrams": reads["spelling"],
    }
    kept = {key: card[key] for key in ("settings", "scale", "thresholds", "device")}
    return kept | {"voters": voters, "network": network}


def _with_split(pool: Fields) -> Fields | None:
    if "split" in pool:
        return None
    voters = pool["votes"][0].sum()
    return pool | {"split": pool["votes"] / voters if voters > 1 else pool["shares"]}
