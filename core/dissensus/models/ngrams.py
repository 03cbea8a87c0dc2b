"""Which short runs of characters a text contains. They catch spellings that an encoder misses."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from dissensus.models.card import LONGEST_TEXT

MOST_NGRAMS, HASHES, MOST_TEXTS_COUNTED = 4096, 2**22, 10_000
LEGACY_NGRAMS, LEGACY_CHARACTERS = 2048, 1000


def vocabulary(texts: Sequence[str]) -> list[int]:
    """The hashes of the n-grams that are in the most texts, and in two at least."""
    distinct = sorted(set(texts))
    counted = distinct[:: len(distinct) // MOST_TEXTS_COUNTED + 1]
    each = [np.unique(_hashes(text)) for text in counted]
    hashes, times = np.unique(np.concatenate(each), return_counts=True)
    commonest = np.argsort(-times, kind="stable")[: min(MOST_NGRAMS, (times > 1).sum())]
    return sorted(hashes[commonest].tolist())


def presence(texts: Sequence[str], vocabulary: Sequence[int]) -> np.ndarray:
    """Texts × vocabulary: 1 where a text has an n-gram."""
    column = _columns(tuple(vocabulary))
    found = np.zeros((len(texts), len(vocabulary) + 1), np.float32)
    for row, text in zip(found, texts, strict=True):
        row[column[_hashes(text)]] = 1
    return found[:, :-1]


def legacy_presence(texts: Sequence[str]) -> np.ndarray:
    """As in format 1: all the n-grams of a text's start, hashed into few columns, of length 1."""
    found = np.zeros((len(texts), LEGACY_NGRAMS), np.float32)
    for row, text in zip(found, texts, strict=True):
        if words := text[:LEGACY_CHARACTERS].split():
            row[np.concatenate([_of_word(word, 4, LEGACY_NGRAMS) for word in words])] = 1
            row /= np.sqrt(row.sum())
    return found


@lru_cache(maxsize=4)
def _columns(vocabulary: tuple[int, ...]) -> np.ndarray:
    """Each hash's column. A spare last one takes all that aren't in the vocabulary."""
    column = np.full(HASHES, len(vocabulary), np.int16)
    column[list(vocabulary)] = np.arange(len(vocabulary))
    return column


def _hashes(text: str) -> np.ndarray:
    words = set(text[:LONGEST_TEXT].lower().split()) or {""}
    return np.concatenate([_of_word(word, 5, HASHES) for word in words])


@lru_cache(maxsize=100_000)
def _of_word(word: str, longest: int, hashes: int) -> np.ndarray:
    analyse, murmur = _analyser_and_hash(longest)
    return np.array([abs(murmur(ngram)) % hashes for ngram in analyse(word)], np.int32)


@cache
def _analyser_and_hash(longest: int) -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import
    from sklearn.utils import murmurhash3_32

    splitter = CountVectorizer(analyzer="char_wb", ngram_range=(1, longest), lowercase=False)
    return splitter.build_analyzer(), murmurhash3_32
