"""The labelled posts that are most like a given one."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes
from dissensus.dataset import Dataset

MOST_SEARCHED = 20_000


class Precedents:
    """A dataset's posts, or a random `MOST_SEARCHED` of them, ready to be searched by meaning."""

    def __init__(self, dataset: Dataset, embed: Callable[[Sequence[str]], np.ndarray]) -> None:
        posts = dataset.items.dropna(subset="text")
        posts = posts.sample(min(len(posts), MOST_SEARCHED), random_state=0)
        votes = describe_votes(dataset.votes().loc[posts.index])
        if "label" in posts:
            votes = votes.mask(votes == "", "Labelled " + posts["label"])
        self._posts = posts[["text"]].assign(votes=votes)
        self._embed = embed
        self._vectors = _unit(embed(posts["text"].tolist()))

    def like(self, text: str, *, but: str | None = None, most: int = 3) -> pd.DataFrame:
        """Their `text`, `votes` and cosine `similarity`, the nearest first, without `but`."""
        found = self._posts.assign(similarity=self._vectors @ _unit(self._embed([text]))[0])
        return found[found.index != but].nlargest(most, "similarity")


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
