import subprocess
import sys
from copy import deepcopy
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import torch

from dissensus import DissensusError, SavedClustering, cluster_annotators
from dissensus.data.files import as_record
from dissensus.data.scale import Scale
from dissensus.evaluation.held_out import predict_held_out
from dissensus.evaluation.metrics import score
from dissensus.evaluation.splits import split_items
from dissensus.models import encoders
from dissensus.models.card import Card
from dissensus.models.catalog import MODELS
from dissensus.models.kinds.aware import GatedHead
from dissensus.models.kinds.multi_task import SharedLayerHead
from dissensus.models.kinds.pooled.heads import LinearHead
from dissensus.models.neural import solver
from dissensus.models.neural.encoder import Passage
from dissensus.models.neural.features import FrozenFeatures
from dissensus.models.neural.network import LayerHead, Network, Shape
from dissensus.models.prediction import decide, predicted_majority
from dissensus.models.voters import Voters
from tests.helpers import from_rows


def test_observed_pairs_equal_the_dense_output():
    torch.manual_seed(0)
    head, features = SharedLayerHead(Shape(5, 90, 3)), torch.randn(7, 5)
    for parameter in head.parameters():
        torch.nn.init.normal_(parameter)
    item, voter = torch.tensor([0, 0, 6]), torch.tensor([3, 89, 3])
    assert torch.allclose(
        head.observed(features, item, voter), head(features)[item, voter], atol=1e-5
    )


def test_a_cluster_learns_its_own_majority_with_ties_dropped():
    dataset = from_rows("1,1 / 1,0 / 0,0")
    groups = pd.Series(["x", "x", "y"], index=dataset.annotators.index)
    voters = Voters.of_groups("cluster", groups, dataset, min_labels=2)
    assert list(zip(*voters.targets(dataset), strict=True)) == [(0, 0, 1), (0, 1, 0), (1, 1, 0)]
    assert (voters.left_out, voters.sizes.tolist()) == (["x"], [0, 1])


def test_votes_leave_out_voters_with_few_labels_and_settle_even_splits_by_probability():
    probabilities = np.array([[[0.4, 0.6], [0.9, 0.1], [0.0, 1.0]]])
    voters = Voters("cluster", ["a", "b", "c"], {}, left_out=["c"], by_vote=True)
    winner, split = predicted_majority(probabilities, voters, Scale("binary", ("no", "yes")))
    assert (split.tolist(), winner.tolist()) == ([[0.5, 0.5]], [0])


def test_an_ordinal_prediction_is_the_median():
    assert decide(np.array([0.4, 0.25, 0.35]), Scale("ordinal", tuple("123"))) == 1


def test_cached_texts_need_no_encoder_and_a_damaged_cache_is_rebuilt(tiny_encoder, tmp_path):
    def features():
        return FrozenFeatures(encoders.identify(tiny_encoder), torch.device("cpu"), tmp_path)

    texts = [Passage("thanks"), Passage("thanks", "you muppet"), Passage("thanks")]
    first, second = features().of_passages(texts), features()
    assert np.array_equal(second.of_passages(texts), first)
    assert not np.allclose(first[0], first[1])
    assert "encoder" not in vars(second)
    next(tmp_path.glob("*.sqlite")).write_bytes(b"scribbles" * 999)
    assert np.array_equal(features().of_passages(texts), first)


def test_the_default_encoder_follows_the_language(small):
    spanish = pd.Series(
        ["no me parece que esto sea una buena idea para nadie", "qué día tan bonito"]
    )
    assert encoders.default_encoder(spanish) == encoders.MULTILINGUAL
    assert encoders.default_encoder(small.items["context"]) == encoders.ENGLISH


def test_a_missing_device_or_encoder_is_explained(fit, small, tmp_path):
    with pytest.raises(DissensusError, match='No device "abacus"'):
        fit(small, "majority", device="abacus")
    with pytest.raises(DissensusError, match="Can't load the encoder"):
        fit(small, "majority", encoder=str(tmp_path))


