"""Everything about a trained model but its weights."""

from dataclasses import dataclass, replace
from typing import Any

from dissensus.models.encoder_choice import EncoderId
from dissensus.models.panel import Panel
from dissensus.models.prediction import Thresholds
from dissensus.models.profiles import TraitCoding
from dissensus.models.settings import Settings
from dissensus.scale import Scale


@dataclass(frozen=True)
class Reading:
    """What a model reads of a post besides the encoder's vector for its text."""

    context: bool
    spelling: bool


@dataclass(frozen=True)
class Card:
    """With the weights, enough to predict without the dataset.

    Attributes:
        features: how many numbers describe a post.
        traits: empty for a model that reads none.
        device: where it was trained.
        train_loss, validation_loss: after each epoch.
    """

    settings: Settings
    scale: Scale
    panel: Panel
    encoder: EncoderId
    thresholds: Thresholds
    features: int
    reading: Reading
    traits: TraitCoding
    device: str
    train_loss: list[float]
    validation_loss: list[float]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Card":
        """The inverse of `dataclasses.asdict`."""
        return replace(
            cls(**fields),
            settings=Settings.from_json(fields["settings"]),
            reading=Reading(**fields["reading"]),
            traits=TraitCoding(**fields["traits"]),
            scale=Scale(**fields["scale"]),
            panel=Panel(**fields["panel"]),
            encoder=EncoderId(**fields["encoder"]),
            thresholds=Thresholds(**fields["thresholds"]),
        )
