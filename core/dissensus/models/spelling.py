"""Character n-grams: the capitals, punctuation and emoji that a sentence encoder smooths away."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

DIMENSIONS = 2048
LONGEST_TEXT = 1000


def spelling_features(texts: Sequence[str]) -> np.ndarray:
    """Texts × dimensions: which runs of one to four characters occur within words, hashed."""
    features = np.zeros((len(texts), DIMENSIONS), np.float32)
    for row, text in zip(features, texts, strict=True):
        if words := text[:LONGEST_TEXT].split():
            row[np.concatenate([_columns(word) for word in words])] = 1
            row /= np.sqrt(row.sum())
    return features


@lru_cache(maxsize=100_000)
def _columns(word: str) -> np.ndarray:
    return _hasher().transform([word]).indices


@cache
def _hasher() -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

    return HashingVectorizer(
        analyzer="char_wb", ngram_range=(1, 4), lowercase=False, norm=None, n_features=DIMENSIONS
    )
