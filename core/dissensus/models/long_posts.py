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

from dissensus.data import Dataset, Scale

NEARLY_ALL = 0.99  # of the training posts
SHORTEST_WINDOW = 40  # characters
MOST_WINDOWS = 10  # a post of more is long, whatever the training posts were
PASSAGES_A_BATCH = 2_000
# After a full stop and a space, after the stop of a script that needs none, or at a line's end.
SENTENCE_END = re.compile(r"(?<=[.!?…؟।])\s+|(?<=[.!?…][\"'”’)])\s+|(?<=[。！？])|\n")  # noqa: RUF001
BLAND_POSTS = (
    "The meeting starts at ten on Tuesday.",
    "It rained a little this morning.",
    "I made some soup and went for a walk.",
    "Thanks for the link, I will read it later.",
)

Shares = Callable[[pd.DataFrame], np.ndarray]  # from posts to posts × labels


@dataclass(frozen=True)
class LongPosts:
    """Which posts a model reads in passages, and how it chooses among those.

    Attributes:
        longer_than: the characters past which a post is long.
        window: the characters of a usual training post.
        severity: of each label: from 0 for a harmless one to 1.
    """

    longer_than: int
    window: int
    severity: list[float]

    @classmethod
    def of(cls, train: Dataset, shares: Shares) -> "LongPosts":
        """From the items that a model learnt from, and its predictions."""
        usual, nearly_all = train.items["text"].str.len().quantile([0.5, NEARLY_ALL])
        window = max(round(usual), SHORTEST_WINDOW)
        longer_than = np.clip(round(nearly_all), 2 * SHORTEST_WINDOW, MOST_WINDOWS * window)
        return cls(int(longer_than), window, _severity(train.scale, shares).astype(float).tolist())

    def passages(self, text: str) -> list[str]:
        """Each sentence that isn't itself long, and overlapping windows of the longer ones.

        Windows come in two sizes, since a short insult is still diluted in one of the usual length.
        """
        found, half = [], max(self.window // 2, SHORTEST_WINDOW)
        for sentence in map(str.strip, SENTENCE_END.split(text)):
            if len(sentence) <= max(self.longer_than, 2 * self.window):
                found.append(sentence)
            if len(sentence) > 2 * self.window:
                found += [*_windows(sentence, self.window), *_windows(sentence, half)]
        return [passage for passage in dict.fromkeys(found) if any(map(str.isalpha, passage))]

    def most_severe(self, posts: pd.DataFrame, shares: Shares) -> pd.DataFrame:
        """The posts, with each long text replaced by its most severe passage, if that is worse.

        A passage keeps its post's context.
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


def _severity(scale: Scale, shares: Shares) -> np.ndarray:
    """Only a binary scale says which label is harmful. For others, see what bland posts get."""
    if scale.kind == "binary":
        return scale.positions
    bland = shares(pd.DataFrame({"text": BLAND_POSTS}, dtype="str")).mean(axis=0)
    if scale.kind == "nominal":
        return np.arange(len(scale)) != bland.argmax()
    return 1 - scale.positions if bland @ scale.positions > 0.5 else scale.positions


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
