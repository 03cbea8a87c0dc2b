import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.kernel_ridge import KernelRidge as ReferenceRidge

from dissensus import Dataset, Scale
from dissensus.evaluation.metrics import score
from dissensus.models import ngrams
from dissensus.models.kinds.pooled import kernel_ridge
from dissensus.models.prediction import LARGEST_CROWD, Thresholds, expected_shares, predict_pool
from dissensus.review.jury import Jury
from dissensus.review.scoring import scores_for

YES_OR_NO = Scale("binary", ("no", "yes"))
FILLER = ["you", "are", "people", "they", "just", "really", "never", "always", "think", "know"]


def planted(kinds, annotators, label, scale=YES_OR_NO):
    """Posts that begin by naming their kind. `annotators` and `label` are items × labels."""
    rng = np.random.default_rng(0)
    texts = [f"{kind} {kind} {kind} " + " ".join(rng.choice(FILLER, 5)) for kind in kinds]
    rows = {
        "item": np.repeat(np.arange(len(kinds)), label.shape[1]),
        "annotator": np.broadcast_to(annotators, label.shape).ravel(),
        "label": np.array(scale.labels)[label.ravel().astype(int)],
    }
    items = pd.DataFrame({"text": texts}).rename(index=str)
    return Dataset(pd.DataFrame(rows), scale, items=items)


@pytest.fixture(scope="module")
def two_kinds(fit):
    """People split evenly on a "veiled" post. They agree on a "general" one, but either way."""
    rng = np.random.default_rng(0)
    kinds = rng.choice(["veiled", "general", "insult", "friendly"], 600)
    hidden = np.where(rng.random(600) < 0.5, 0.98, 0.02)
    chance = np.select([kinds == k for k in ("veiled", "general", "insult")], [0.5, hidden, 0.97])
    labels = rng.random((600, 10)) < chance.clip(min=0.03)[:, None]
    return fit(planted(kinds, np.arange(10), labels), "pooled")


def test_posts_that_split_people_are_told_from_posts_that_the_model_cannot_read(two_kinds):
    held_out = two_kinds[1]
    pool, kind = held_out.prediction.pool, held_out.dataset.items["text"].str.split().str[0]
    figures = {"yes": pool.shares[:, 1], "uncertainty": pool.uncertainty, "doubt": pool.doubt}
    means = pd.DataFrame(figures).groupby(kind.to_numpy()).mean()
    assert means.loc[["veiled", "general"], "yes"].tolist() == pytest.approx([0.5, 0.5], abs=0.1)
    assert means.at["veiled", "uncertainty"] > 0.2 and means.at["general", "uncertainty"] < 0.1
    assert pool.uncertainty[kind == "veiled"].min() > pool.uncertainty[kind == "general"].max()
    assert means.at["general", "doubt"] > 0.35
    assert (means.loc[["insult", "friendly"], "doubt"] < 0.05).all()


def test_a_jurys_range_is_wide_where_the_text_does_not_show_how_people_vote(two_kinds):
    model = two_kinds[0].load()
    jury = Jury(model, pd.Series("all", model.voters.names), {"all": 10})
    split, unread = (
        jury.verdict(f"{kind} {kind} {kind} you know they just think").ranges.loc["yes"]
        for kind in ("veiled", "general")
    )
    assert 0.1 <= split["low"] < split["high"] <= 0.9
    assert unread.tolist() == [0, 1]


@pytest.mark.slow
def test_a_sparse_crowd_counts_in_the_pool_and_is_summarised_closely(fit):
    """Two busy annotators flag no insult. 1,500 people, with a few labels each, mostly do."""
    rng = np.random.default_rng(0)
    kinds = rng.choice(["insult", "friendly"], 700)
    crowd = np.array([rng.choice(1500, 8, replace=False) for _ in kinds])
    chance = np.where(kinds == "insult", 0.95, 0.1)[:, None] * rng.uniform(0.5, 1, 1500)[crowd]
    labels = np.c_[rng.random(crowd.shape) < chance, np.zeros((700, 2))]
    annotators = np.c_[crowd, np.full(700, -1), np.full(700, -2)]
    stored, held_out = fit(planted(kinds, annotators, labels), "pooled")
    model, posts = stored.load(), held_out.dataset.items
    assert not model.voters.left_out
    assert len(model.crowd(posts).sizes) <= LARGEST_CROWD < len(model.voters)
    pool, insult = predict_pool(model, posts), posts["text"].str.startswith("insult")
    assert pool.shares[insult, 1].mean() == pytest.approx(0.8 * 0.95 * 0.75, abs=0.04)
    assert (pool.votes.sum(axis=1) == len(model.voters)).all()
    one_by_one = expected_shares(model.probabilities(posts), model.voters.weights)
    assert pool.shares == pytest.approx(one_by_one, abs=0.005)


