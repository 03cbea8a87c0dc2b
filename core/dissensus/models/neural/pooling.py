"""The ways from a window's token vectors to one vector, as sentence-transformers defines them."""

import torch
from torch import Tensor


def pool(states: Tensor, mask: Tensor, mode: str) -> Tensor:
    """Pool the tokens whose mask is 1. A window without any gets zeros.

    Args:
        states: … × windows × tokens × dimensions.
        mask: windows × tokens. Weighted means need the padding on the right.
        mode: one of those in `sentence_config.FLAG_OF_MODE`.

    Returns:
        … × windows × dimensions.
    """
    weights = mask.unsqueeze(-1)
    if mode == "max":
        return states.masked_fill(weights == 0, -torch.inf).amax(-2).nan_to_num(neginf=0)
    if mode == "cls":
        weights = weights * (weights.cumsum(-2) == 1)
    elif mode == "lasttoken":
        weights = weights * (weights.cumsum(-2) == weights.sum(-2, keepdim=True))
    elif mode == "weightedmean":
        weights = weights * torch.ones_like(weights).cumsum(-2)
    total = weights.sum(-2).clamp(min=1)
    return (states * weights).sum(-2) / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)
