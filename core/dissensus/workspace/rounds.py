"""The rounds, conditions and versions that a stored dataset has to compare."""

from dataclasses import replace

from dissensus.data import Dataset, View
from dissensus.data.view import filter_options, values_in_order
from dissensus.workspace.workspace import Workspace

VERSIONS = ""  # in place of a column


def ways_to_compare(dataset: Dataset, versions: list[int]) -> dict[str, list[str]]:
    """Each column that could tell two rounds apart, and `VERSIONS`, with their values in order."""
    ways = {column: values_in_order(dataset, column) for column in filter_options(dataset)}
    return ways | ({VERSIONS: list(map(str, versions))} if len(versions) > 1 else {})


def usual_way(dataset: Dataset, ways: dict[str, list[str]]) -> str | None:
    """The round or condition, unless the newest labels name none; else the versions, if any."""
    column = dataset.condition or ""
    unnamed = VERSIONS in ways and column and dataset.annotations[column].isna().any()
    if column and column in ways and not unnamed:
        return column
    return VERSIONS if VERSIONS in ways else None


def open_round(workspace: Workspace, view: View, way: str, value: str) -> tuple[Dataset, str]:
    """The part of a view that has this value of a column, or this version of it; and its name."""
    if way == VERSIONS:
        return open_alike(workspace, replace(view, version=int(value))), f"version {value}"
    where = {**view.selection.where, way: [value]}
    in_view = replace(view, selection=replace(view.selection, where=where))
    return open_alike(workspace, in_view), f"{way} {value}"


def open_alike(workspace: Workspace, view: View) -> Dataset:
    """Another version or dataset under a view's filters. It may lack whoever is excluded."""
    stored = workspace.datasets.load(view.dataset, view.task, view.version)
    present = stored.annotators.index.intersection(list(view.selection.exclude))
    return replace(view, selection=replace(view.selection, exclude=present)).apply(stored)
