"""Fine-tuning's posts and labels as tensors, so that a step has nothing left to prepare."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from dissensus.models.card import InputFormat
from dissensus.models.neural.encoder import Encoder, TokenBatch, ready_for
from dissensus.models.neural.features import passages_of
from dissensus.models.voters import Examples

BATCHES_A_POOL = 20


class Batch(NamedTuple):
    """What one step reads.

    Attributes:
        tokens: each post's text, followed by its context if contexts are read apart.
        rows: the posts' places among all the examples.
        targets: 3 × labels: the post's place in this batch, the voter and the label.
    """

    tokens: TokenBatch
    rows: Tensor
    targets: Tensor


class TokenizedExamples:
    """Examples whose labelled posts have been tokenised, once for all epochs.

    Attributes:
        frozen: posts × features from before fine-tuning, on the encoder's device.
        windows: for each labelled post, those of each of its passages.
    """

    def __init__(
        self, examples: Examples, frozen: Tensor, encoder: Encoder, input_format: InputFormat
    ) -> None:
        self.examples = examples
        self.frozen = frozen.to(encoder.device)
        self._encoder = encoder
        items = np.unique(examples.targets.item)
        posts = examples.posts.iloc[items]
        windows = encoder.tokenize(passages_of(posts, input_format))
        self.windows = {item: [text] for item, text in zip(items, windows, strict=False)}
        if input_format.context and not input_format.pair:
            contexts = iter(windows[len(items) :])
            present = posts.reindex(columns=["context"])["context"].fillna("") != ""
            for item, has_context in zip(items, present, strict=True):
                self.windows[item].append(next(contexts) if has_context else [])

    def batch(self, items: np.ndarray) -> Batch:
        """These posts, with all their labels."""
        targets, device = self.examples.targets, self._encoder.device
        starts, ends = (np.searchsorted(targets.item, items, side) for side in ("left", "right"))
        labels = np.concatenate(list(map(np.arange, starts, ends)))
        place = np.repeat(np.arange(len(items)), ends - starts)
        columns = np.array([place, targets.voter[labels], targets.label[labels]], np.int64)
        tokens = self._encoder.batch([own for item in items for own in self.windows[item]])
        return Batch(tokens, ready_for(device, items.astype(np.int64)), ready_for(device, columns))


def batches_by_length(examples: Examples, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The labelled items in a random order, with those of like length together to pad less."""
    posts = examples.posts.filter(["text", "context"]).fillna("")
    length = sum(column.str.len().to_numpy() for _, column in posts.items())
    items, batches = rng.permutation(np.unique(examples.targets.item)), []
    for start in range(0, len(items), size * BATCHES_A_POOL):
        pool = items[start : start + size * BATCHES_A_POOL]
        pool = pool[np.argsort(np.asarray(length)[pool], kind="stable")]
        batches += np.split(pool, range(size, len(pool), size))
    return [batches[place] for place in rng.permutation(len(batches))]
