"""Getting the demo ready ahead of time, so that showing it needs no network and no waiting."""

from collections.abc import Iterator

from dissensus.clustering.clusters import cluster_annotators
from dissensus.clustering.saved import SavedClustering
from dissensus.evaluation.splits import Splitting
from dissensus.models.encoder_choice import ENGLISH, identify
from dissensus.models.settings import Settings
from dissensus.models.vectors import TextVectors
from dissensus.workspace.datasets import DEMO
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace

CLUSTERING = "camps"
SEEDS = {"pooled": 1, "multi-task": 1, "cluster-ensemble": 1, "aware-hard": 3, "aware-soft": 3}


def fetch_encoder(name: str = ENGLISH) -> None:
    """Download an encoder unless it is here, and check that it works."""
    TextVectors(identify(name))(["ready"])


def prepare_demo(workspace: Workspace) -> Iterator[Run]:
    """Save the demo's clustering, and start each of its runs that isn't there yet."""
    demo, runs = workspace.datasets.load(DEMO), workspace.runs
    if not workspace.clusterings.all(demo):
        workspace.clusterings.save(demo, SavedClustering.of(CLUSTERING, cluster_annotators(demo)))
    for model, seeds in SEEDS.items():
        settings, splitting = Settings(model=model), Splitting(repeats=seeds)
        same = (
            r for r in runs.on(demo) if (r.spec.settings, r.spec.splitting) == (settings, splitting)
        )
        if (run := next(same, None)) is None:
            run = runs.start(runs.free_name(f"{DEMO} {model}"), DEMO, settings, splitting=splitting)
        yield runs.resume(run.name) if run.status().interrupted else run
