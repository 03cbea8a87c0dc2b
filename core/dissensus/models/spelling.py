"""Character n-grams: the capitals, punctuation and emoji that a sentence encoder smooths away."""

from collections.abc import Sequence

import numpy as np

DIMENSIONS = 2048
LONGEST_TEXT = 1000


def spelling_features(texts: Sequence[str]) -> np.ndarray:
    """Texts × dimensions: which runs of one to four characters occur, hashed."""
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

    hasher = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(1, 4),
        lowercase=False,
        binary=True,
        n_features=DIMENSIONS,
        dtype=np.float32,
    )
    return hasher.transform(text[:LONGEST_TEXT] for text in texts).toarray()
