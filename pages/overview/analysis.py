"""What the steps rest on: the results of Agreement and Clusters at their defaults, and caches."""

from dissensus.agreement.kappa import Rules
from dissensus.agreement.overview import VoteSummary, summarise_votes
from dissensus.agreement.significance import MIN_GROUP
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.representations import MOST_TO_PAIR
from dissensus.clustering.verdict import Verdict
from dissensus.data import Dataset
from dissensus.findings.overview import why_no_camps
from pages.agreement.analysis import Analysis
from pages.clusters import analysis as clusters
from pages.widgets.cached import cached

METHOD = "lean"


def agreement(dataset: Dataset, trait: str | None = None) -> Analysis:
    return Analysis(dataset, Rules(dataset.ties), trait, None, MIN_GROUP)


@cached("Counting the votes")
def summary(dataset: Dataset) -> VoteSummary:
    return summarise_votes(dataset, agreement(dataset).outvoting)


def camps(dataset: Dataset) -> tuple[Clustering, Verdict] | None:
    """The clusters and their verdict; None if there can be none, or they aren't checked yet."""
    if why_no_camps(dataset, summary(dataset)) or len(dataset.annotators) > MOST_TO_PAIR:
        return None
    if not clusters.can_check(dataset, METHOD):
        return None
    k = clusters.default_k(dataset, METHOD)
    verdict = clusters.verdict_on(dataset, METHOD, k)
    return (clusters.clustering(dataset, METHOD, k), verdict) if verdict else None
