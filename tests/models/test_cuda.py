"""The CUDA path. It needs only torch, transformers and accelerate, and skips without a GPU."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from accelerate.state import AcceleratorState

from dissensus import DissensusError, Settings
from dissensus.evaluation.held_out import predict_held_out
from dissensus.evaluation.metrics import score
from dissensus.evaluation.splits import split_items
from dissensus.models import process_group
from dissensus.models.catalog import MODELS
from dissensus.models.neural.architecture import architecture_of
from dissensus.models.neural.devices import out_of_memory_as_advice
from dissensus.models.neural.estimate import estimate
from dissensus.models.neural.features import FrozenFeatures
from dissensus.models.neural.fine_tuning import FineTunedModule, new_optimiser, update_weights
from dissensus.models.neural.tuning_batches import TokenizedExamples
from dissensus.models.training import Training

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(autouse=True)
def fresh_accelerate():
    """Accelerate keeps one device for a process, and other tests choose the CPU."""
    AcceleratorState._reset_state(reset_partial_state=True)
    yield
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.parametrize("fine_tune", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_trains_on_the_gpu_and_predicts_alike_on_the_cpu(
    name, fine_tune, small, tiny_encoder, tmp_path
):
    split = split_items(small)
    settings = Settings(model=name, encoder=tiny_encoder, fine_tune=fine_tune, trait="age")
    model = Training(split.train, split.validation, settings, tmp_path).run()
    assert model.card.device == "cuda"
    assert (
        score(predict_held_out(model.load(), split.held_out, model.card.thresholds)).majority_f1
        > 0.55
    )
    on_cpu, posts = replace(model, device="cpu").load(), split.held_out.items
    assert np.allclose(on_cpu.probabilities(posts), model.load().probabilities(posts), atol=1e-2)


def test_precision_is_mixed_and_a_run_can_be_estimated(small, tiny_encoder):
    assert process_group.join(None).mixed_precision in ("bf16", "fp16")
    split, settings = split_items(small), Settings(encoder=tiny_encoder, fine_tune=True)
    assert (
        estimate(Training(split.train, split.validation, settings, None), split.held_out).device
        == "cuda"
    )


def test_a_step_never_waits_for_the_gpu(small, tiny_encoder):
    split, settings = split_items(small), Settings(encoder=tiny_encoder, fine_tune=True)
    plan = architecture_of(settings).plan(Training(split.train, split.validation, settings, None))
    frozen = FrozenFeatures(plan.encoder, torch.device("cuda"), None)
    features = frozen.of_posts(plan.training.posts, plan.input_format)
    module = FineTunedModule(frozen.encoder, plan.new_network(features)).train()
    data = TokenizedExamples(plan.training, features, module.encoder, plan.input_format)
    batch, accelerator = data.batch(np.arange(16)), process_group.join(None)
    (call,) = batch.tokens.calls
    assert all(tensor.is_pinned() for tensor in (*call, batch.rows, batch.targets))
    prepared, optimiser = accelerator.prepare(module, new_optimiser(module, 1e-3))
    update_weights(prepared(data, batch)[0], optimiser, accelerator)  # Adam makes its state
    torch.cuda.set_sync_debug_mode("error")
    try:
        update_weights(prepared(data, batch)[0], optimiser, accelerator)
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_a_full_gpu_gives_advice():
    with pytest.raises(DissensusError, match="smaller batch size"), out_of_memory_as_advice():
        torch.empty(2**42, device="cuda")
