import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Selection, cluster_annotators, judge_clusters
from dissensus.clustering.clusters import cut_tree
from dissensus.clustering.representations import METHODS
from dissensus.workspace import surveys as module
from dissensus.workspace.surveys import labels_only
from tests.helpers import random_dataset


@pytest.mark.parametrize("method", METHODS)
def test_a_survey_finds_what_the_library_does(workspace, small, inline_jobs, method):
    part = Selection(exclude=list(small.annotators.index[:2])).apply(small)
    survey = workspace.clusterings.surveys(small, labels_only(part)).start(method)
    assert survey.status().state == "done"
    tree, halves, shuffles = survey.read()
    direct, surveyed = cluster_annotators(part, method, 3), cut_tree(part, tree, 3)
    assert surveyed.clusters.equals(direct.clusters)
    assert np.array_equal(tree.distances, direct.tree.distances)
    ours = vars(judge_clusters(part, surveyed, halves=halves, shuffles=shuffles)).copy()
    theirs = vars(judge_clusters(part, direct)).copy()
    pd.testing.assert_frame_equal(ours.pop("traits"), theirs.pop("traits"))
    assert ours.pop("kind") == theirs.pop("kind")
    assert ours == pytest.approx(theirs, rel=1e-12)


def test_surveys_are_few_and_go_with_their_dataset(workspace, inline_jobs, monkeypatch):
    monkeypatch.setattr(module, "MOST_KEPT", 2)
    dataset = random_dataset(0)
    workspace.datasets.save("crowd", dataset)
    surveys = workspace.clusterings.surveys(dataset, labels_only(dataset))
    assert [survey.done for survey in list(map(surveys.start, METHODS))] == [False, True, True]
    (surveys.get("kpca").folder / "result" / "arrays.safetensors").write_bytes(b"cut")
    with pytest.raises(DissensusError, match="damaged"):
        surveys.get("kpca").read()
    assert surveys.start("kpca").read().tree.method == "kpca"
    workspace.datasets.delete("crowd")
    assert not list((workspace.path / "surveys").iterdir())
