import random

import pytest

from dissensus import cluster_annotators
from dissensus.clustering.cards import describe_clusters
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.review.poll import Poll, choose_posts


@pytest.fixture(scope="session")
def poll():
    """The demo's usual poll, without the slow checks on its camps."""
    demo = demo_dataset()
    camps = describe_clusters(demo, cluster_annotators(demo, k=4), [1, 2, 3, 4])
    return Poll.of(demo, choose_posts(demo, camps), camps)


@pytest.fixture(autouse=True)
def seeded_names(monkeypatch):
    """Voters get random names, and those decide the ties in a clustering."""
    rng = random.Random(0)
    monkeypatch.setattr("secrets.token_hex", lambda size: rng.randbytes(size).hex())
