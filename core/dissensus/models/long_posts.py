"""Judging a long post by its most severe passage.

An encoder averages over a text, so one abusive sentence among many harmless ones would hardly move
the prediction of a model that learnt from short posts.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from dissensus.data import Dataset

NEARLY_ALL = 0.99  # of the training posts
SHORTEST_WINDOW = 40  # characters
FEWEST_WINDOWS, MOST_WINDOWS = 2, 10  # the length from which a post is long stays between these
PASSAGES_A_BATCH = 2_000
# After a full stop and a space, after the stop of a script that needs none, or at a line's end.
SENTENCE_END = re.compile(r"(?<=[.!?…؟।])\s+|(?<=[.!?…][\"'”’)])\s+|(?<=[。！？])|\n")  # noqa: RUF001


@dataclass(frozen=True)
class LongPosts:
    """Which posts a model reads in passages, and how it chooses among those.

    Attributes:
        longer_than: the characters past which a post is long.
        window: the characters of a usual training post.
        severity: of each label: its position on the scale or, on a nominal scale, 1 for all but
            the commonest.
    """

    longer_than: int
    window: int
    severity: list[float]

    @classmethod
    def of(cls, train: Dataset) -> "LongPosts":
        """From the items that a model learns from."""
        usual, nearly_all = train.items["text"].str.len().quantile([0.5, NEARLY_ALL])
        window = max(round(usual), SHORTEST_WINDOW)
        longer_than = np.clip(round(nearly_all), FEWEST_WINDOWS * window, MOST_WINDOWS * window)
        severity = train.scale.positions
        if train.scale.kind == "nominal":
            severity = np.arange(len(train.scale)) != train.label_shares().argmax()
        return cls(int(longer_than), window, severity.astype(float).tolist())

    def passages(self, text: str) -> list[str]:
        """Each sentence that isn't itself long, and overlapping windows of the longer ones.

        Windows come in two sizes, since a short insult is still diluted in one of the usual length.
        """
        found, half = [], max(self.window // 2, SHORTEST_WINDOW)
        for sentence in map(str.strip, SENTENCE_END.split(text)):
            if len(sentence) <= self.longer_than:
                found.append(sentence)
            if len(sentence) > FEWEST_WINDOWS * self.window:
                found += [*_windows(sentence, self.window), *_windows(sentence, half)]
        return [passage for passage in dict.fromkeys(found) if any(map(str.isalpha, passage))]

    def most_severe(
        self, posts: pd.DataFrame, shares: Callable[[pd.DataFrame], np.ndarray]
    ) -> pd.DataFrame:
        """The posts, with each long text replaced by its most severe passage, if that is worse.

        Args:
            shares: gives posts × labels for some posts. A passage keeps its post's context.
        """
        long = np.flatnonzero(posts["text"].str.len() > self.longer_than)
        if not len(long):
            return posts
        texts, worst = posts["text"].tolist(), np.full(len(posts), -np.inf)
        candidates = (
            (row, passage) for row in long for passage in (texts[row], *self.passages(texts[row]))
        )
        chosen = texts.copy()
        while batch := list(islice(candidates, PASSAGES_A_BATCH)):
            rows, passages = map(list, zip(*batch, strict=True))
            severities = shares(posts.iloc[rows].assign(text=passages)) @ self.severity
            for row, passage, severity in zip(rows, passages, severities, strict=True):
                if severity > worst[row]:
                    worst[row], chosen[row] = severity, passage
        return posts.assign(text=chosen)


def _windows(text: str, size: int) -> Iterator[str]:
    """Stretches of about `size` characters, each half over the last, to the very end."""
    for start in [*range(0, len(text) - size, size // 2), len(text) - size]:
        yield text[_word_start(text, start) : _word_start(text, start + size)].strip()


def _word_start(text: str, place: int) -> int:
    """The start of the word at a place; or the place itself, where no space is near."""
    if place >= len(text):
        return place
    space = text.rfind(" ", max(place - SHORTEST_WINDOW // 2, 0), place)
    return place if space < 0 else space + 1
