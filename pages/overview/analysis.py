"""What the steps rest on. The tests are those of Agreement and Clusters, at their defaults."""

from dissensus.agreement.kappa import Rules
from dissensus.agreement.overview import outline_of
from dissensus.agreement.release import ReleaseEvidence, release_evidence
from dissensus.clustering.clusters import Clustering, cut_tree
from dissensus.clustering.hierarchy import grow_tree
from dissensus.clustering.validation import validate_by_halves
from dissensus.clustering.verdict import Verdict, judge_with
from dissensus.data import Dataset
from dissensus.workspace.clusterings import ClusterJob, labels_only
from pages.widgets import state, view
from pages.widgets.cached import cached, measure_agreement

METHOD = "lean"
CROWD = 300  # annotators; with more, the checks are a background job that Clusters starts
outline = cached("Counting the votes")(outline_of)
_labels = cached("Reading the labels")(labels_only)


@cached("Testing every trait")
def evidence(dataset: Dataset) -> ReleaseEvidence:
    return release_evidence(dataset, measure_agreement(dataset, **vars(Rules(dataset.ties))))


def camps(dataset: Dataset) -> tuple[Clustering, Verdict] | None:
    """The clusters and their verdict; None while a crowd's checks are missing."""
    if len(dataset.annotators) <= CROWD:
        return _found_here(dataset)
    job = state.workspace().clusterings.job(view.stored(), _labels(dataset), METHOD)
    return _found_by(job, dataset) if job.done else None


@cached("Looking for camps, and checking that they are real")
def _found_here(dataset: Dataset) -> tuple[Clustering, Verdict]:
    tree = grow_tree(dataset, METHOD)
    halves = validate_by_halves(dataset, tree)
    clustering = cut_tree(dataset, tree, halves.recommended_k)
    return clustering, judge_with(dataset, clustering, halves, None)


@cached("Checking the clusters")
def _found_by(job: ClusterJob, dataset: Dataset) -> tuple[Clustering, Verdict]:
    found = job.read()
    clustering = cut_tree(dataset, found.tree, found.halves.recommended_k)
    return clustering, judge_with(dataset, clustering, found.halves, found.shuffles)
