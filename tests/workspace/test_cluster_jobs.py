from functools import partial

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


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_cluster_job_finds_what_the_library_does(workspace, small, inline_jobs, method):
    part = Selection(exclude=list(small.annotators.index[:2])).apply(small)
    job = workspace.clusterings.start_job(small, labels_only(part), method)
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


@pytest.mark.slow
def test_cluster_jobs_are_few_and_go_with_their_dataset(workspace, inline_jobs, monkeypatch):
    monkeypatch.setattr(module, "MOST_KEPT", 2)
    dataset = random_dataset(0)
    workspace.datasets.save("crowd", dataset)
    start = partial(workspace.clusterings.start_job, dataset, labels_only(dataset))
    kpca = workspace.clusterings.job(dataset, labels_only(dataset), "kpca")
    assert [job.done for job in list(map(start, METHODS))] == [False, True, True]
    (kpca.folder / "result" / "arrays.safetensors").write_bytes(b"cut")
    with pytest.raises(DissensusError, match="damaged"):
        kpca.read()
    assert start("kpca").read().tree.method == "kpca"
    workspace.datasets.delete("crowd")
    assert not list((workspace.path / "cluster-jobs").iterdir())
