"""From texts to tokens, in windows that are short enough for a transformer to read quickly."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dissensus.models.sentence_config import SentenceConfig

TEXTS_AT_ONCE = 256  # a tokenizer's own records take far more memory than a window
Window = np.ndarray  # fields × tokens


class WindowTokenizer:
    """Cuts a text into windows of equal length. Each repeats the prompt and the context.

    Attributes:
        fields: what a window's rows hold: the transformer's inputs, and last `pooled`, which is 1
            for the tokens that count in its vector.
    """

    def __init__(self, tokenizer: Any, config: SentenceConfig) -> None:
        self._tokenizer = tokenizer
        self._config = config
        self._prompt = config.prompt.lower() if config.lower_case else config.prompt
        self._inputs = list(tokenizer("text", return_attention_mask=True))
        self.fields = [*self._inputs, "pooled"]
        # A space at the prompt's end may become part of the text's first token.
        self._prompt_tokens = self._count([self._prompt.rstrip()])[0]
        self._not_pooled = 0
        if self._prompt and not config.include_prompt:  # counted as sentence-transformers does
            ids = tokenizer(self._prompt)["input_ids"]
            self._not_pooled = len(ids) - (ids[-1] in tokenizer.all_special_ids)

    def whole(
        self, texts: Sequence[str], contexts: Sequence[str] | None, size: int
    ) -> list[list[Window]]:
        """For each text, as many windows of at most `size` tokens as it needs."""
        windows = []
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = slice(start, start + TEXTS_AT_ONCE)
            parts = [texts[some]] if contexts is None else [contexts[some], texts[some]]
            if self._config.lower_case:
                parts = [[each.lower() for each in part] for part in parts]
            parts[0] = [self._prompt + each for each in parts[0]]
            repeated = self._count(parts[0]) if contexts else [self._prompt_tokens] * len(parts[0])
            columns = self._encode(*parts, return_special_tokens_mask=True)
            for place, special in enumerate(columns["special_tokens_mask"]):
                tokens = self._window(columns, place)
                windows.append(_split(tokens, special, repeated[place], size))
        return windows

    def start(
        self, texts: Sequence[str], contexts: Sequence[str] | None, size: int
    ) -> list[list[Window]]:
        """For each text, a single window with its first `size` tokens."""
        parts = [texts] if contexts is None else [contexts, texts]
        columns = self._encode(*parts, truncation=True, max_length=size)
        return [[self._window(columns, place)] for place in range(len(texts))]

    def pad(self, windows: Sequence[Window], width: int, side: str) -> np.ndarray:
        """Fields × windows × tokens, with padding on the "left" or "right" side."""
        padded = np.empty((len(self.fields), len(windows), width), np.int64)
        padded[:] = self._padding()[:, None]
        for place, window in enumerate(windows):
            start = width - window.shape[1] if side == "left" else 0
            padded[:, place, start : start + window.shape[1]] = window
        return padded

    def _padding(self) -> Window:
        values = {
            "input_ids": self._tokenizer.pad_token_id or 0,
            "token_type_ids": self._tokenizer.pad_token_type_id,
        }
        return np.array([[values.get(field, 0)] for field in self.fields], np.int32)

    def _encode(self, *parts: Sequence[str], **options: Any) -> Any:
        return self._tokenizer(*map(list, parts), return_attention_mask=True, **options)

    def _count(self, texts: Sequence[str]) -> list[int]:
        return [len(ids) for ids in self._encode(texts, add_special_tokens=False)["input_ids"]]

    def _window(self, columns: Any, place: int) -> Window:
        rows = [columns[field][place] for field in (*self._inputs, "attention_mask")]
        window = np.array(rows, np.int32)
        if not window.size:  # an empty text, where there are no special tokens: its vector is zero
            return self._padding()
        window[-1, : min(self._not_pooled, window.shape[1] - 1)] = 0
        return window


def _split(tokens: Window, special: list[int], repeated: int, size: int) -> list[Window]:
    """Share out a text's tokens. Every window keeps the special and the first `repeated` others.

    Those of a prompt and a context are cut to half a window, or to what a short text leaves free.
    """
    if tokens.shape[1] <= size:
        return [tokens]
    frame = np.flatnonzero(special)
    before, text = np.split(np.flatnonzero(np.logical_not(special)), [repeated])
    room = size - len(frame)
    before = before[: max(room // 2, room - len(text))]
    count = math.ceil(len(text) / (room - len(before))) if len(text) else 1
    return [
        tokens[:, np.sort(np.concatenate([frame, before, piece]))]
        for piece in np.array_split(text, count)
    ]
