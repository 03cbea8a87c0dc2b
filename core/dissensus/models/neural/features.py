"""From posts to feature vectors: a pretrained encoder, and character n-grams.

With a cache, each distinct text is encoded once, ever.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from dissensus.data import DissensusError
from dissensus.models.card import LONGEST_NGRAM_TEXT, InputFormat
from dissensus.models.embeddings import EmbeddingCache
from dissensus.models.encoders import EncoderId, check_files, unavailable
from dissensus.models.progress import Progress, Step, silently

MAX_TOKENS = 128
TOKENS_A_BATCH = 2048
MOST_PADDING = 0.25
Tokens = dict[str, list[int]]
NGRAM_DIMENSIONS = 2048


class Passage(NamedTuple):
    """What the encoder reads at once: a text, alone or as a pair with its context."""

    text: str
    context: str = ""

    @property
    def key(self) -> str:
        """Its name in the cache."""
        return f"{self.context}\0{self.text}" if self.context else self.text


class Encoder(nn.Module):
    """The mean of a transformer's token vectors."""

    def __init__(self, encoder: EncoderId) -> None:
        super().__init__()
        import transformers  # slow to import, and not needed when every text is cached

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        revision = None if Path(encoder.name).is_dir() else encoder.revision
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        for offline in (True, False):  # never wait on the hub for files that are already here
            try:
                check_files(encoder, offline=offline)
                self.transformer = transformers.AutoModel.from_pretrained(
                    encoder.name,
                    use_safetensors=True,
                    dtype=torch.float32,
                    local_files_only=offline,
                    **options,
                )
                self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                    encoder.name, local_files_only=offline, **options
                )
                break
            except DissensusError:
                raise
            except Exception as error:  # transformers raises many kinds
                if not offline:
                    raise unavailable(encoder.name) from error
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    def save(self, folder: Path) -> None:
        """Write a folder that can itself be given as an encoder."""
        self.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def tokenize(self, passages: Sequence[Passage]) -> list[Tokens]:
        """Each passage's tokens, cut to the length that the encoder reads."""
        positions = getattr(self.transformer.config, "max_position_embeddings", None) or 512
        longest, found = min(self.tokenizer.model_max_length, positions), {}
        for paired in (False, True):
            if some := [each for each in passages if bool(each.context) == paired]:
                texts, contexts = map(list, zip(*some, strict=True))
                columns = self.tokenizer(
                    *([contexts, texts] if paired else [texts]),
                    truncation=True,
                    max_length=min(2 * MAX_TOKENS if paired else MAX_TOKENS, longest),
                )
                for place, passage in enumerate(some):
                    found[passage] = {name: rows[place] for name, rows in columns.items()}
        return [found[passage] for passage in passages]

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        """Passages × dimensions."""
        tokens = self.tokenize(passages)
        groups = list(self._by_length(tokens))
        vectors = torch.cat([self._pooled([tokens[place] for place in group]) for group in groups])
        return vectors[np.argsort(np.concatenate(groups))]

    @torch.inference_mode()
    def embed(
        self, passages: Sequence[Passage], *, dropout: bool = False
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Batch by batch, the positions of some passages with their vectors."""
        self.train(dropout)
        tokens = self.tokenize(passages)
        for group in self._by_length(tokens):
            yield group, self._pooled([tokens[place] for place in group]).cpu().numpy()

    def _by_length(self, tokens: list[Tokens]) -> Iterator[list[int]]:
        """Groups of like length, the longest first. A CPU pays for padding; a GPU, for calls."""
        on_cpu = self.transformer.device.type == "cpu"
        budget, padding = (TOKENS_A_BATCH, MOST_PADDING) if on_cpu else (8 * TOKENS_A_BATCH, 1)
        lengths = [len(each["input_ids"]) for each in tokens]
        group: list[int] = []
        for place in sorted(range(len(tokens)), key=lambda place: -lengths[place]):
            longest = lengths[group[0]] if group else 0
            if (len(group) + 1) * longest > budget or lengths[place] < (1 - padding) * longest:
                yield group
                group = []
            group.append(place)
        yield group

    def _pooled(self, tokens: list[Tokens]) -> Tensor:
        batch = self.tokenizer.pad(tokens, return_tensors="pt").to(self.transformer.device)
        both_halves = self.transformer.config.is_encoder_decoder  # as in T5 and BART
        reader = self.transformer.get_encoder() if both_halves else self.transformer
        states = reader(**batch).last_hidden_state.float()  # texts × tokens × dimensions
        mask = batch["attention_mask"].unsqueeze(-1)
        return (states * mask).sum(1) / mask.sum(1).clamp(min=1)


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
