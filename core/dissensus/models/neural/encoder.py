"""A pretrained transformer that turns passages into vectors."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from dissensus.models.card import LAYERS, LONGEST_TEXT
from dissensus.models.encoders import EncoderId
from dissensus.models.neural.packed import PackedBert, can_pack
from dissensus.models.neural.pooling import pool
from dissensus.models.neural.pretrained import load_pretrained, text_reader
from dissensus.models.neural.windows import Window, WindowTokenizer

MAX_TOKENS = 128  # in a window; twice as many for a pair
TOKENS_A_CALL, TOKENS_A_GPU_CALL = 2048, 16_384
MOST_PADDING, MOST_PACKED_PADDING = 0.25, 0.75
MOST_TOKENS_WITH_ACTIVATIONS = 4096  # 16 full pairs
# These take a windows × 1 × tokens × tokens mask as it is. Given the usual kind, transformers
# looks whether it holds any padding, and so waits for the GPU.
TAKE_A_FULL_MASK = (
    "albert",
    "bert",
    "camembert",
    "distilbert",
    "electra",
    "roberta",
    "xlm-roberta",
)


class Passage(NamedTuple):
    """What the encoder makes one vector of: a text, alone or as a pair with its context."""

    text: str
    context: str = ""

    @property
    def key(self) -> str:
        """Its name in the cache."""
        return f"{self.context}\0{self.text}" if self.context else self.text


class Call(NamedTuple):
    """The windows that the transformer reads at once."""

    tokens: Tensor  # fields × windows × tokens
    passage: Tensor  # windows: whose each is
    share: Tensor  # windows × 1: of its passage's tokens


class TokenBatch(NamedTuple):
    """Some passages as tensors that are ready to be copied to the device."""

    calls: list[Call]
    passages: int

    @property
    def tokens(self) -> int:
        """How many there are, with the padding."""
        return sum(call.tokens.shape[1:].numel() for call in self.calls)


class Encoder(nn.Module):
    """A passage's vector in each of a transformer's upper `LAYERS`, joined. The last is last.

    The last layer is pooled as the model declares, and the others by their mean. A long passage is
    read in windows, whose vectors are averaged in proportion to their tokens.

    A `legacy` one reads as in format 1: the mean of the last layer over the first `MAX_TOKENS`,
    whatever the model declares.

    Example:
        `encoder(encoder.batch(encoder.tokenize(passages)))` is passages × dimensions, with
        gradients. `embed` does the same for any number of passages, without.
    """

    def __init__(self, encoder: EncoderId, *, legacy: bool = False) -> None:
        super().__init__()
        self.legacy = legacy
        self.transformer, self.tokenizer, self.config = load_pretrained(encoder, legacy=legacy)
        self._windows = WindowTokenizer(self.tokenizer, self.config)
        about = self.transformer.config
        positions = getattr(about, "max_position_embeddings", None) or -1  # XLNet says -1 itself
        self._longest = min(self.tokenizer.model_max_length, positions if positions > 0 else 512)
        self._takes_full_mask = (
            about.model_type in TAKE_A_FULL_MASK
            and about._attn_implementation == "sdpa"
            and not (legacy or getattr(about, "is_decoder", False))
        )
        self._packed: PackedBert | None = None

    def pack(self) -> None:
        """Make it quicker on a few short posts, if it can be. It must not be trained afterwards."""
        self._packed = PackedBert(self.transformer) if can_pack(self.transformer) else None

    @property
    def device(self) -> torch.device:
        """Where its weights are."""
        return self.transformer.device

    def save(self, folder: Path) -> None:
        """Write a folder that can itself be given as an encoder."""
        self.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        self.config.write(folder, self.transformer.config.hidden_size)

    def tokenize(self, passages: Sequence[Passage]) -> list[list[Window]]:
        """Each passage's windows."""
        cut = self._windows.start if self.legacy else self._windows.whole
        end = None if self.legacy else LONGEST_TEXT
        found: dict[Passage, list[Window]] = {}
        for paired in (False, True):
            if some := [each for each in dict.fromkeys(passages) if bool(each.context) == paired]:
                texts = [each.text[:end] for each in some]
                contexts = [each.context[:end] for each in some] if paired else None
                size = min(2 * MAX_TOKENS if paired else MAX_TOKENS, self._longest)
                found.update(zip(some, cut(texts, contexts, size), strict=True))
        return [found[passage] for passage in passages]

    def batch(self, passages: Sequence[Sequence[Window]]) -> TokenBatch:
        """Pad the windows of some passages. One that has none will get a vector of zeros."""
        windows = [window for own in passages for window in own]
        passage = np.repeat(np.arange(len(passages)), [len(own) for own in passages])
        pooled = np.array([max(window[-1].sum(), 1) for window in windows])
        share = (pooled / np.bincount(passage, pooled)[passage]).astype(np.float32)
        # Padding on the left would move the tokens, so that a vector depended on its batch.
        side = self.tokenizer.padding_side if self.legacy else "right"
        calls = []
        for group in self._by_length([[window] for window in windows]):
            width = windows[group[0]].shape[1]
            if self.device.type == "cuda" and not self.legacy:  # its kernels work in eights
                width = min(8 * math.ceil(width / 8), self._longest)
            tokens = self._windows.pad([windows[place] for place in group], width, side)
            arrays = tokens, passage[group], share[group, None]
            calls.append(Call(*(ready_for(self.device, array) for array in arrays)))
        return TokenBatch(calls, len(passages))

    def forward(self, batch: TokenBatch) -> Tensor:
        """Passages × dimensions.

        With long posts, the backward pass works out each call's activations again, so that the
        memory never holds more than those of one call.
        """
        large = len(batch.calls) > 1 and batch.tokens > MOST_TOKENS_WITH_ACTIVATIONS
        vectors = None
        for call in batch.calls:
            tokens, passage, share = (copy_to(self.device, tensor) for tensor in call)
            if large and torch.is_grad_enabled():
                pooled = checkpoint(self._read, tokens, use_reentrant=False)
            else:
                pooled = self._read(tokens)
            if vectors is None:
                vectors = pooled.new_zeros(batch.passages, pooled.shape[1])
            vectors = vectors.index_add(0, passage, share * pooled)
        assert vectors is not None
        return vectors

    @torch.inference_mode()
    def embed(
        self, passages: Sequence[Passage], *, dropout: bool = False
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Batch by batch, the positions of some passages with their vectors."""
        if self.transformer.training != dropout:  # setting it visits every layer
            self.train(dropout)
        windows = self.tokenize(passages)
        for group in self._by_length(windows):
            yield group, self(self.batch([windows[place] for place in group])).cpu().numpy()

    def _by_length(self, passages: Sequence[Sequence[Window]]) -> Iterator[list[int]]:
        """Groups of like length, the longest first. A CPU pays for padding; a GPU, for calls."""
        on_cpu = self.device.type == "cpu"
        budget, padding = (TOKENS_A_CALL, MOST_PADDING) if on_cpu else (TOKENS_A_GPU_CALL, 1)
        padding = MOST_PACKED_PADDING if self._packed else padding
        lengths = [windows[0].shape[1] for windows in passages]
        group: list[int] = []
        rows = 0
        for place in sorted(range(len(passages)), key=lambda place: -lengths[place]):
            longest, more = lengths[group[0]] if group else 0, len(passages[place])
            if (rows + more) * longest > budget or lengths[place] < (1 - padding) * longest:
                yield group
                group, rows = [], 0
            group.append(place)
            rows += more
        if group:
            yield group

    def _read(self, tokens: Tensor) -> Tensor:
        """From fields × windows × tokens to windows × dimensions."""
        inputs = dict(zip(self._windows.fields, tokens, strict=True))
        pooled = inputs.pop("pooled")
        states, modes = self._states(inputs), self.config.pooling
        if self.legacy:
            return pool(states[-1].float(), pooled, "mean")
        top = len(states) - 1
        layers = np.linspace(top / 2, top, LAYERS).round().astype(int)
        upper = torch.stack([states[layer].float() for layer in layers])
        # Layers × windows × dimensions. Several modes apply to all layers, to keep them as wide.
        if modes == ("mean",) or len(modes) > 1:
            blocks = torch.cat([pool(upper, pooled, mode) for mode in modes], dim=-1)
        else:
            blocks = torch.cat([pool(upper[:-1], pooled, "mean"), pool(upper[-1:], pooled, *modes)])
        return blocks.transpose(0, 1).flatten(1)

    def _states(self, inputs: dict[str, Tensor]) -> list[Tensor]:
        """Windows × tokens × dimensions after each layer; in a `legacy` one, only the last."""
        if self._packed:
            return self._packed(**inputs)
        if self._takes_full_mask:
            mask = inputs["attention_mask"].bool()[:, None, None]
            inputs["attention_mask"] = mask.expand(-1, 1, mask.shape[-1], -1)
        output = text_reader(self.transformer)(**inputs, output_hidden_states=not self.legacy)
        return [*(output.hidden_states or [])[:-1], output.last_hidden_state]


def ready_for(device: torch.device, array: np.ndarray) -> Tensor:
    """A tensor in the host's memory; pinned for CUDA, which can then fetch it by itself."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory() if device.type == "cuda" else tensor


def copy_to(device: torch.device, tensor: Tensor) -> Tensor:
    """Copy a tensor that is `ready_for` a device, without waiting where that is safe."""
    return tensor.to(device, non_blocking=device.type == "cuda")
