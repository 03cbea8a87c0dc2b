"""The demo's own runs and clustering, which `prepare` makes at once and a page on demand."""

from dissensus.agreement.items import texts_of
from dissensus.clustering.clusters import SavedClustering, cluster_annotators
from dissensus.data import DEMO, View
from dissensus.evaluation.splits import Splitting
from dissensus.models.settings import Settings
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace

CLUSTERING = "camps"
# Rationales leads with aware-hard, and shows how its seeds differ. The slowest starts first.
SEEDS = {"aware-hard": 3, "pooled": 1, "multi-task": 1, "cluster-ensemble": 1, "aware-soft": 1}


def find_run(workspace: Workspace, model: str) -> Run | None:
    """The demo's run of one of the models in `SEEDS`, if possible a finished one."""
    runs = workspace.runs.on(workspace.datasets.load(DEMO))
    whole = [run for run in runs if run.spec.view.filters_like(View())]
    usual = [run for run in whole if _is_usual(run, model)]
    return min(
        usual, key=lambda run: (run.status().state != "done", not run.status().active), default=None
    )


def start_run(workspace: Workspace, model: str) -> Run:
    """The same, started if it isn't there and resumed if it was interrupted."""
    runs = workspace.runs
    if run := find_run(workspace, model):
        return runs.resume(run.name) if run.status().interrupted else run
    name, splitting = runs.free_name(f"{DEMO} {model}"), Splitting(repeats=SEEDS[model])
    return runs.start(name, DEMO, Settings(model=model), splitting=splitting)


def save_clustering(workspace: Workspace) -> None:
    """Save the demo's camps, unless it has a clustering already."""
    demo = workspace.datasets.load(DEMO)
    if not workspace.clusterings.all(demo):
        workspace.clusterings.save(demo, SavedClustering.of(CLUSTERING, cluster_annotators(demo)))


def encode_posts(workspace: Workspace) -> None:
    """Encode the demo's texts, so that runs which start together don't each do it."""
    demo = workspace.datasets.load(DEMO)
    workspace.text_vectors(demo)(texts_of(demo).stack().dropna().unique().tolist())


def _is_usual(run: Run, model: str) -> bool:
    """Whether it has the default settings and split, and at least the usual seeds."""
    seeds = max(run.spec.splitting.repeats, SEEDS[model])
    return (run.spec.settings, run.spec.splitting) == (
        Settings(model=model),
        Splitting(repeats=seeds),
    )
