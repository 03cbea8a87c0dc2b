"""The words that move a prediction, found by leaving each out in turn (occlusion)."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dissensus.errors import DissensusError
from dissensus.models.spelling import LONGEST_TEXT
from dissensus.words import WORD

if TYPE_CHECKING:
    from dissensus.models.model import Model

MOST_PIECES = 60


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
        long = len(self.text) > LONGEST_TEXT
        cut = f" Only the first {LONGEST_TEXT:,} characters are weighed." if long else ""
        return (
            f"The {self.about} is {self.prediction:.2f}. The disagreement is "
            f"{self.disagreement:.3f}, where 0.25 is an even split between two opposite "
            f"labels.{cut}"
        )


def highlight(model: "Model", text: str, context: str | None = None) -> Highlights:
    """It works with any model, since it only asks for predictions. The context stays whole."""
    spans = [word.span() for word in WORD.finditer(text[:LONGEST_TEXT])]
    if not spans:
        raise DissensusError("This post has no words to weigh.")
    size = math.ceil(len(spans) / MOST_PIECES)
    spans = [(spans[n][0], spans[n : n + size][-1][1]) for n in range(0, len(spans), size)]
    variants = [text, *((text[:start] + text[end:]).replace("  ", " ") for start, end in spans)]
    scale = model.card.scale
    shares = model.shares(pd.DataFrame({"text": variants, "context": context}, dtype="str"))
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
