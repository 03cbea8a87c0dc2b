import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from dissensus import DissensusError, Settings
from dissensus.evaluation.splits import split_items
from dissensus.findings.models import training_finding
from dissensus.models.card import LAYERS
from dissensus.models.kinds.multi_task import MULTI_TASK
from dissensus.models.kinds.pooled import POOLED
from dissensus.models.neural.encoder import Encoder
from dissensus.models.neural.features import FrozenFeatures
from dissensus.models.neural.fine_tuning import FineTunedModule, new_optimiser
from dissensus.models.neural.network import Loss
from dissensus.models.neural.tuning_batches import TokenizedExamples, batches_by_length
from dissensus.models.progress import FINE_TUNING, Clock, Epoch, Step
from dissensus.models.training import Training


@pytest.fixture
def settings(tiny_encoder):
    return lambda **changes: Settings(
        **{"encoder": tiny_encoder, "fine_tune": True, "learning_rate": 2e-3, "device": "cpu"}
        | {"model": "multi-task", "epochs": 3, "patience": 3, "batch_size": 32}
        | changes
    )


@pytest.fixture
def parts(small):
    split = split_items(small)
    return split.train, split.validation


def untrained(plan, device="cpu"):
    """A module and its training examples. The frozen features are noise."""
    vectors, ngrams = 1 if plan.input_format.pair else 2, len(plan.input_format.vocabulary)
    frozen = torch.rand(len(plan.training.posts), vectors * LAYERS * 32 + ngrams)
    module = FineTunedModule(Encoder(plan.encoder), plan.new_network(frozen)).to(device)
    return module, TokenizedExamples(plan.training, frozen, module.encoder, plan.input_format)


@pytest.mark.slow
def test_fine_tuning_changes_the_encoder_and_lowers_the_loss(
    parts, settings, tiny_encoder, tmp_path
):
    card = Training(*parts, settings(pair=True, learning_rate=5e-4), tmp_path).run().card
    before = load_file(f"{tiny_encoder}/model.safetensors")
    after = load_file(tmp_path / "members" / "0" / "encoder" / "model.safetensors")
    assert all(
        not before[name].equal(after[name])
        for name in before
        if "dense.w" in name and "pooler" not in name
    )
    tuned = card.network.tuned[0].curve
    assert tuned[-1].train_loss < tuned[0].train_loss
    assert min(e.validation_loss for e in tuned) < min(
        e.validation_loss for e in card.network.curve
    )


def test_in_a_step_a_head_moves_only_on_its_annotators_labels(parts, settings):
    plan = MULTI_TASK.plan(Training(*parts, settings(), None))
    module, data = untrained(plan)
    network = module.network
    module(data, data.batch(np.array([0])))[0].backward()
    new_optimiser(module, 0.1).step()
    moved = np.flatnonzero(network.head.weight.detach().abs().sum((1, 2)))
    assert moved.tolist() == plan.training.targets.voter[:10].tolist()


@pytest.mark.parametrize("pair", [False, True])
def test_a_step_joins_fresh_vectors_to_the_other_frozen_columns(pair, parts, settings, monkeypatch):
    train, validation = parts
    items = train.items.copy()
    items.loc[items.index[1::2], "context"] = None
    items.loc[items.index[2], "text"] = "thanks " * 300 + "you muppet"
    chosen = settings(pair=pair)
    plan = MULTI_TASK.plan(Training(train.replace(items=items), validation, chosen, None))
    module, data = untrained(plan)
    monkeypatch.setattr(module, "_losses", lambda *arguments: arguments)
    rows = np.array([3, 2, 0, 1])
    features, targets, _, labels_in_all = module.eval()(data, data.batch(rows))

    frozen = FrozenFeatures(plan.encoder, torch.device("cpu"), None)
    vectors = frozen.of_posts(items.iloc[rows], plan.input_format)
    width = (1 if pair else 2) * LAYERS * 32
    assert torch.allclose(features[:, :width], vectors[:, :width], atol=1e-5)
    assert features[:, width:].equal(data.frozen[rows, width:])
    everyone = np.array(plan.training.targets)
    assert targets[1:, targets[0] == 0].tolist() == everyone[1:, everyone[0] == 3].tolist()
    assert labels_in_all == len(train.annotations)


def test_off_the_cpu_a_step_is_one_call_and_reads_nothing_back(parts, settings, monkeypatch):
    """A tensor on the meta device has no values, so whatever would wait for a GPU fails there."""
    module, data = untrained(MULTI_TASK.plan(Training(*parts, settings(), None)), "meta")
    batch, masks = data.batch(np.arange(16)), []
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, **options: autocast("cpu", **options))
    module.encoder.transformer.register_forward_pre_hook(
        lambda _, __, inputs: masks.append(inputs["attention_mask"]), with_kwargs=True
    )
    module.train()(data, batch, 1.0)[0].backward()
    assert [(len(mask), mask.ndim) for mask in masks] == [(32, 4)]
    assert module.encoder.transformer.embeddings.word_embeddings.weight.grad.is_meta


