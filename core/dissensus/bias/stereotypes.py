"""Warmth and competence as an encoder has learnt them (Davani 2022, section 3.3.2)."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from dissensus.bias.lexicon import DICTIONARIES, Dictionaries
from dissensus.models.encoder_choice import EncoderId

Embed = Callable[[Sequence[str]], np.ndarray]
FRAMES = ("{} people", "a {} person")


def caution(encoder: EncoderId) -> str:
    """To be shown with the scores."""
    return (
        f"These are the stereotypes of the encoder {encoder.name}, learnt from text on the web. "
        "They are not facts about the people that the terms name."
    )


def stereotype_scores(
    terms: Sequence[str], embed: Embed, dictionaries: Dictionaries = DICTIONARIES
) -> pd.DataFrame:
    """Each term's mean cosine to a dimension's high words, less that to its low words (ours).

    Each word is read in two frames, which steer the encoder to its sense as said of people.
    """

    def directions(words: Sequence[str]) -> np.ndarray:
        vectors = embed([frame.format(word) for word in words for frame in FRAMES])
        return _unit(_unit(vectors).reshape(len(words), len(FRAMES), -1).mean(axis=1))

    own, scores = directions(terms), {}
    for name, poles in dictionaries.items():
        high, low = (
            directions(side).mean(axis=0) if side else 0 for side in (poles.high, poles.low)
        )
        scores[name] = own @ (high - low)
    return pd.DataFrame(scores, pd.Index(terms, name="term"), dtype=float)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
