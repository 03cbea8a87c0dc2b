"""A stored dataset and the work on it, as one HTML file."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, DissensusError, View
from dissensus.data.files import check_output, writing
from dissensus.models.catalog import MODELS
from dissensus.models.progress import Progress, Step, silently
from dissensus.publish.privacy import with_public_names
from dissensus.publish.report import render_report
from dissensus.publish.report.inputs import FinishedRun, ReportInputs
from dissensus.review.policy import Policy
from dissensus.workspace.run import Run, main_run
from dissensus.workspace.run_spec import library_versions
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
    check_output(path := Path(path))
    with TemporaryDirectory() as folder:
        if isinstance(data, Dataset):
            workspace = Workspace(folder)
            workspace.datasets.save("dataset", data)
            data = View("dataset", ties=data.ties)
        page = report_html(workspace or Workspace(), View.of(data), warn=warnings.warn)
    with writing(path) as temporary:
        temporary.write_bytes(page.encode())
    return path


def report_html(
    workspace: Workspace,
    view: View,
    progress: Progress = silently,
    warn: Callable[[str], None] = lambda message: None,
) -> str:
    """The report on what is in view, with its saved clusterings, finished runs and queues.

    It names no annotator and no small group, and takes no encoder to make.
    """
    info = workspace.datasets.info(view.dataset, view.version)
    stored = workspace.datasets.load(view.dataset, view.task, info.version)
    few = 0 < len(view.apply(stored).annotators) < MIN_GROUP <= len(stored.annotators)
    if few and not stored.anonymous:
        raise DissensusError(
            f"The filters leave fewer than {MIN_GROUP} annotators, whose labels a report would "
            "give away. Widen the filters."
        )
    progress(Step("Opening the runs"))
    queues = []
    used: dict[str, list[tuple[str, Policy]]] = defaultdict(list)  # by run
    for queue in workspace.copies_of(view.dataset).queues:
        try:
            if queue.spec.task == stored.task and queue.is_ready:
                queues.append(queue.oversight())
                used[queue.spec.run_id] += queues[-1].policies
        except DissensusError as error:
            warn(f'The queue "{queue.name}" is left out. {error}')
    runs, finished, damaged = [], [], []
    for run in workspace.runs.on(stored):
        try:
            if run.status().state == "done":
                policies = dict.fromkeys([*workspace.policies.all(run).items(), *used[run.id]])
                finished.append(replace(_finished(run), policies=list(policies)))
                runs.append(run)
        except DissensusError as error:
            warn(f'The run "{run.name}" is left out. {error}')
            damaged.append(run.name)
    earlier = []
    for run in workspace.runs.all():
        if used[run.id] and run.spec.fingerprint != stored.fingerprint:
            try:
                earlier.append(replace(_finished(run), policies=list(dict.fromkeys(used[run.id]))))
            except DissensusError as error:
                warn(f'The policies of the run "{run.name}" are left out. {error}')
    judges = [run.name for run in runs if run.spec.judge]
    trained = [run for run in runs if not run.spec.judge]
    main = main_run(trained, view.run).name if trained else None
    if view.run not in (None, main, *judges):
        warn(f'There is no finished run "{view.run}" on this data to look at closely.')
    whole, traits = with_public_names(stored, view)
    inputs = ReportInputs(
        view=replace(view, version=info.version, run=main),
        tasks=info.task_names,
        fingerprint=stored.fingerprint,
        import_notes=len(info.warnings),
        exclusions=info.exclusions,
        whole=whole,
        traits=traits,
        saved_clusterings=workspace.clusterings.all(stored),
        runs=[run for run in finished if run.name not in judges],
        judges=[run for run in finished if run.name in judges],
        earlier_runs=earlier,
        damaged_runs=damaged,
        queues=queues,
        versions=library_versions(),
    )
    return render_report(inputs, progress)


def _finished(run: Run) -> FinishedRun:
    spec, entry = run.spec, MODELS.get(run.spec.settings.model)
    return FinishedRun(
        name=run.name,
        created=spec.created,
        view=spec.view,
        cards=run.cards(),
        splitting=spec.splitting,
        how_split=spec.held_out,
        versions=spec.versions,
        results=run.results(),
        rationales=run.rationales() if entry and entry.gives_rationales else None,
    )
