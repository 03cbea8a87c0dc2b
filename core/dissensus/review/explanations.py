"""Why a post was predicted so: the words that move it, and the labelled posts most like it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes
from dissensus.data.dataset import Dataset
from dissensus.data.errors import DissensusError
from dissensus.data.words import WORD
from dissensus.models.neural.features import LONGEST_NGRAM_TEXT
from dissensus.models.prediction import predict_pool
from dissensus.models.predictor import Predictor

MOST_PIECES = 60
MOST_SEARCHED = 20_000


@dataclass(frozen=True)
class Highlights:
    """A post, and how much each piece of it adds to what a model says.

    Attributes:
        pieces: each `word` (or run of words, in a long post) from `start` to `end`, and how much
            lower the `prediction` and the `disagreement` are without it.
        about: what the prediction is: the expected share of a label, or the expected label.
    """

    text: str
    pieces: pd.DataFrame
    about: str
    prediction: float
    disagreement: float

    def describe(self) -> str:
        """What is being explained."""
        long = len(self.text) > LONGEST_NGRAM_TEXT
        cut = f" Only the first {LONGEST_NGRAM_TEXT:,} characters are weighed." if long else ""
        return (
            f"The {self.about} is {self.prediction:.2f}. The disagreement is "
            f"{self.disagreement:.3f}, where 0.25 is an even split between two opposite "
            f"labels.{cut}"
        )


def highlight(model: Predictor, text: str, context: str | None = None) -> Highlights:
    """It works with any model, since it only asks for predictions. The context stays whole."""
    spans = [word.span() for word in WORD.finditer(text[:LONGEST_NGRAM_TEXT])]
    if not spans:
        raise DissensusError("This post has no words to weigh.")
    size = math.ceil(len(spans) / MOST_PIECES)
    spans = [(spans[n][0], spans[n : n + size][-1][1]) for n in range(0, len(spans), size)]
    variants = [text, *((text[:start] + text[end:]).replace("  ", " ") for start, end in spans)]
    scale = model.scale
    shares = predict_pool(
        model, pd.DataFrame({"text": variants, "context": context}, dtype="str")
    ).shares
    if scale.kind == "ordinal":
        about = f'expected label ("{scale.labels[0]}" is {scale.numbers[0]:g})'
        prediction = shares @ scale.numbers
    else:
        label = 1 if scale.positive else int(np.argmax(shares[0]))
        about, prediction = f'expected share of "{scale.labels[label]}"', shares[:, label]
    variance = scale.variance(shares)
    pieces = pd.DataFrame(spans, columns=["start", "end"]).assign(
        word=[text[start:end] for start, end in spans],
        prediction=prediction[0] - prediction[1:],
        disagreement=variance[0] - variance[1:],
    )
    return Highlights(text, pieces, about, float(prediction[0]), float(variance[0]))


class SimilarPosts:
    """A dataset's posts, or a random `MOST_SEARCHED` of them, ready to be searched by meaning."""

    def __init__(self, dataset: Dataset, embed: Callable[[Sequence[str]], np.ndarray]) -> None:
        posts = dataset.items.dropna(subset="text")
        posts = posts.sample(min(len(posts), MOST_SEARCHED), random_state=0)
        votes = describe_votes(dataset.votes().loc[posts.index])
        if "label" in posts:
            votes = votes.mask(votes == "", "Labelled " + posts["label"])
        self._posts = posts[["text"]].assign(votes=votes)
        self._embed = embed
        self._vectors = _unit(embed(posts["text"].tolist()))

    def like(self, text: str, *, but: str | None = None, most: int = 3) -> pd.DataFrame:
        """Their `text`, `votes` and cosine `similarity`, the nearest first, without `but`."""
        found = self._posts.assign(similarity=self._vectors @ _unit(self._embed([text]))[0])
        return found[found.index != but].nlargest(most, "similarity")


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
