"""An encoder's vectors for plain texts, for analyses that need no trained model."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dissensus.models.encoder_choice import EncoderId

if TYPE_CHECKING:
    from dissensus.models.features import FrozenFeatures


class TextVectors:
    """Call it with texts to get texts × dimensions. Nothing is loaded until then."""

    def __init__(self, encoder: EncoderId, cache: Path | None = None) -> None:
        self.encoder = encoder
        self._cache = cache

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        from dissensus.models.encoder import Passage  # needs torch

        return self._frozen.of_passages([Passage(text) for text in texts]).cpu().numpy()

    @cached_property
    def _frozen(self) -> "FrozenFeatures":
        from dissensus.models.device import choose_device  # these need torch
        from dissensus.models.features import FrozenFeatures

        return FrozenFeatures(self.encoder, choose_device(), self._cache)
