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
from dissensus.data.scale import Scale
from dissensus.models.prediction import decide

FORMAT = 2
# In format 1, every model's predicted majority was its voters' vote. These no longer take one.
NO_LONGER_BY_VOTE = ("majority", "pooled", "aware", "aware-hard", "aware-soft")

Record = TypeVar("Record")
adapter_for: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


def read_record(path: Path, kind: type[Record]) -> Record:
    """A JSON file that was written from a dataclass, as that dataclass."""
    with reading(path):
        return adapter_for(kind).validate_python(read_json(path))


def migrate_workspace(path: Path) -> None:
    """From format 1 to 2. A queue whose run has been deleted keeps the vote that it has."""
    models = {}
    for spec in path.glob("runs/*/spec.json"):
        migrate_run(spec.parent)
        with suppress(DissensusError), reading(spec):
            run = read_json(spec)
            models[run["name"], run["fingerprint"]] = run["settings"]["model"], run["created"]
    for spec in path.glob("reviews/*/queue.json"):
        try:
            with reading(spec):
                queue = read_json(spec)
                model, trained = models.get((queue["run"], queue["fingerprint"]), (None, ""))
                by_vote = model not in NO_LONGER_BY_VOTE or trained > queue["created"]
                scale = Scale(**queue["scale"])
        except DissensusError:
            continue
        _migrate_pool(spec.with_name("pool.parquet"), scale, by_vote)


def migrate_run(folder: Path) -> None:
    """The same for one run, such as one that was exported."""
    for path in folder.glob("fits/*/*/card.json"):
        try:
            with reading(path):
                if "panel" not in (old := read_json(path)):
                    continue
                card, scale = _migrated_card(old), Scale(**old["scale"])
        except DissensusError:
            continue
        _migrate_pool(path.with_name("pool.parquet"), scale, card["voters"]["by_vote"])
        write_json(path, card)


def _migrated_card(old: dict[str, Any]) -> dict[str, Any]:
    """Its F1 thresholds were chosen for a vote, and stay with one, so that its scores stay too."""
    voters, reads = old["panel"], old["reading"]
    network = {
        key: old[key] for key in ("encoder", "features", "traits", "processes", "curve", "tuned")
    }
    network["input_format"] = {
        "context": reads["context"],
        "pair": reads["pair"],
        "ngrams": reads["spelling"],
    }
    return {key: old[key] for key in ("settings", "scale", "device")} | {
        "voters": {
            "noun": voters["noun"],
            "names": voters["voters"],
            "voter_of": voters["voter_of"],
            "left_out": voters["thin"],
            "learn_majority": voters["by_majority"],
            "by_vote": old["settings"]["model"] not in NO_LONGER_BY_VOTE,
        },
        "thresholds": old["thresholds"] | {"by_vote": len(voters["voters"]) > 1},
        "network": network,
    }


def _migrate_pool(path: Path, scale: Scale, by_vote: bool) -> None:
    try:
        with reading(path):
            if "split" in (pool := read_arrays(path)):
                return
            if by_vote:
                pool["split"] = pool["votes"] / pool["votes"].sum(axis=1, keepdims=True)
            else:
                pool |= {"split": pool["shares"], "label": decide(pool["shares"], scale)}
    except DissensusError:
        return
    with writing(path) as temporary:
        write_arrays(temporary, pool)
