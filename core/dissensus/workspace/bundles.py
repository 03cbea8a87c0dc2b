"""The release bundle in one call, for stored data or for a dataset in memory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dissensus.data import Dataset, DissensusError, View
from dissensus.data.errors import require_known
from dissensus.data.exclusions import SavedExclusion
from dissensus.data.tasks import annotators_of
from dissensus.data.view import values_of
from dissensus.publish.bundle import Bundle, bundle_tasks
from dissensus.publish.privacy import public_view
from dissensus.workspace.workspace import Workspace


def make_bundle(
    data: Dataset | Sequence[Dataset] | View | str,
    *,
    name: str | None = None,
    traits: Sequence[str] | None = None,
    columns: Sequence[str] = (),
    licence: str | None = None,
    workspace: Workspace | None = None,
) -> Bundle:
    """Every annotator's labels, aggregates, splits, a dataset card and a methods paragraph.

    Args:
        data: a dataset, or several tasks of one; or a stored one's name or view. A view that names
            no task gives them all, and the card then says who was excluded and why.
        name: the card's title; by default the stored dataset's.
        traits: those to release, the most important first. Each is withheld where fewer than five
            annotators would share it and the ones before it. By default all, led by any whose
            groups label differently.
        columns: any columns of the items to add to their text, context and split.
        licence: its identifier for the card, such as "cc-by-4.0".
        workspace: where the data is stored; by default the usual one.

    Returns:
        The bundle, whose `write` makes the folder.

    Example:
        >>> folder = make_bundle(demo, traits=["age"]).write("release")
        >>> sorted(path.name for path in folder.glob("*.*"))
        ['README.md', 'annotators.parquet', 'methods.md', 'methods.tex']
    """
    exclusions: list[SavedExclusion] = []
    filters = ""
    if isinstance(data, View | str):
        view = View.of(data)
        tasks, exclusions = _tasks_in(workspace or Workspace(), view)
        name = name or view.dataset
        filters = public_view(view.with_everyone(), tasks[0]).selection.describe()
    else:
        tasks = [data] if isinstance(data, Dataset) else list(data)
    return bundle_tasks(
        tasks,
        name or "Annotations",
        traits=traits,
        columns=columns,
        licence=licence,
        exclusions=exclusions,
        filters=filters,
    )


def _tasks_in(workspace: Workspace, view: View) -> tuple[list[Dataset], list[SavedExclusion]]:
    """The view of each task that has something in it, and the exclusions so far, its own too."""
    info = workspace.datasets.info(view.dataset, view.version)
    names = info.task_names if view.task is None else [view.task]
    stored = [workspace.datasets.load(view.dataset, task, info.version) for task in names]
    wanted, gone = view.selection, list(view.selection.exclude)
    require_known("annotator", gone, annotators_of(stored).index)
    for column, values in wanted.where.items():
        known = sorted({value for task in stored for value in values_of(task, column)})
        require_known("value", values, known, where=f'"{column}"')
    tasks = []
    for task in stored:
        with suppress(DissensusError):  # the filters leave this task no labels
            in_force = replace(view.split_for(task)[0], selection=wanted.within(task))
            tasks.append(in_force.apply(task))
    if not tasks:
        raise DissensusError("The filters leave no labels.")
    own = [SavedExclusion.of(stored, gone, info.version, "")] if gone else []
    return tasks, [*info.exclusions, *own]