@pytest.mark.slow
def test_with_sixty_labels_it_is_no_worse_than_its_baseline(fit):
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("abcdefghij"), 6)) for _ in range(60)])
    truth = rng.integers(60, size=(900, 1))
    labels = np.where(rng.random((900, 4)) < 0.75, truth, rng.integers(60, size=(900, 4)))
    annotators = np.array([rng.choice(30, 4, replace=False) for _ in truth])
    dataset = planted(words[truth[:, 0]], annotators, labels, Scale("nominal", sorted(words)))
    pooled, majority = (score(fit(dataset, name)[1]) for name in ("pooled", "majority"))
    assert pooled.individual_error < min(majority.individual_error + 0.01, 0.3)


def test_kernel_ridge_and_its_left_out_predictions_equal_scikit_learns(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "PENALTIES", (0.5,))
    torch.manual_seed(0)
    features, new, targets = torch.randn(40, 6), torch.randn(5, 6), torch.randn(40, 2)
    weights = torch.rand(40) + 0.5
    ridge = kernel_ridge.KernelRidge(6, 40, 2, squared_length=6)
    left_out = ridge.fit(features, kernel_ridge.Observations(torch.arange(40), targets, weights))

    def reference(rows):
        model = ReferenceRidge(alpha=0.5, kernel="rbf", gamma=ridge.gamma)
        return model.fit(features[rows].numpy(), targets[rows].numpy(), weights[rows].numpy())

    everything = np.arange(40)
    expected = reference(everything).predict(new.numpy())
    assert ridge(new)[:, :2].numpy() == pytest.approx(expected, abs=0.02)
    for row in range(0, 40, 8):
        expected = reference(everything != row).predict(features[[row]].numpy())[0]
        assert left_out[row, :2].numpy() == pytest.approx(expected, abs=0.02)


def test_ngrams_keep_what_two_texts_share_whatever_the_case():
    known = ngrams.vocabulary(["go idi0t", "IDI0T!", "xyz"])
    insult, shouted, other = ngrams.presence(["idi0t", "IDI0T", "xyz"], known)
    assert (insult == shouted).all()
    assert insult.sum() > 10 and other.sum() == 1  # the space around a word


def test_format_1_ngrams_are_those_of_its_hashing_vectorizer():
    texts = ["You IDI0T!", "naïve café ☕ 你好", "a", " "]
    hasher = HashingVectorizer(
        analyzer="char_wb", ngram_range=(1, 4), lowercase=False, norm=None, n_features=2048
    )
    for text, row in zip(texts, ngrams.legacy_presence(texts), strict=True):
        columns = {column for word in text.split() for column in hasher.transform([word]).indices}
        assert set(np.flatnonzero(row)) == columns


def test_single_labels_show_no_item_effect(fit):
    rng = np.random.default_rng(0)
    dataset = planted(["veiled"] * 80, rng.integers(4, size=(80, 1)), rng.random((80, 1)) < 0.5)
    stored, held_out = fit(dataset, "pooled")
    assert not stored.card.has_item_effect
    pool = held_out.prediction.pool
    assert pool.uncertainty == pytest.approx(pool.shares.prod(axis=1), abs=1e-6)


def test_doubt_is_that_of_the_label_beside_it(two_kinds):
    model = two_kinds[0].load()
    posts = pd.DataFrame({"text": ["friendly friendly friendly you know"], "annotator": ""})
    usual, eager = (
        scores_for(model, posts, thresholds, None).iloc[0]
        for thresholds in (None, Thresholds([0.001, 0.999], [0.5, 0.5]))
    )
    assert (usual["prediction"], eager["prediction"]) == ("no", "yes")
    assert eager["doubt"] == pytest.approx(1 - usual["doubt"], abs=1e-5)
