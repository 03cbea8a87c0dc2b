"""Clusters in plain sentences."""

from dissensus.clustering.clusters import Clustering
from dissensus.clustering.representations import METHODS
from dissensus.wording import count, listing, number

WEAK_MATCH = 0.1


def clusters_finding(clustering: Clustering) -> str:
    """The clusters' sizes, and the trait that they follow most."""
    title = METHODS[clustering.tree.method].title
    sizes = listing(clustering.sizes, most=10)
    sentence = f"{title} gives {count(clustering.k, 'cluster')} of {sizes} annotators"
    ami = clustering.traits["ami"].dropna()
    if ami.empty:
        return f"{sentence}."
    if ami.max() < WEAK_MATCH:
        return f"{sentence}, which follow no trait closely."
    return f"{sentence}, which follow {ami.idxmax()} most (AMI {number(ami.max())})."
