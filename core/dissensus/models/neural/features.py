"""From posts to feature vectors: a pretrained encoder, and character n-grams.

With a cache, each distinct text is encoded once, ever.
"""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dissensus.models import ngrams
from dissensus.models.card import InputFormat
from dissensus.models.embeddings import EmbeddingCache, RecentVectors
from dissensus.models.encoders import EncoderId
from dissensus.models.neural.encoder import MAX_TOKENS, Encoder, Passage
from dissensus.models.progress import Progress, Step, silently

POSTS_AT_ONCE, MOST_IN_FULL_PRECISION = 10_000, 30_000


def as_written(posts: pd.DataFrame, input_format: InputFormat) -> list[Passage]:
    """Each post's text, with its context if that is read."""
    return list(map(Passage, posts["text"].tolist(), _contexts(posts, input_format)))


def passages_of(posts: pd.DataFrame, input_format: InputFormat) -> list[Passage]:
    """What the encoder reads: one passage a post, then any contexts that are read apart."""
    whole = as_written(posts, input_format)
    if input_format.pair:
        return whole
    contexts = [Passage(post.context) for post in whole if post.context]
    return [Passage(post.text) for post in whole] + contexts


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
        texts = posts["text"].tolist()
        if input_format.legacy:
            present = ngrams.legacy_presence(texts)
        else:
            present = ngrams.presence(texts, input_format.vocabulary)
        parts.append(torch.from_numpy(present).to(vectors.device))
    return torch.cat(parts, dim=1)


class FrozenFeatures:
    """Encodes posts, loading the encoder only if some text isn't in the cache."""

    def __init__(
        self,
        encoder: EncoderId,
        device: torch.device,
        cache: Path | None,
        *,
        legacy: bool = False,
        live: bool = False,
    ) -> None:
        self.id = encoder
        self.device = device
        self.legacy = legacy
        self._live = live
        pooling = f"mean {MAX_TOKENS}" if legacy else "upper layers of all windows"
        key = hashlib.sha256(f"{encoder.revision} {pooling}".encode()).hexdigest()[:20]
        path = cache / f"{key}.sqlite" if cache else None
        self.cache = RecentVectors() if live else EmbeddingCache(path)
        self._last: dict[str, np.ndarray] = {}
        self._one_at_a_time = threading.Lock()  # a tokenizer can't be shared between threads

    @cached_property
    def encoder(self) -> Encoder:
        """The transformer itself."""
        encoder = Encoder(self.id, legacy=self.legacy).to(self.device)
        if self._live:
            encoder.pack()
        return encoder

    def of_passages(self, passages: Sequence[Passage], progress: Progress = silently) -> Tensor:
        """Passages × dimensions."""
        distinct = sorted(set(passages))
        with self._one_at_a_time:
            vectors = self._last  # a prediction asks twice for the same texts
            if not all(passage.key in vectors for passage in distinct):
                vectors = self._last = self.cache.get(passage.key for passage in distinct)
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
        """Posts × features. Very many are held in half precision."""
        if len(posts) <= POSTS_AT_ONCE:
            return post_features(posts, input_format, partial(self.of_passages, progress=progress))
        precision = torch.bfloat16 if len(posts) > MOST_IN_FULL_PRECISION else torch.float32
        features = torch.empty(0)
        for start in range(0, len(posts), POSTS_AT_ONCE):
            piece = posts.iloc[start : start + POSTS_AT_ONCE]
            report = partial(_as_part, progress, start, len(piece), len(posts))
            part = self.of_posts(piece, input_format, report)
            if not start:
                features = part.new_empty(len(posts), part.shape[1], dtype=precision)
            features[start : start + len(part)] = part
        return features


def _as_part(progress: Progress, before: int, size: int, total: int, step: Step) -> None:
    done = before + size * step.done // (step.total or 1)
    progress(step._replace(done=done, total=total))


def _contexts(posts: pd.DataFrame, input_format: InputFormat) -> list[str]:
    if not (input_format.context and "context" in posts):
        return [""] * len(posts)
    return [cell if isinstance(cell, str) else "" for cell in posts["context"].tolist()]
