from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dissensus.models.long_posts import LongPosts
from tests.helpers import from_rows

RULE = LongPosts(longer_than=120, window=60, severity=[0, 1])


def density_of(insult):
    """A model that averages: a post is as severe as the share of it that the insult takes."""

    def shares(posts):
        share = posts["text"].str.count(insult) * len(insult) / posts["text"].str.len()
        return np.c_[1 - share, share]

    return shares


@pytest.mark.parametrize("before", [0, 37, 100])
@pytest.mark.parametrize(
    ("harmless", "insult", "longest"),
    [
        ("What a fine day. ", "Get lost, you idiot. ", 20),
        ("what a fine day ", "get lost you idiot ", 70),
        ("今天天气很好。", "你这个白痴滚开。", 8),
        ("วันนี้อากาศดีมาก", "ไปให้พ้นไอ้โง่", 60),
    ],
)
def test_the_abusive_passage_is_found_wherever_it_is(harmless, insult, longest, before):
    text = harmless * before + insult + harmless * (100 - before)
    posts = pd.DataFrame({"text": [harmless + insult, text]}, index=["same", "same"])
    short, read = RULE.most_severe(posts, density_of(insult.strip()))["text"]
    assert short == harmless + insult
    assert insult.strip() in read
    assert len(read) <= longest


def test_the_whole_post_stands_unless_a_passage_is_worse():
    posts = pd.DataFrame({"text": ["One. Two. " * 50, "!" * 500]})
    assert RULE.most_severe(posts, density_of("One. Two")).equals(posts)


def test_lengths_come_from_the_training_posts_and_severity_from_bland_ones():
    def rule(lengths, order=None, bland=(0.2, 0.7, 0.1)):
        dataset = from_rows(",".join("abbc" * 25), order)
        dataset = dataset.replace(items=dataset.items.assign(text=lengths))
        return LongPosts.of(dataset, lambda posts: np.tile(bland, (len(posts), 1)))

    assert rule(["x" * 50] * 90 + ["x" * 300] * 10) == LongPosts(300, 50, [1, 0, 1])
    assert rule(["x" * 50] * 90 + ["x" * 9000] * 10).longer_than == 500
    assert rule(["x" * 120] * 90 + ["x" * 150] * 10).longer_than == 150
    assert rule(["x"] * 100, "a,b,c") == LongPosts(80, 40, [0, 0.5, 1])
    assert rule(["x"] * 100, bland=(0.1, 0.3, 0.6)).severity == [1, 1, 0]  # "b" is the commonest
    assert rule(["x"] * 100, "a,b,c", bland=(0.1, 0.2, 0.7)).severity == [1, 0.5, 0]


@pytest.mark.slow
def test_one_insult_after_400_words_scores_as_it_does_alone(train, small):
    items = small.items.copy()
    items.loc[items.index[0], "text"] += " a" * 10_000
    with pytest.warns(UserWarning, match="Cut 1 post at 20,000 characters"):
        run = train("majority", small.replace(items=items))
    posts = small.items["text"].tail(40).str.replace(r"[.!?]", "", regex=True) + "."
    scores = run.predict(posts.to_frame().assign(context="Hello"))["probability"]
    insult, harmless = posts[scores.idxmax()], posts[scores.idxmin()]
    text = f"{harmless} " * 40 + insult
    assert len(text.split()) > 400
    long = run.predict(pd.DataFrame({"text": [text], "context": "Hello"}))["probability"].item()
    assert long == pytest.approx(scores.max(), abs=1e-4)
    weighed = run.highlight(text, "Hello")
    assert text[slice(*weighed.passage)] == insult
    assert weighed.prediction == pytest.approx(long, abs=1e-4)
    repeated = pd.DataFrame({"text": [f"{harmless} " * n for n in (1, 1000)], "context": "Hello"})
    with pytest.warns(UserWarning, match="Cut 1 post"):
        assert run.predict(repeated)["unfamiliar"].tolist() == [False, True]


def test_a_format_1_run_splits_and_marks_nothing_and_says_what_it_cuts(workspace):
    run = workspace.runs.load(Path(__file__).parents[1] / "released/format-1/exported-run.zip")
    texts = ["a " * 126, "a " * 127, "a " * 127 + ". Get lost, you idiot.", "สวัสดีครับ"]
    with pytest.warns(UserWarning, match="Cut 2 posts short.* Train it again"):
        scored = run.predict(pd.DataFrame({"text": texts, "context": "Hello"}))
    assert not scored["unfamiliar"].any()
    assert run.model.as_read(scored).equals(scored)
