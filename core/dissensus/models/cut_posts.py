"""Counting the posts that are longer than a model reads."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count
from dissensus.models.card import LONGEST_TEXT, Card
from dissensus.models.encoders import EncoderId

ALWAYS_READ = 100  # bytes; even at a token each, a format 1 model reads so many


def cut_warnings(posts: int) -> list[str]:
    """The warning for so many posts past `LONGEST_TEXT`, if there are any."""
    warning = (
        f"Cut {count(posts, 'post')} at {LONGEST_TEXT:,} characters. The model reads no further, "
        "so nothing after that counts."
    )
    return [warning] if posts else []


def count_too_long(posts: pd.DataFrame) -> int:
    """How many texts go past `LONGEST_TEXT`."""
    return int((posts["text"].str.len() > LONGEST_TEXT).sum())


class CutPosts:
    """How many posts a trained model cuts, added up over the pieces of a file."""

    def __init__(self, card: Card, encoder: EncoderId | None) -> None:
        self.count = 0
        self._format = card.network.input_format if card.network else None
        self._encoder = encoder

    def add(self, posts: pd.DataFrame) -> "CutPosts":
        """Count among some more posts, which have a `text` and a `context`."""
        if self._format and self._format.legacy:
            with suppress(DissensusError):  # predicting says so, if it needs this encoder too
                self.count += self._count_by_tokens(posts, self._format.pair)
        elif self._format:
            self.count += count_too_long(posts)
        return self

    def warnings(self) -> list[str]:
        """The warning, if any post was cut."""
        if self.count and self._format and self._format.legacy:
            return [
                f"Cut {count(self.count, 'post')} short: this run was trained by an earlier "
                "version, and reads only about the first 100 words. Train it again to read posts "
                "whole."
            ]
        return cut_warnings(self.count)

    def _count_by_tokens(self, posts: pd.DataFrame, pair: bool) -> int:
        from dissensus.models.neural.encoder import MAX_TOKENS  # needs torch

        contexts = posts["context"].fillna("") if pair else [""] * len(posts)
        cut = 0
        for text, context in zip(posts["text"].str[:LONGEST_TEXT], contexts, strict=True):
            if len((context + text).encode()) > ALWAYS_READ:
                parts = [context, text] if context else [text]
                cut += len(self._tokenizer(*parts)["input_ids"]) > MAX_TOKENS * len(parts)
        return cut

    @cached_property
    def _tokenizer(self) -> Any:
        from dissensus.models.neural.encoder import Encoder  # needs torch

        assert self._encoder
        return Encoder(self._encoder, legacy=True).tokenizer
