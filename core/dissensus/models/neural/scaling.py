"""Putting the parts of a post's features on one scale, so that each has its due weight."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from dissensus.models.card import InputFormat

SQUARED_LENGTH = 768.0  # of a post's scaled features; the penalties are set for it
TEXT, CONTEXT, NGRAMS = 1.0, 0.5, 0.5
MOST_POSTS_MEASURED = 20_000


class Block(NamedTuple):
    """Some adjacent features, and the length that they are given in every post."""

    width: int
    length: float
    is_ngrams: bool = False


def blocks_of(features: int, input_format: InputFormat) -> tuple[Block, ...]:
    """The text's vector, the context's if it is read apart, and any n-grams."""
    if input_format.legacy:
        return ()
    ngrams = len(input_format.vocabulary)
    weights = [TEXT, CONTEXT] if input_format.context and not input_format.pair else [TEXT]
    unit = SQUARED_LENGTH / (sum(weights) + NGRAMS * bool(ngrams))
    blocks = [Block((features - ngrams) // len(weights), (unit * each) ** 0.5) for each in weights]
    if ngrams:
        blocks.append(Block(ngrams, (unit * NGRAMS) ** 0.5, is_ngrams=True))
    return tuple(blocks)


def moments(features: Tensor, blocks: Sequence[Block]) -> tuple[Tensor, Tensor]:
    """What to subtract from each feature and divide it by: z-scores, and TF-IDF for n-grams."""
    sample = features[:: len(features) // MOST_POSTS_MEASURED + 1].float()
    mean, spread = sample.mean(0), sample.std(0, correction=0)
    widths = [block.width for block in blocks]
    for block, means, spreads in zip(blocks, mean.split(widths), spread.split(widths), strict=True):
        if block.is_ngrams:
            spreads.copy_(1 / (1 - torch.log(means + 1 / len(sample))).clamp(min=1))
            means.zero_()
        else:  # some dimensions of MiniLM never vary
            spreads.masked_fill_(spreads <= 1e-3 * spreads.quantile(0.9) + 1e-6, torch.inf)
    return mean, spread


def in_unit_blocks(features: Tensor, blocks: Sequence[Block]) -> Tensor:
    """Each block scaled to its length, or short posts, means of few tokens, would dominate."""
    if not blocks:
        return features
    parts = zip(blocks, features.split([block.width for block in blocks], dim=1), strict=True)
    unit = torch.nn.functional.normalize
    return torch.cat([block.length * unit(part, dim=1, eps=1e-3) for block, part in parts], dim=1)
