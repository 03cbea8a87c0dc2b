"""Sliders in models, Review, the pages and the commands: a near miss is not a mistake."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wasserstein_distance

from dissensus import DissensusError, Scale
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import differing_items
from dissensus.evaluation.metrics import score
from dissensus.evaluation.other_data import on_scale
from dissensus.figures.bars import label_bars
from dissensus.review.queue import assess
from tests.helpers import anonymised, from_rows, held_out_from, slider
from tests.test_pages import everything_said

UNEVEN = np.array([0, 1, 2, 5, 9, 20, 21, 40, 48, 50, 55, 80, 97, 100])
ORDER = ",".join(map(str, UNEVEN))


def certain_of(dataset, labels):
    """Held-out predictions that are sure of these positions in the scale (items × annotators)."""
    return held_out_from(dataset, np.eye(len(dataset.scale))[labels])


@pytest.fixture(scope="session")
def scores(small):
    """Each kind of post has a true score. Votes are within 6 of it, but within 25 on a "banter"."""
    rng, rows = np.random.default_rng(0), small.annotations
    kinds = small.items["text"].str.split().str[0]
    truth = dict(zip(kinds.unique(), np.linspace(10, 90, kinds.nunique()).round(), strict=True))
    items = small.items.assign(truth=kinds.map(truth | {"banter": 50}), wide=kinds == "banter")
    noise = np.where(rows["item"].map(items["wide"]), 25, 6)
    labels = rows["item"].map(items["truth"]).astype(int) + rng.integers(-noise, noise + 1)
    scale = Scale("ordinal", [str(label) for label in sorted(set(labels))])
    return small.replace(annotations=rows.assign(label=labels), items=items, scale=scale)


def test_scores_go_by_the_labels_own_numbers():
    dataset = from_rows("1,40,97 / 9,55,100 / 20,50,48", ORDER)
    chances = np.random.default_rng(0).dirichlet(np.ones(len(UNEVEN)), (3, 3))
    held_out = held_out_from(dataset, chances)
    result, votes = score(held_out), dataset.votes().to_numpy()
    distances = [
        wasserstein_distance(UNEVEN, UNEVEN, actual, expected)
        for actual, expected in zip(votes, chances.mean(axis=1), strict=True)
    ]
    assert result.soft_distance == pytest.approx(np.mean(distances), rel=1e-5)
    grid = np.broadcast_to(UNEVEN, chances.shape)
    medians = np.quantile(grid, 0.5, axis=2, weights=chances, method="inverted_cdf")
    errors = abs(medians.ravel() - dataset.annotations["label"].astype(int))
    assert result.individual_error == pytest.approx(errors.mean() / 100)
    assert np.isnan([result.majority_f1, result.individual_f1]).all()


def test_a_prediction_is_wrong_only_when_it_is_far():
    dataset = slider(noise=2)
    labels = dataset.codes.label.reshape(60, 5)
    inwards = np.where(labels[:, :1] < 50, 1, -1)
    exact, near, far = (certain_of(dataset, labels + by * inwards) for by in (0, 4, 30))
    assert not near.wrong.any()
    assert far.wrong.all()
    assert differing_items(exact, near).empty
    assert len(differing_items(exact, far)) == 60
    assert (calibration(near).bins["observed"] == 1).all()
    assert (calibration(far).bins["observed"] == 0).all()


def test_review_gives_the_median_vote_and_the_spread():
    dataset, votes = slider(noise=2, items=1), np.array([10, 10, 60, 62, 70])
    pool = certain_of(dataset, votes[None]).prediction.pool
    post = assess(pool, dataset.scale, dataset.scale.upper_half).iloc[0]
    assert post["prediction"] == "60"
    assert (post["spread"], post["harm"]) == pytest.approx((abs(votes - 60).mean(), 0.6))


def test_other_data_from_the_same_slider_needs_no_mapping():
    ours, points = Scale("ordinal", ORDER.split(",")), ",".join(map(str, range(3, 99)))
    mapped = on_scale(from_rows("4,44 / 19,96", points), ours)
    assert mapped.annotations["label"].tolist() == ["5", "20", "40", "97"]
    with pytest.raises(DissensusError, match="is which"):
        on_scale(from_rows("4,14", ",".join(map(str, range(20)))), ours)


def test_a_chart_shows_fifths_of_the_scale():
    shares = pd.DataFrame([np.full(14, 1 / 14)], columns=ORDER.split(","))
    figure = label_bars(shares, Scale("ordinal", ORDER.split(",")))
    bands = {bar.name: bar.x[0] * 14 for bar in figure.data}
    assert bands == pytest.approx({"0 to 9": 5, "20 to 21": 2, "40 to 55": 4, "80 to 100": 3})


@pytest.mark.slow
@pytest.mark.parametrize("anonymous", [False, True])
def test_the_default_model_finds_the_planted_scores_and_spreads(train, scores, anonymous):
    run = train(dataset=anonymised(scores) if anonymous else scores)
    held_out = run.held_out()
    items = held_out.dataset.items
    posts = assess(held_out.prediction.pool, scores.scale, ()).set_axis(items.index)
    assert abs(posts["prediction"].astype(int) - items["truth"]).median() <= 4
    spread = posts["spread"].groupby(items["wide"]).median()
    assert spread["True"] > 1.5 * spread["False"]


@pytest.mark.slow
@pytest.mark.usefixtures("inline_jobs")
def test_every_page_and_the_report(cli, workspace, scores, tiny_encoder, monkeypatch, home):
    monkeypatch.setattr("dissensus.workspace.workspace.default_encoder", lambda _: tiny_encoder)
    workspace.datasets.save("odd", scores)
    cli.text("train", "odd", "--name", "r", "--encoder", tiny_encoder)
    cli.text("queue", "r", "--name", "q")
    expected = {
        "data": "go by the median or the mean",
        "agreement": "majority is its median",
        "models": "There is no F1 on a scale this long",
        "review": "Predicted median",
        "jury": "the median vote would be",
        "rationales": "The expected label is",
    }
    for page, sentence in expected.items():
        said = everything_said(page)
        assert sentence in said, page
        assert " nan" not in said, page
    votes = scores.annotations["label"].astype(int).groupby(scores.annotations["item"])
    spread = (votes.obj - votes.transform("median")).abs().mean()
    assert cli.json("agreement", "odd")["spread"] == pytest.approx(spread)
    cli.text("report", "odd", "--out", home / "report.html")
    assert "majority is its median" in (home / "report.html").read_text()