@pytest.mark.slow
def test_training_imports_nothing_that_a_bare_gpu_image_lacks():
    code = (
        "import sys, dissensus.models.kinds.ensembles, dissensus.models.kinds.aware,"
        "dissensus.models.neural.estimate, dissensus.models.neural.fine_tuning;"
        "print({'duckdb', 'plotly', 'krippendorff', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.slow
def test_on_epic_with_minilm_perspectives_beat_the_majority_baseline(fit, epic):
    names = ("majority", "multi-task", "cluster-ensemble", "pooled")
    fits = {name: fit(epic, name, encoder=None, clusters=None) for name in names}
    f1 = {name: score(held_out).individual_f1 for name, (_, held_out) in fits.items()}
    assert f1["multi-task"] > f1["majority"] > 0.4
    assert f1["cluster-ensemble"] > 0.4
    assert f1["pooled"] > f1["majority"] + 0.05
    loss = {
        name: min(epoch.validation_loss for epoch in fits[name][0].card.network.curve)
        for name in ("pooled", "multi-task")
    }
    assert loss["pooled"] < loss["multi-task"]


def test_a_saved_clustering_is_refitted_without_the_held_out_labels(fit, small):
    found = cluster_annotators(small, "lean", 3)
    saved = SavedClustering.of("camps", found, {1: "one", 2: "two", 3: "three"})
    model, _ = fit(small, "cluster-ensemble", clustering=saved)
    refitted = cluster_annotators(split_items(small).train, "lean", 3).clusters
    assert model.card.voters.names == ["one", "three", "two"]
    assert pd.crosstab(refitted, pd.Series(model.card.voters.voter_of)).gt(0).sum(axis=None) == 3
    assert as_record(Card, asdict(model.card)) == model.card


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_wider_scales_or_says_why_not(name, kind, fit, small):
    rows = small.annotations
    insult = rows["item"].map(small.items["text"]).str.startswith("insult")
    label = (rows["label"] == "offensive") * (1 + insult)
    wider = small.replace(annotations=rows.assign(label=label), scale=Scale(kind, "012"))
    if MODELS[name].binary_only:
        with pytest.raises(DissensusError, match="Binarise"):
            fit(wider, name)
    else:
        assert score(fit(wider, name)[1]).individual_f1 > 0.6


def test_an_annotators_layer_learns_only_from_their_own_labels():
    head, features = SharedLayerHead(Shape(5, 3, 2)), torch.randn(4, 5)
    logits = head.observed(features, torch.arange(4), torch.tensor([0, 0, 2, 2]))
    torch.nn.functional.cross_entropy(logits, torch.tensor([0, 1, 1, 1])).backward()
    assert head.weight.grad.abs().sum((1, 2)).bool().tolist() == [True, False, True]


@pytest.mark.slow
def test_pooled_predicts_unseen_annotators_from_their_traits(fit, small):
    model, held_out = fit(small, "pooled")
    known = held_out.dataset
    unseen = known.replace(
        annotations=known.annotations.assign(annotator="new " + known.annotations["annotator"]),
        annotators=known.annotators.rename(index="new {}".format),
    )
    with_traits = score(predict_held_out(model.load(), unseen))
    without = score(predict_held_out(model.load(), unseen.replace(annotators=None)))
    assert with_traits.individual_error < without.individual_error - 0.02
    assert with_traits.soft_distance == pytest.approx(score(held_out).soft_distance)


@pytest.mark.parametrize("head", [LayerHead, SharedLayerHead, LinearHead, GatedHead])
def test_a_smaller_basis_changes_nothing_that_a_head_learns(head):
    torch.manual_seed(0)
    network = Network(head, Shape(200, 3, 2, trait_of_column=(0, 1)), focal_loss=False).double()
    network.head.prepare(torch.randn(3, 2).double(), 60)
    inputs, new_posts = torch.randn(20, 200).double(), torch.randn(5, 200).double()
    labels = torch.arange(60) // 3, torch.arange(60) % 3, torch.randint(2, (60,))

    def learn(network, features):
        optimiser = torch.optim.SGD(network.parameters(), 0.003)  # whose steps rotate exactly
        for _ in range(8):
            optimiser.zero_grad()
            logits = network.head.observed(features, *labels[:2])
            (network.loss(logits, labels[2]) + network.head.penalty(30)).backward()
            optimiser.step()

    plain = deepcopy(network)
    learn(plain, inputs)
    with solver.in_smaller_basis(network, inputs, voters=3) as rotated:
        assert rotated.shape[1] < 60
        learn(network, rotated)
    torch.testing.assert_close(network.head(new_posts), plain.head(new_posts))
