"""A stored dataset and the work on it, as one HTML file."""

from collections.abc import Callable
from dataclasses import replace

from dissensus.data.errors import DissensusError
from dissensus.data.view import View
from dissensus.models.catalog import MODELS
from dissensus.models.progress import Progress, Step, silently
from dissensus.publish.privacy import with_public_names
from dissensus.publish.report import write_report
from dissensus.publish.report.inputs import FinishedRun, ReportInputs
from dissensus.workspace.run import Run, library_versions
from dissensus.workspace.workspace import Workspace


def report_html(
    workspace: Workspace,
    view: View,
    progress: Progress = silently,
    warn: Callable[[str], None] = lambda message: None,
) -> str:
    """The report on what is in view, with its saved clusterings and its finished runs.

    It names no annotator and no small group, and takes no encoder to make.
    """
    info = workspace.datasets.info(view.dataset, view.version)
    stored = workspace.datasets.load(view.dataset, view.task, info.version)
    progress(Step("Opening the runs"))
    runs, damaged = [], []
    for run in workspace.runs.on(stored):
        try:
            if run.status().state == "done":
                runs.append(_trained(run))
        except DissensusError as error:
            warn(f'The run "{run.name}" is left out. {error}')
            damaged.append(run.name)
    dataset, traits = with_public_names(view.apply(stored))
    inputs = ReportInputs(
        view=replace(view, version=info.version),
        tasks=info.task_names,
        fingerprint=stored.fingerprint,
        import_notes=len(info.warnings),
        dataset=dataset,
        traits=traits,
        clusterings=workspace.clusterings.all(stored),
        runs=runs,
        damaged_runs=damaged,
        versions=library_versions(),
    )
    return write_report(inputs, progress)


def _trained(run: Run) -> FinishedRun:
    spec = run.spec
    return FinishedRun(
        name=run.name,
        created=spec.created,
        view=spec.view,
        card=run.card(),
        splitting=spec.splitting,
        how_split=spec.held_out,
        versions=spec.versions,
        results=run.results(),
        rationales=run.rationales() if MODELS[spec.settings.model].gives_rationales else None,
    )
