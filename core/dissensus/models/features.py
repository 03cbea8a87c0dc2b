"""Posts to feature vectors. With a cache, each distinct text is encoded once, ever."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dissensus.models.card import Reading
from dissensus.models.embedding_cache import EmbeddingCache
from dissensus.models.encoder import MAX_TOKENS, Encoder, Passage
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.spelling import spelling_features


def passages_of(posts: pd.DataFrame, reading: Reading) -> list[Passage]:
    """What the encoder reads: one passage a post, then any contexts that are read apart."""
    texts, contexts = posts["text"].tolist(), _contexts(posts, reading)
    if reading.pair:
        return list(map(Passage, texts, contexts))
    return [Passage(text) for text in (*texts, *filter(None, contexts))]


def post_features(
    posts: pd.DataFrame, reading: Reading, encode: Callable[[list[Passage]], Tensor]
) -> Tensor:
    """Posts × features: the text's vector, the context's (zeros if none), and the spelling."""
    vectors = encode(passages_of(posts, reading))
    parts = [vectors[: len(posts)]]
    if reading.context and not reading.pair:
        parts.append(torch.zeros_like(parts[0]))
        parts[1][np.flatnonzero(list(map(bool, _contexts(posts, reading))))] = vectors[len(posts) :]
    if reading.spelling:
        parts.append(torch.from_numpy(spelling_features(posts["text"].tolist())).to(vectors.device))
    return torch.cat(parts, dim=1)


class FrozenFeatures:
    """Encodes posts, loading the encoder only if some text isn't in the cache."""

    def __init__(self, encoder: EncoderId, device: torch.device, cache: Path | None) -> None:
        self.id = encoder
        self.device = device
        key = hashlib.sha256(f"{encoder.revision} mean {MAX_TOKENS}".encode()).hexdigest()[:20]
        self.cache = EmbeddingCache(cache / f"{key}.sqlite" if cache else None)
        self._one_at_a_time = threading.Lock()  # a tokenizer can't be shared between threads

    @cached_property
    def encoder(self) -> Encoder:
        """The transformer itself."""
        return Encoder(self.id).to(self.device)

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
        self, posts: pd.DataFrame, reading: Reading, progress: Progress = silently
    ) -> Tensor:
        """Posts × features."""
        return post_features(posts, reading, lambda passages: self.of_passages(passages, progress))


def _contexts(posts: pd.DataFrame, reading: Reading) -> list[str]:
    if not (reading.context and "context" in posts):
        return [""] * len(posts)
    return posts["context"].fillna("").tolist()
