"""What every model in the catalog must do, frozen and fine-tuned."""

import numpy as np
import pytest

from dissensus import Workspace
from dissensus.evaluation.comparison import compare_results
from dissensus.importing.demo.simulation import simulate
from dissensus.models.baselines import MAJORITY
from dissensus.models.catalog import MODELS

TUNED = {"fine_tune": True, "epochs": 1, "batch_size": 64, "learning_rate": 3e-4}
CASES = [pytest.param(name, {}, id=name) for name in MODELS] + [
    pytest.param(name, TUNED, id=f"{name} fine-tuned")
    for name in ("pooled", "group-ensemble", "aware-hard")
]


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_a_model_learns_the_camps_repeats_travels_and_never_sees_held_out_labels(
    name, settings, train, small, workspace, tmp_path
):
    run = train(name, **settings)
    held_out = run.held_out()
    posts, rows = held_out.dataset.items, held_out.dataset.annotations
    assert run.evaluate().majority_f1 > 0.55
    if name != "majority":
        camp = rows["annotator"].map(simulate(1, items=400, annotators=20, per_item=10).camps)
        aimed = rows["item"].map(posts["text"]).str.startswith(("generalisation", "veiled"))
        chance = held_out.answers.probabilities[:, 1]
        concerned = chance[aimed & camp.isin(["protective", "earnest"])].mean()
        assert concerned > 0.25 + chance[aimed & camp.isin(["easygoing", "courteous"])].mean()
        error = compare_results({name: run.results()}).scores["individual_error"]
        assert error[name] < error[MAJORITY] - 0.04

    labels = small.annotations
    flipped = labels["label"].mask(labels["item"].isin(posts.index), "offensive")
    again = train(name, small.replace(annotations=labels.assign(label=flipped)), **settings)
    assert again.card() == run.card()
    assert np.array_equal(again.model.probabilities(posts), run.model.probabilities(posts))

    workspace.runs.export(run.name, tmp_path / "run.dissensus")
    loaded = Workspace(tmp_path / "laptop").runs.load(tmp_path / "run.dissensus")
    assert loaded.evaluate() == run.evaluate()
    assert np.allclose(loaded.model.probabilities(posts), run.model.probabilities(posts), atol=1e-4)
