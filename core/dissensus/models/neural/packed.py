"""A BERT's layers with their weights laid out once for the CPU, for scoring a post at a time.

With a few tokens, most of a layer's time goes on rearranging its weights for the matrix product,
and on Python. A small batch also has posts of every length, so only attention sees the padding. The
operators used here are those that `torch.compile` itself produces.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear, scaled_dot_product_attention

SAME_LAYERS = ("bert", "camembert", "roberta", "xlm-roberta")
FEW_TOKENS = 64


def can_pack(transformer: Any) -> bool:
    """Whether a transformer has BERT's layers, on a CPU for which torch has these operators."""
    config = transformer.config
    return (
        config.model_type in SAME_LAYERS
        and config.hidden_act == "gelu"
        and not config.is_decoder
        and (transformer.device.type, transformer.dtype) == ("cpu", torch.float32)
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


class Padding(NamedTuple):
    """Which of the windows × tokens are real, and the places of those unless all are."""

    mask: Tensor
    real: Tensor | None

    def add(self, tokens: Tensor) -> Tensor:
        """From tokens × dimensions to windows × tokens × dimensions."""
        if self.real is not None:
            padded = tokens.new_zeros(self.mask.numel(), tokens.shape[1])
            tokens = padded.index_copy_(0, self.real, tokens)
        return tokens.unflatten(0, self.mask.shape)

    def drop(self, windows: Tensor) -> Tensor:
        """From windows × tokens × dimensions to the real tokens × dimensions."""
        tokens = windows.flatten(0, 1)
        return tokens if self.real is None else tokens.index_select(0, self.real)


class PackedBert:
    """Gives the same hidden states as the transformer, without dropout or gradients."""

    def __init__(self, transformer: Any) -> None:
        self._embeddings, heads = transformer.embeddings, transformer.config.num_attention_heads
        self._layers = [PackedLayer(layer, heads) for layer in transformer.encoder.layer]

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> list[Tensor]:
        mask = attention_mask.bool()
        states = [self._embeddings(input_ids=input_ids, token_type_ids=token_type_ids)[mask]]
        padding = Padding(mask, None if mask.all() else mask.flatten().nonzero()[:, 0])
        for layer in self._layers:
            states.append(layer(states[-1], padding))
        return [padding.add(each) for each in states]


class PackedLayer:
    """Self-attention and then the feed-forward block, each added to its input and normalised."""

    def __init__(self, layer: Any, heads: int) -> None:
        own, self._heads = layer.attention.self, heads
        self._inputs = PackedLinear(own.query, own.key, own.value)
        self._mix = PackedLinear(layer.attention.output.dense)
        self._up = PackedLinear(layer.intermediate.dense)
        self._down = PackedLinear(layer.output.dense)
        self._norms = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def __call__(self, states: Tensor, padding: Padding) -> Tensor:
        inputs = padding.add(self._inputs(states)).unflatten(2, (3, self._heads, -1))
        query, key, value = inputs.permute(2, 0, 3, 1, 4)  # each windows × heads × tokens × size
        attended = scaled_dot_product_attention(query, key, value, padding.mask[:, None, None])
        attended = padding.drop(attended.transpose(1, 2).flatten(2))
        states = self._norms[0](self._mix(attended).add_(states))
        return self._norms[1](self._down(gelu(self._up(states))).add_(states))


class PackedLinear:
    """Some linear layers of one input, side by side."""

    def __init__(self, *layers: nn.Linear) -> None:
        self._weight = torch.cat([layer.weight.detach() for layer in layers])
        self._bias = torch.cat([layer.bias.detach() for layer in layers])
        self._packed = torch.ops.mkldnn._reorder_linear_weight(self._weight, FEW_TOKENS // 2)

    def __call__(self, inputs: Tensor) -> Tensor:
        if len(inputs) > FEW_TOKENS:  # each new size would first be compiled
            return linear(inputs, self._weight, self._bias)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self._bias, "none", [], "")
