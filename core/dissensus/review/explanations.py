"""Why a post was predicted so: the words that move it, and the labelled posts most like it."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes
from dissensus.bias.studies import Embed
from dissensus.data import Dataset, DissensusError
from dissensus.data.words import WORD
from dissensus.models.card import LONGEST_TEXT
from dissensus.models.familiarity import unit
from dissensus.models.prediction import predict_pool, single_post
from dissensus.models.predictor import Predictor, ReadsPassages

MOST_PIECES, LONGEST_WEIGHED = 60, 1000
MOST_SEARCHED = 20_000


@dataclass(frozen=True)
class Highlights:
    """A post, and how much each piece of it adds to what a model says.

    Attributes:
        text: the post.
        pieces: each `word` (or run of words, in a long post) from `start` to `end`, and how much
            lower the `prediction` and the `disagreement` are without it.
        about: what the prediction is: the expected share of a label, or the expected label.
        prediction, disagreement: for the whole post. The second is the votes' expected variance.
        passage: for a long post that is judged by one passage, where that starts and ends.
        label: the one whose share is the prediction; None on an ordered scale.
    """

    text: str
    pieces: pd.DataFrame
    about: str
    prediction: float
    disagreement: float
    passage: tuple[int, int] | None = None
    label: str | None = None

    def describe(self) -> str:
        """The prediction and the disagreement, in words."""
        from dissensus.findings.review import highlights_finding

        return str(highlights_finding(self))


def highlight(model: Predictor, text: str, context: str | None = None) -> Highlights:
    """Weigh each word by predicting the post without it. The context stays whole.

    Of a long post that is judged by one passage, only that passage is weighed.
    """
    passage = _deciding_passage(model, text, context)
    first, last = passage or (0, len(text))
    spans = [word.span() for word in WORD.finditer(text, first, min(last, first + LONGEST_WEIGHED))]
    if not spans:
        raise DissensusError("This post has no words to weigh.")
    size = math.ceil(len(spans) / MOST_PIECES)
    spans = [(spans[n][0], spans[n : n + size][-1][1]) for n in range(0, len(spans), size)]
    shorter = ((text[first:start] + text[end:last]).replace("  ", " ") for start, end in spans)
    variants = [text[first:last], *shorter]
    posts = pd.DataFrame({"text": variants, "context": context}, dtype="str")
    pool = predict_pool(model, posts)
    scale, shares, variance = model.scale, pool.shares, pool.uncertainty
    label = None
    if scale.kind == "ordinal":
        about = "expected label"
        if not scale.is_numeric:
            about += f' ("{scale.labels[0]}" is {scale.numbers[0]:g})'
        prediction = shares @ scale.numbers
    else:
        place = 1 if scale.positive else int(np.argmax(shares[0]))
        label, prediction = scale.labels[place], shares[:, place]
        about = f'expected share of "{label}"'
    pieces = pd.DataFrame(spans, columns=["start", "end"]).assign(
        word=[text[start:end] for start, end in spans],
        prediction=prediction[0] - prediction[1:],
        disagreement=variance[0] - variance[1:],
    )
    return Highlights(text, pieces, about, float(prediction[0]), float(variance[0]), passage, label)


def _deciding_passage(model: Predictor, text: str, context: str | None) -> tuple[int, int] | None:
    if not isinstance(model, ReadsPassages):
        return None
    [read] = model.as_read(single_post(text, context))["text"]
    return None if read == text[:LONGEST_TEXT] else (text.index(read), text.index(read) + len(read))


class SimilarPosts:
    """A dataset's posts, or a random `MOST_SEARCHED` of them, ready to be searched by meaning."""

    def __init__(self, dataset: Dataset, embed: Embed) -> None:
        posts = dataset.items.dropna(subset="text")
        posts = posts.sample(min(len(posts), MOST_SEARCHED), random_state=0)
        votes = describe_votes(dataset.votes().loc[posts.index], dataset.scale)
        self._posts = posts.filter(["text", "label"]).assign(votes=votes)
        self._embed = embed
        self._vectors = unit(embed(posts["text"].tolist()))

    def like(self, text: str, *, but: str | None = None, most: int = 3) -> pd.DataFrame:
        """The nearest posts other than `but`: `text`, any `label`, `votes` and `similarity`."""
        found = self._posts.assign(similarity=self._vectors @ unit(self._embed([text]))[0])
        return found[found.index != but].nlargest(most, "similarity")
