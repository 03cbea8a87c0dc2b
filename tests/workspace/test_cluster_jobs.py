import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Selection, cluster_annotators, judge_clusters
from dissensus.clustering.clusters import cut_tree
from dissensus.clustering.representations import METHODS
from dissensus.clustering.verdict import judge_with
from dissensus.workspace import clusterings as module
from dissensus.workspace.clusterings import labels_only
from tests.helpers import random_dataset


@pytest.mark.parametrize("method", METHODS)
def test_a_cluster_job_finds_what_the_library_does(workspace, small, inline_jobs, method):
    part = Selection(exclude=list(small.annotators.index[:2])).apply(small)
    job = workspace.clusterings.cluster_jobs(small, labels_only(part)).start(method)
    assert job.status().state == "done"
    tree, halves, shuffles = job.read()
    direct, from_job = cluster_annotators(part, method, 3), cut_tree(part, tree, 3)
    assert from_job.clusters.equals(direct.clusters)
    assert np.array_equal(tree.distances, direct.tree.distances)
    ours = vars(judge_with(part, from_job, halves, shuffles)).copy()
    theirs = vars(judge_clusters(part, direct)).copy()
    pd.testing.assert_frame_equal(ours.pop("traits"), theirs.pop("traits"))
    assert ours.pop("kind") == theirs.pop("kind")
    assert ours == pytest.approx(theirs, rel=1e-12)


def test_cluster_jobs_are_few_and_go_with_their_dataset(workspace, inline_jobs, monkeypatch):
    monkeypatch.setattr(module, "MOST_KEPT", 2)
    dataset = random_dataset(0)
    workspace.datasets.save("crowd", dataset)
    cluster_jobs = workspace.clusterings.cluster_jobs(dataset, labels_only(dataset))
    assert [job.done for job in list(map(cluster_jobs.start, METHODS))] == [False, True, True]
    (cluster_jobs.get("kpca").folder / "result" / "arrays.safetensors").write_bytes(b"cut")
    with pytest.raises(DissensusError, match="damaged"):
        cluster_jobs.get("kpca").read()
    assert cluster_jobs.start("kpca").read().tree.method == "kpca"
    workspace.datasets.delete("crowd")
    assert not list((workspace.path / "cluster-jobs").iterdir())
