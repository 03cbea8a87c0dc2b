"""The migration from format 1. That it keeps every figure is in `tests/released/`."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

from dissensus import DissensusError, Workspace
from dissensus.review.jury import POOL, Jury
from dissensus.workspace.home import FORMAT


@pytest.fixture
def old(home):
    with tarfile.open(Path(__file__).parents[1] / "released/format-1/workspace.tar.xz") as archive:
        archive.extractall(home, filter="data")
    return home


def format_of(home):
    return json.loads((home / "workspace.json").read_text())["format"]


@pytest.mark.slow
def test_reading_changes_nothing_and_the_first_change_raises_the_format(old, small):
    def stored():
        return {p: p.read_bytes() for p in old.rglob("*") if p.suffix in (".json", ".parquet")}

    before, workspace = stored(), Workspace(old)
    assert all(run.evaluate().items for run in workspace.runs.all())
    assert all(len(queue.posts) for queue in workspace.queues.all())
    assert stored() == before
    workspace.datasets.save("new", small)
    assert format_of(old) == FORMAT
    assert all(run.evaluate().items for run in Workspace(old).runs.all())


def test_a_damaged_run_does_not_stop_the_others_from_opening(old):
    for name in ("card.json", "pool.parquet"):
        next(old.glob(f"runs/ensemble_*/fits/0/model/{name}")).write_text("{")
    runs = Workspace(old).runs
    assert runs.get("pooled").evaluate().majority_f1 == pytest.approx(0.8)
    with pytest.raises(DissensusError, match="is damaged"):
        runs.get("ensemble").evaluate()


def test_an_earlier_run_keeps_its_vote_and_the_jury_follows_it(old):
    run = Workspace(old).runs.get("ordinal")
    dataset, pool = run.held_out().dataset, run.held_out().prediction.pool
    jury = Jury(run.model, dataset.groups("targeted online"), {"yes": 3})
    posts = dataset.items[["text", "context"]].itertuples(index=False)
    verdicts = [jury.verdict(text, context) for text, context in posts]
    assert [dataset.scale.labels.index(v.pool_label) for v in verdicts] == pool.label.tolist()
    assert np.allclose([verdict.shares.loc[POOL] for verdict in verdicts], pool.split)
