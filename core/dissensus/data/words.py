"""Finding the words of a text, in any script."""

import re
import unicodedata

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each sign stands alone
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"  # which \w misses
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")


def folded(word: str) -> str:
    """A word as it is compared: without case, and in one Unicode form."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()


def words_of(text: str) -> tuple[str, ...]:
    """The folded words of a text."""
    return tuple(map(folded, WORD.findall(text)))
