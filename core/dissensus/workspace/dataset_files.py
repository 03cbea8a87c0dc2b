"""A dataset's tasks as a folder of Parquet files."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.dataset import AGGREGATES, Dataset
from dissensus.errors import DissensusError
from dissensus.scale import Scale
from dissensus.workspace.files import read_json, read_parquet, reading, write_json, write_parquet

MANIFEST = "dataset.json"


def write_tasks(folder: Path, tasks: Sequence[Dataset], **about: Any) -> None:
    """Write tasks that share items and annotators, with anything else worth recording."""
    folder.mkdir(parents=True)
    items = [task.items.drop(columns=AGGREGATES, errors="ignore") for task in tasks]
    for name, tables in {"items": items, "annotators": [t.annotators for t in tasks]}.items():
        rows = pd.concat(tables).reset_index().drop_duplicates()
        if rows.iloc[:, 0].duplicated().any():
            raise DissensusError(f"Tasks that are saved together must agree about their {name}.")
        write_parquet(folder / f"{name}.parquet", rows)
    for number, task in enumerate(tasks):
        aggregated = task.items.filter(AGGREGATES).dropna(how="all").reset_index()
        write_parquet(folder / f"annotations-{number}.parquet", task.annotations)
        write_parquet(folder / f"abstentions-{number}.parquet", task.abstentions)
        write_parquet(folder / f"aggregated-{number}.parquet", aggregated)
        if task.ratings is not None:
            write_parquet(folder / f"ratings-{number}.parquet", task.ratings)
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
        aggregated = read_parquet(folder / f"aggregated-{number}.parquet")
        ratings = folder / f"ratings-{number}.parquet"
        task = Dataset(
            read_parquet(folder / f"annotations-{number}.parquet"),
            Scale(**summary["scale"]),
            items=read_parquet(folder / "items.parquet").merge(aggregated, "left", on="item"),
            abstentions=read_parquet(folder / f"abstentions-{number}.parquet"),
            annotators=read_parquet(folder / "annotators.parquet"),
            ratings=read_parquet(ratings) if ratings.exists() else None,
            task=summary["task"],
            simulated=summary["simulated"],
        )
        task.fingerprint = summary["fingerprint"]  # runs know it by this, in every later release
    return task
