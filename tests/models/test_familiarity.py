import numpy as np
import pandas as pd
import pytest

from dissensus.models.familiarity import MOST_EXAMPLES, Familiarity, examples_of, main_script


def topic(size, seed=0):
    """Distinct Latin texts, and vectors around one direction."""
    rng = np.random.default_rng(seed)
    texts = ["".join(letters) for letters in rng.choice(list("abcdefgh"), (size, 12))]
    return texts, rng.normal(size=(size, 16)) + 6 * np.eye(16)[0]


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("Très bien", "LATIN"),
        ("Спасибо @somebody https://example.com/a/long/address", "CYRILLIC"),
        ("ありがとう、元気です", "CJK"),
        ("He wrote спасибо on the card", "LATIN"),
        ("😀 123 !!", None),
        ("https://example.com", None),
    ],
)
def test_the_script_is_that_of_most_letters(text, script):
    assert main_script(text) == script


def test_one_in_a_hundred_ordinary_posts_is_marked_and_every_far_one(tmp_path):
    Familiarity.of(*topic(2000)).save(tmp_path)
    familiarity, (texts, vectors) = Familiarity.load(tmp_path), topic(5000, seed=1)
    assert familiarity.unfamiliar(texts, vectors).mean() == pytest.approx(0.01, abs=0.005)
    assert familiarity.unfamiliar(texts, vectors - 20 * np.eye(16)[0]).all()
    assert not familiarity.unfamiliar(*topic(2000)).any()


def test_a_script_is_known_once_the_training_posts_really_use_it():
    texts, vectors = topic(300)
    familiarity = Familiarity.of(
        ["привет", *(f"你好你好你好你好你好你好你好{t}" for t in texts[1:])], vectors
    )
    marked = familiarity.unfamiliar(["谢谢", "спасибо", "thanks", "😀"], vectors[:4])
    assert marked.tolist() == [False, True, True, False]


def test_copies_of_a_template_do_not_make_new_wording_unfamiliar():
    texts, vectors = topic(300)
    copies = [f"@user{n} {text.upper()} {n}! https://t.co/{n}" for n, text in enumerate(texts)]
    doubled = Familiarity.of(texts + copies, np.vstack([vectors, vectors]))
    assert doubled.least_similarity == pytest.approx(
        Familiarity.of(texts, vectors).least_similarity
    )


def test_a_handful_of_posts_judges_only_the_script():
    texts, vectors = topic(10)
    marked = Familiarity.of(texts, vectors).unfamiliar(["far away", "далеко"], -vectors[:2])
    assert marked.tolist() == [False, True]


def test_the_examples_are_distinct_and_bounded():
    posts = pd.DataFrame({"text": [*map(str, range(12_000)), *["again"] * 12_000]})
    assert examples_of(posts)["text"].nunique() == len(examples_of(posts)) == MOST_EXAMPLES
