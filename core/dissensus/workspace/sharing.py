"""The report and the release bundle in one call, for stored data or for a dataset in memory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from warnings import warn

from dissensus.agreement.exclusion import Excluded
from dissensus.data import Dataset, DissensusError, View
from dissensus.data.files import check_output, writing
from dissensus.publish.bundle import Bundle, bundle_tasks
from dissensus.publish.privacy import public_view
from dissensus.workspace.workspace import Workspace


def write_report(
    data: Dataset | View | str, path: str | Path, *, workspace: Workspace | None = None
) -> Path:
    """Write the report: one HTML file to share, which names no annotator and no small group.

    Args:
        data: a dataset; or a stored one's name or view, whose runs and clusterings it then covers.
        path: the file to write.
        workspace: where that is stored; by default the usual one.

    Example:
        >>> write_report(demo.only_items(demo.items.index[:100]), "report.html").name
        'report.html'
    """
    from dissensus.workspace.report import report_html  # Plotly, which a bundle does without

    check_output(path := Path(path))
    with TemporaryDirectory() as folder:
        if isinstance(data, Dataset):
            workspace = Workspace(folder)
            workspace.datasets.save("dataset", data)
            data = View("dataset", ties=data.ties)
        page = report_html(workspace or Workspace(), _as_view(data), warn=warn)
    with writing(path) as temporary:
        temporary.write_bytes(page.encode())
    return path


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
    exclusions: list[Excluded] = []
    filters = ""
    if isinstance(data, View | str):
        view = _as_view(data)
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


def _as_view(data: View | str) -> View:
    if not isinstance(data, View | str):
        raise DissensusError(
            f"Give a Dataset, or a stored one's name, not a {type(data).__name__}."
        )
    return View(data) if isinstance(data, str) else data


def _tasks_in(workspace: Workspace, view: View) -> tuple[list[Dataset], list[Excluded]]:
    """The view of each task that has something in it, and the exclusions so far, its own too."""
    info = workspace.datasets.info(view.dataset, view.version)
    names = info.task_names if view.task is None else [view.task]
    stored = [workspace.datasets.load(view.dataset, task, info.version) for task in names]
    wanted, gone = view.selection, list(view.selection.exclude)
    found = [wanted.within(task) for task in stored]
    absent = set(gone).difference(*(each.exclude for each in found)) or any(
        set(values).difference(*(each.where[column] for each in found))
        for column, values in wanted.where.items()
    )
    tasks = []
    for task, selection in zip(stored, found, strict=True):
        with suppress(DissensusError):  # the filters leave this task no labels
            tasks.append(replace(view.split_for(task)[0], selection=selection).apply(task))
    if absent or not tasks:
        view.apply(stored[0])  # which says what isn't there
    own = [Excluded.of(stored, gone, info.version, "")] if gone else []
    return tasks, [*info.exclusions, *own]
