import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from dissensus import DissensusError
from dissensus.evaluation.metrics import score
from dissensus.evaluation.splits import split_items
from tests.helpers import random_dataset, random_held_out


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_scores_equal_independent_implementations(kind):
    held_out = random_held_out(kind)
    scores, pool, own = score(held_out), held_out.prediction.pool, held_out.prediction.individual
    item, _, label = held_out.dataset.codes
    average, untied = "binary" if kind == "binary" else "macro", held_out.majority >= 0
    assert not untied.all()
    assert scores.majority_f1 == pytest.approx(
        metrics.f1_score(held_out.majority[untied], pool.label_for_f1[untied], average=average)
    )
    assert (
        scores.individual_precision,
        scores.individual_recall,
        scores.individual_f1,
    ) == pytest.approx(
        metrics.precision_recall_fscore_support(label, own.label_for_f1, average=average)[:3]
    )
    errors, distances = [], []
    for place, shares in enumerate(pool.shares):
        actual, predicted = label[item == place], own.label[item == place]
        if kind == "ordinal":
            errors.append(metrics.mean_absolute_error(actual, predicted) / 4)
            distances.append(stats.wasserstein_distance(actual, range(4), v_weights=shares))
        else:
            errors.append(metrics.zero_one_loss(actual, predicted))
            distances.append(sum(abs(np.mean(actual == n) - p) for n, p in enumerate(shares)))
    assert scores.individual_error == pytest.approx(np.mean(errors))
    assert scores.soft_distance == pytest.approx(np.mean(distances))


def test_uncertainty_is_correlated_with_the_variance_of_the_votes():
    held_out = random_held_out("binary")
    item, _, label = held_out.dataset.codes
    p = held_out.prediction.pool.shares[:, 1]
    actual = [label[item == place].var() for place in range(len(p))]
    expected = stats.pearsonr(p * (1 - p), actual).statistic
    assert score(held_out).uncertainty_correlation == pytest.approx(expected)


def parts(split):
    return [split.train.items, split.validation.items, split.held_out.items]


def test_a_random_split_keeps_equal_texts_together(small):
    texts = [f"Text {n % 100}" if n < 200 else f"text  {n % 100}" for n in range(len(small.items))]
    split = split_items(small.replace(items=small.items.assign(text=texts)))
    numbers = [set(items["text"].str.split().str[1]) for items in parts(split)]
    assert [len(part) for part in numbers] == [68, 12, 20]
    assert len(set.union(*numbers)) == 100


@pytest.mark.parametrize(
    ("names", "validation", "held_out"),
    [(["train", "Dev", "test"], "Dev", "test"), (["train", "dev"], "train", "dev")],
)
def test_a_datasets_own_split_wins(small, names, validation, held_out):
    own = small.replace(items=small.items.assign(split=np.resize(names, len(small.items))))
    found = [set(items["split"]) for items in parts(split_items(own))]
    assert found == [{"train"}, {validation}, {held_out}]


def test_what_cannot_be_split_is_explained(small):
    with pytest.raises(DissensusError, match="has none"):
        split_items(random_dataset(0))
    with pytest.raises(DissensusError, match="too little to train on"):
        split_items(small.only_items(small.items.index[:5]))
    with pytest.raises(DissensusError, match="needs train with dev"):
        split_items(small.replace(items=small.items.assign(split=["a", "b"] * 200)))


def test_a_held_out_post_is_never_also_trained_on(small):
    items = small.items.assign(split=["train", "test"] * 200, text=small.items.index)
    items.iloc[0, :2] = items.iloc[1, :2]
    split = split_items(small.replace(items=items))
    assert [len(part) for part in parts(split)] == [169, 30, 200]
    assert "1 copy" in split.how
