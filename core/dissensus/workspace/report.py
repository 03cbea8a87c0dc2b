"""A stored dataset and the work on it, as one HTML file."""

from collections.abc import Callable

from dissensus.agreement.anonymity import with_public_names
from dissensus.errors import DissensusError
from dissensus.figures.report import write_report
from dissensus.figures.report.subject import Subject, Trained
from dissensus.models.catalog import MODELS
from dissensus.models.progress import Progress, Step, silently
from dissensus.workspace.run import Run
from dissensus.workspace.spec import library_versions
from dissensus.workspace.workspace import Workspace


def report_html(
    workspace: Workspace,
    name: str,
    task: str | None = None,
    version: int | None = None,
    progress: Progress = silently,
    warn: Callable[[str], None] = lambda message: None,
) -> str:
    """The report on a dataset's task, with its saved clusterings and its finished runs.

    It names no annotator and no small group, and takes no encoder to make.
    """
    info = workspace.datasets.info(name, version)
    stored = workspace.datasets.load(name, task, info.version)
    progress(Step("Opening the runs"))
    runs, damaged = [], []
    for run in workspace.runs.on(stored):
        try:
            if run.status().state == "done":
                runs.append(_trained(run))
        except DissensusError as error:
            warn(f'The run "{run.name}" is left out. {error}')
            damaged.append(run.name)
    dataset, traits = with_public_names(stored)
    subject = Subject(
        name=name,
        version=info.version,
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
    return write_report(subject, progress)


def _trained(run: Run) -> Trained:
    spec = run.spec
    return Trained(
        name=run.name,
        created=spec.created,
        card=run.card(),
        splitting=spec.splitting,
        how_split=spec.held_out,
        versions=spec.versions,
        results=run.results(),
        rationales=run.rationales() if MODELS[spec.settings.model].gives_rationales else None,
    )
