"""Which posts are unlike all that a model learnt from: in another script, or far in meaning."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from dissensus.data import files
from dissensus.data.words import words_of
from dissensus.models.card import LONGEST_TEXT

RULE, VECTORS = "familiarity.json", "familiarity.safetensors"  # in a model's folder
RARE = 0.01  # of the training posts: so few have an unknown script, or are as far from the others
MOST_EXAMPLES = 10_000
FEWEST_EXAMPLES = 50  # with fewer, over 2% of ordinary posts would be further than the furthest
EXAMPLES_A_STEP = 250
ROUNDING = 1e-5  # of a cosine
LINK_OR_NAME = re.compile(r"https?://\S+|www\.\S+|@\w+")
NUMBER = re.compile(r"\d+")
SAME_SCRIPT = dict.fromkeys(["HIRAGANA", "KATAKANA", "IDEOGRAPHIC"], "CJK")  # Japanese mixes them


@dataclass(frozen=True)
class Familiarity:
    """What a model's training posts are like.

    Attributes:
        scripts: those that they are written in, as Unicode names them.
        vectors: examples × dimensions, of length one, in half precision.
        least_similarity: all but `RARE` of the examples have a neighbour with this cosine or more.
    """

    scripts: list[str]
    vectors: np.ndarray
    least_similarity: float

    @classmethod
    def of(cls, texts: Sequence[str], vectors: np.ndarray) -> "Familiarity":
        """From the texts of some `examples_of` the training posts, and a vector for each."""
        used = Counter(filter(None, map(main_script, texts)))
        scripts = [name for name, times in used.items() if times >= max(RARE * len(texts), 2)]
        kept = unit(vectors).astype(np.float16)
        return cls(sorted(scripts), kept, _least_similarity(texts, unit(kept)))

    def unfamiliar(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """For each post, whether it is mostly in another script, or far from every example."""
        known = {None, *self.scripts}
        other_script = np.array([main_script(text) not in known for text in texts], bool)
        # Most posts are near one of the first few examples, and need not be compared with the rest.
        vectors, far = unit(vectors), np.flatnonzero(~other_script)
        for start in range(0, len(self.vectors), EXAMPLES_A_STEP):
            examples = self._examples[start : start + EXAMPLES_A_STEP]
            far = far[(vectors[far] @ examples.T).max(axis=1) < self.least_similarity - ROUNDING]
        return other_script | np.isin(np.arange(len(texts)), far)

    @cached_property
    def _examples(self) -> np.ndarray:
        return unit(self.vectors)

    def save(self, folder: Path) -> None:
        """Write it into a model's folder."""
        rule = {"scripts": self.scripts, "least_similarity": self.least_similarity}
        files.write_json(folder / RULE, rule)
        files.write_tensors(folder / VECTORS, {"vectors": self.vectors})

    @classmethod
    def load(cls, folder: Path) -> "Familiarity":
        """Read what `save` wrote."""
        with files.reading(folder / RULE):
            fields = files.read_json(folder / RULE) | files.read_tensors(folder / VECTORS)
            return cls(**fields)


def examples_of(posts: pd.DataFrame) -> pd.DataFrame:
    """The posts with distinct texts in a random order, up to `MOST_EXAMPLES` of them."""
    distinct = posts.drop_duplicates("text")
    return distinct.sample(min(len(distinct), MOST_EXAMPLES), random_state=0)


def main_script(text: str) -> str | None:
    """The script of most of a text's letters, outside links and @names; None if it has none."""
    text = LINK_OR_NAME.sub("", text[:LONGEST_TEXT])
    if text.isascii():
        return "LATIN" if any(map(str.isalpha, text)) else None
    letters = Counter(filter(None, map(_script, text)))
    return letters.most_common(1)[0][0] if letters else None


@cache
def _script(character: str) -> str | None:
    if not character.isalpha():
        return None
    name = re.split("[ -]", unicodedata.name(character, "UNNAMED"))[0]
    return SAME_SCRIPT.get(name, name)


def _least_similarity(texts: Sequence[str], vectors: np.ndarray) -> float:
    """The cosine with its nearest neighbour that all but `RARE` of the posts reach.

    Copies of one template count once, and not as each other's neighbours. Otherwise a corpus full
    of them would find any new wording unfamiliar.
    """
    template = pd.factorize(np.array([_template(text) for text in texts], object))[0]
    firsts = np.unique(template, return_index=True)[1]
    if len(firsts) < FEWEST_EXAMPLES:
        return -1.0
    nearest = []
    for start in range(0, len(firsts), EXAMPLES_A_STEP):
        some = firsts[start : start + EXAMPLES_A_STEP]
        others = template[some, None] != template
        nearest.append((vectors[some] @ vectors.T).max(axis=1, where=others, initial=-1))
    return float(np.quantile(np.concatenate(nearest), RARE, method="weibull"))


def _template(text: str) -> str:
    """A text without its case, punctuation, numbers, links and @names, unless that is all of it."""
    return " ".join(words_of(NUMBER.sub("", LINK_OR_NAME.sub("", text[:LONGEST_TEXT])))) or text


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to a length of 1, in single precision."""
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
