"""A BERT's layers with their weights laid out once for the CPU, for scoring a post at a time.

With a few tokens, most of a layer's time goes on rearranging its weights for the matrix product,
and on Python. The operators used here are those that `torch.compile` itself produces.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

SAME_LAYERS = ("bert", "camembert", "roberta", "xlm-roberta")
USUAL_TOKENS = 32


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


class PackedBert:
    """Gives the same hidden states as the transformer, without dropout or gradients."""

    def __init__(self, transformer: Any) -> None:
        self._embeddings, heads = transformer.embeddings, transformer.config.num_attention_heads
        self._layers = [PackedLayer(layer, heads) for layer in transformer.encoder.layer]

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> list[Tensor]:
        states = [self._embeddings(input_ids=input_ids, token_type_ids=token_type_ids)]
        mask = attention_mask.bool()[:, None, None]
        for layer in self._layers:
            states.append(layer(states[-1], mask))
        return states


class PackedLayer:
    """Self-attention and then the feed-forward block, each added to its input and normalised."""

    def __init__(self, layer: Any, heads: int) -> None:
        own, self._heads = layer.attention.self, heads
        self._inputs = PackedLinear(own.query, own.key, own.value)
        self._mix = PackedLinear(layer.attention.output.dense)
        self._up = PackedLinear(layer.intermediate.dense)
        self._down = PackedLinear(layer.output.dense)
        self._norms = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def __call__(self, states: Tensor, mask: Tensor) -> Tensor:
        inputs = self._inputs(states).unflatten(2, (3, self._heads, -1))
        query, key, value = inputs.permute(2, 0, 3, 1, 4)  # each windows × heads × tokens × size
        attended = scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)
        states = self._norms[0](self._mix(attended).add_(states))
        return self._norms[1](self._down(self._up(states, "gelu")).add_(states))


class PackedLinear:
    """Some linear layers of one input, side by side."""

    def __init__(self, *layers: nn.Linear) -> None:
        weight = torch.cat([layer.weight.detach() for layer in layers])
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_TOKENS)
        self._bias = torch.cat([layer.bias.detach() for layer in layers])

    def __call__(self, inputs: Tensor, then: str = "none") -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(
            inputs, self._weight, self._bias, then, [], "none"
        )
