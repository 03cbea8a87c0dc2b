"""From posts to feature vectors: a pretrained encoder, and character n-grams.

With a cache, each distinct text is encoded once, ever.
"""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dissensus.models.card import LONGEST_NGRAM_TEXT, InputFormat
from dissensus.models.embeddings import EmbeddingCache
from dissensus.models.encoders import EncoderId
from dissensus.models.neural.encoder import MAX_TOKENS, Encoder, Passage
from dissensus.models.progress import Progress, Step, silently

NGRAM_DIMENSIONS = 2048


def passages_of(posts: pd.DataFrame, input_format: InputFormat) -> list[Passage]:
    """What the encoder reads: one passage a post, then any contexts that are read apart."""
    texts, contexts = posts["text"].tolist(), _contexts(posts, input_format)
    if input_format.pair:
        return list(map(Passage, texts, contexts))
    return [Passage(text) for text in (*texts, *filter(None, contexts))]


def post_features(
    posts: pd.DataFrame, input_format: InputFormat, encode: Callable[[list[Passage]], Tensor]
) -> Tensor:
    """Posts × features: the text's vector, the context's (zeros if none), and the n-grams."""
    vectors = encode(passages_of(posts, input_format))
    parts = [vectors[: len(posts)]]
    if input_format.context and not input_format.pair:
        parts.append(torch.zeros_like(parts[0]))
        with_context = np.flatnonzero(list(map(bool, _contexts(posts, input_format))))
        parts[1][with_context] = vectors[len(posts) :]
    if input_format.ngrams:
        parts.append(torch.from_numpy(ngram_features(posts["text"].tolist())).to(vectors.device))
    return torch.cat(parts, dim=1)


class FrozenFeatures:
    """Encodes posts, loading the encoder only if some text isn't in the cache."""

    def __init__(
        self, encoder: EncoderId, device: torch.device, cache: Path | None, *, legacy: bool = False
    ) -> None:
        self.id = encoder
        self.device = device
        self.legacy = legacy
        reading = f"mean {MAX_TOKENS}" if legacy else "upper layers, whole"
        key = hashlib.sha256(f"{encoder.revision} {reading}".encode()).hexdigest()[:20]
        self.cache = EmbeddingCache(cache / f"{key}.sqlite" if cache else None)
        self._one_at_a_time = threading.Lock()  # a tokenizer can't be shared between threads

    @cached_property
    def encoder(self) -> Encoder:
        """The transformer itself."""
        return Encoder(self.id, legacy=self.legacy).to(self.device)

    def of_passages(self, passages: Sequence[Passage], progress: Progress = silently) -> Tensor:
        """Passages × dimensions."""
        distinct = sorted(set(passages))
        with self._one_at_a_time:
            vectors = self.cache.get(passage.key for passage in distinct)
            if new := [passage for passage in distinct if passage.key not in vectors]:
                progress(Step("Loading the encoder"))
                for places, encoded in self.encoder.embed(new):
                    keys = [new[place].key for place in places]
                    self.cache.put(keys, encoded)
                    vectors.update(zip(keys, encoded, strict=True))
                    progress(Step("Encoding texts", len(vectors), len(distinct)))
        stacked = np.stack([vectors[passage.key] for passage in passages])
        return torch.as_tensor(stacked, device=self.device)

    def of_posts(
        self, posts: pd.DataFrame, input_format: InputFormat, progress: Progress = silently
    ) -> Tensor:
        """Posts × features."""
        return post_features(posts, input_format, partial(self.of_passages, progress=progress))


def _contexts(posts: pd.DataFrame, input_format: InputFormat) -> list[str]:
    if not (input_format.context and "context" in posts):
        return [""] * len(posts)
    return posts["context"].fillna("").tolist()


def ngram_features(texts: Sequence[str]) -> np.ndarray:
    """Texts × dimensions: which runs of one to four characters occur within words, hashed."""
    features = np.zeros((len(texts), NGRAM_DIMENSIONS), np.float32)
    for row, text in zip(features, texts, strict=True):
        if words := text[:LONGEST_NGRAM_TEXT].split():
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
        analyzer="char_wb",
        ngram_range=(1, 4),
        lowercase=False,
        norm=None,
        n_features=NGRAM_DIMENSIONS,
    )