@pytest.mark.slow
def test_posts_are_tokenised_once_for_all_epochs(parts, settings, tmp_path, monkeypatch):
    train, validation = (part.only_items(part.items.index[:20]) for part in parts)
    counts, tokenize = [], Encoder.tokenize

    def counting(self, passages):
        counts.append(len(passages))
        return tokenize(self, passages)

    monkeypatch.setattr(Encoder, "tokenize", counting)
    chosen = settings(model="pooled", pair=True, batch_size=8)
    card = POOLED.fit_weights(Training(train, validation, chosen, tmp_path))
    assert len(card.network.tuned[0].curve) == 3
    assert counts == [40, 20, 20]  # all for the frozen encoder, then each part


def test_batches_hold_every_item_once_and_need_little_padding(parts, settings):
    examples = MULTI_TASK.plan(Training(*parts, settings(), None)).training
    batches = batches_by_length(examples, 16, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(examples.posts)))
    length = (examples.posts["text"] + examples.posts["context"]).str.len().to_numpy()
    assert sum(len(batch) * length[batch].max() for batch in batches) < 1.05 * length.sum()


@pytest.mark.slow
@pytest.mark.parametrize("model", ["multi-task", "group-ensemble"])
def test_a_resumed_run_ends_as_an_unbroken_one(model, parts, settings, tmp_path):
    chosen, steps = settings(model=model, trait="targeted online", epochs=2, batch_size=64), []

    def interrupt(step):
        if step.stage == FINE_TUNING and step.done > 0.85 * step.total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Training(*parts, chosen, tmp_path / "broken", progress=interrupt).run()
    resumed = Training(*parts, chosen, tmp_path / "broken", progress=steps.append).run()
    assert min(step.done / step.total for step in steps if step.stage == FINE_TUNING) > 0.5
    assert resumed.card == Training(*parts, chosen, tmp_path / "whole").run().card


@pytest.mark.slow
def test_it_stops_early_when_the_validation_loss_rises(parts, settings, tmp_path):
    train, validation = parts
    rows = validation.annotations
    opposite = rows["label"].map({"fine": "offensive", "offensive": "fine"})
    contrary = validation.replace(annotations=rows.assign(label=opposite))
    card = Training(train, contrary, settings(epochs=20, patience=1), tmp_path).run().card
    assert len(card.network.tuned[0].curve) == 2
    tuned_loss = card.network.tuned[0].curve[0].validation_loss
    for frozen_loss, verdict in ((tuned_loss - 0.1, "did not help"), (tuned_loss + 0.1, "lowered")):
        network = replace(card.network, curve=[Epoch(1.0, frozen_loss)])
        assert verdict in str(training_finding(replace(card, network=network)))


@pytest.mark.slow
def test_running_out_of_memory_gives_advice(parts, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(FineTunedModule, "forward", lambda *_: torch.empty(2**50))
    with pytest.raises(DissensusError, match="smaller batch size"):
        Training(*parts, settings(), tmp_path).run()


@pytest.mark.parametrize("focal", [False, True])
def test_weighted_and_focal_losses_still_give_the_true_probabilities(focal):
    label = torch.tensor([0] * 85 + [1] * 10 + [2] * 5)
    loss, logits = Loss(3, focal), torch.zeros(3, requires_grad=True)
    loss.balance(label)
    optimiser = torch.optim.LBFGS([logits], max_iter=100, line_search_fn="strong_wolfe")

    def objective():
        optimiser.zero_grad()
        (
            total := loss(logits.expand(100, 3), label) + 20 * loss(logits[None], label[:1])
        ).backward()
        return total

    optimiser.step(objective)
    assert logits.softmax(0)[0] < 0.45
    shares = loss.log_probabilities(logits).exp().tolist()
    assert shares == pytest.approx([105 / 120, 10 / 120, 5 / 120], abs=1e-3)


def test_the_time_left_counts_the_fits_to_come():
    clock = Clock(iter([0, 10, 30]).__next__)
    assert clock.seconds_left(Step("Tuning", 50, 100, fits=3)) is None
    assert clock.seconds_left(Step("Tuning", 60, 100, fits=3)) == 80 + 2 * 110


@pytest.mark.slow
def test_two_launched_processes_train_one_run(workspace, small, tiny_encoder):
    workspace.datasets.save("small", small)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port"
    train = "-m dissensus train small --name r --fine-tune --epochs 1 --device cpu --json --encoder"
    printed = subprocess.check_output(
        [sys.executable, *launch.split(), port, *train.split(), tiny_encoder],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        timeout=400,
    )
    assert json.loads(printed)["individual_f1"] > 0.6
    assert workspace.runs.get("r").card().network.processes == 2
