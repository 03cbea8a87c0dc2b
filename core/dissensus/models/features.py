"""Posts to feature vectors with a frozen encoder: each distinct text is encoded once, ever."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from dissensus.models.card import Reading
from dissensus.models.embedding_cache import EmbeddingCache
from dissensus.models.encoder import MAX_TOKENS, Encoder
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.spelling import spelling_features


class FrozenFeatures:
    """Encodes posts, loading the encoder only if some text isn't in the cache."""

    def __init__(self, encoder: EncoderId, device: torch.device, cache: Path | None) -> None:
        self.id = encoder
        self.device = device
        key = hashlib.sha256(f"{encoder.revision} mean {MAX_TOKENS}".encode()).hexdigest()[:20]
        self.cache = EmbeddingCache(cache / f"{key}.sqlite" if cache else None)

    @cached_property
    def encoder(self) -> Encoder:
        """The transformer itself."""
        return Encoder(self.id).to(self.device)

    def of_texts(self, texts: list[str], progress: Progress = silently) -> np.ndarray:
        """Texts × dimensions."""
        distinct = sorted(set(texts))
        vectors = self.cache.get(distinct)
        if new := [text for text in distinct if text not in vectors]:
            progress(Step("Loading the encoder"))
            for batch, encoded in self.encoder.embed(new):
                self.cache.put(batch, encoded)
                vectors.update(zip(batch, encoded, strict=True))
                progress(Step("Encoding texts", len(vectors), len(distinct)))
        return np.stack([vectors[text] for text in texts])

    def of_posts(
        self, posts: pd.DataFrame, reading: Reading, progress: Progress = silently
    ) -> np.ndarray:
        """Posts × features: the text's vector, the context's (zeros if none), and the spelling."""
        texts = posts["text"].tolist()
        contexts = posts.reindex(columns=["context"])["context"]
        given = contexts.notna().to_numpy() & reading.context
        vectors = self.of_texts(texts + contexts[given].tolist(), progress)
        parts = [vectors[: len(texts)]]
        if reading.context:
            parts.append(np.zeros_like(parts[0]))
            parts[1][given] = vectors[len(texts) :]
        if reading.spelling:
            parts.append(spelling_features(texts))
        return np.hstack(parts)
