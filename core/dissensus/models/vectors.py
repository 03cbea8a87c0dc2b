"""An encoder's vectors for plain texts, for analyses that need no trained model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dissensus.models.encoder_choice import EncoderId


class TextVectors:
    """Call it with texts to get texts × dimensions. Nothing is loaded until then."""

    def __init__(self, encoder: EncoderId, cache: Path | None = None) -> None:
        self.encoder = encoder
        self._cache = cache

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        from dissensus.models.device import choose_device  # these need torch
        from dissensus.models.encoder import Passage
        from dissensus.models.features import FrozenFeatures

        frozen = FrozenFeatures(self.encoder, choose_device(), self._cache)
        return frozen.of_passages([Passage(text) for text in texts]).cpu().numpy()
