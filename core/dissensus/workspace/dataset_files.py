"""A dataset's tasks as a folder of Parquet files."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.dataset import Dataset
from dissensus.scale import Scale
from dissensus.workspace.files import read_json, read_parquet, reading, write_json, write_parquet

MANIFEST = "dataset.json"


def write_tasks(folder: Path, tasks: Sequence[Dataset], **about: Any) -> None:
    """Write tasks that share items and annotators, with anything else worth recording."""
    folder.mkdir(parents=True)
    for table in ("items", "annotators"):
        rows = pd.concat([getattr(task, table) for task in tasks])
        write_parquet(folder / f"{table}.parquet", rows[~rows.index.duplicated()].reset_index())
    for number, task in enumerate(tasks):
        write_parquet(folder / f"annotations-{number}.parquet", task.annotations)
    write_json(folder / MANIFEST, about | {"tasks": [summary_of(task) for task in tasks]})


def summary_of(task: Dataset) -> dict[str, Any]:
    """What the manifest says of a task."""
    return {
        "task": task.task,
        "scale": asdict(task.scale),
        "simulated": task.simulated,
        "fingerprint": task.fingerprint,
        "items": len(task.items),
        "annotators": len(task.annotators),
        "annotations": len(task.annotations),
    }


def read_task(folder: Path, number: int = 0) -> Dataset:
    """One of the tasks in a folder."""
    with reading(folder / MANIFEST):
        summary = read_json(folder / MANIFEST)["tasks"][number]
        return Dataset(
            read_parquet(folder / f"annotations-{number}.parquet"),
            Scale(**summary["scale"]),
            items=read_parquet(folder / "items.parquet"),
            annotators=read_parquet(folder / "annotators.parquet"),
            task=summary["task"],
            simulated=summary["simulated"],
        )
