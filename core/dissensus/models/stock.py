"""Texts encoded before training, for machines that can't read this one's cache."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from dissensus.models.device import choose_device
from dissensus.models.encoder import Passage
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.features import FrozenFeatures, passages_of
from dissensus.models.lesson import Lesson
from dissensus.models.model import ITEMS_A_BATCH
from dissensus.models.progress import Progress


class Stock:
    """A second cache in a folder, with only the vectors that some fits will read.

    A vector's last digits depend on the texts that it was encoded beside, and training magnifies
    them. So texts are encoded here in the batches in which training would meet them.
    """

    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder = folder
        self._cache = cache
        self._held: dict[EncoderId, set[Passage]] = defaultdict(set)

    def add(self, lesson: Lesson, to_test: pd.DataFrame, progress: Progress) -> None:
        """Add the posts of one fit."""
        device = choose_device("cpu" if lesson.settings.device == "cpu" else None)
        frozen, copy = (
            FrozenFeatures(lesson.encoder, device, cache) for cache in (self._cache, self.folder)
        )
        held, starts = self._held[lesson.encoder], range(0, len(to_test), ITEMS_A_BATCH)
        tested = (to_test.iloc[start : start + ITEMS_A_BATCH] for start in starts)
        for posts in (lesson.training.posts, lesson.validation.posts, *tested):
            if new := list(set(passages_of(posts, lesson.reading)) - held):
                vectors = frozen.of_passages(new, progress).cpu().numpy()
                copy.cache.put([passage.key for passage in new], vectors)
                held.update(new)
