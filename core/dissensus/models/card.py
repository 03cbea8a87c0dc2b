"""Everything about a trained model but its weights."""

from dataclasses import dataclass, replace
from typing import Any

from dissensus.models.encoder_choice import EncoderId
from dissensus.models.panel import Panel
from dissensus.models.prediction import Thresholds
from dissensus.models.settings import Settings
from dissensus.scale import Scale


@dataclass(frozen=True)
class Card:
    """With the weights, enough to predict without the dataset.

    Attributes:
        features: how many numbers describe a post.
        with_context: whether the context is read beside the text.
        device: where it was trained.
        train_loss, validation_loss: after each epoch.
    """

    settings: Settings
    scale: Scale
    panel: Panel
    encoder: EncoderId
    thresholds: Thresholds
    features: int
    with_context: bool
    device: str
    train_loss: list[float]
    validation_loss: list[float]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Card":
        """The inverse of `dataclasses.asdict`."""
        return replace(
            cls(**fields),
            settings=Settings.from_json(fields["settings"]),
            scale=Scale(**fields["scale"]),
            panel=Panel(**fields["panel"]),
            encoder=EncoderId(**fields["encoder"]),
            thresholds=Thresholds(**fields["thresholds"]),
        )
