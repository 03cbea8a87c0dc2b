"""Everything about a trained model but its weights."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dissensus.models.encoder_choice import EncoderId
from dissensus.models.panel import Panel
from dissensus.models.prediction import Thresholds
from dissensus.models.profiles import TraitCoding
from dissensus.models.progress import Epoch, best_epoch
from dissensus.models.settings import Settings
from dissensus.scale import Scale
from dissensus.wording import count

MEMBERS = "members"
# In a member's folder. Fine-tuning writes `RESUME` after each epoch, and `FINISHED` last of all.
WEIGHTS, RESUME, FINISHED = "weights.safetensors", "resume.safetensors", "tuned.json"


@dataclass(frozen=True)
class Reading:
    """What a model reads besides the text: the context, apart or as a pair, and the spelling."""

    context: bool
    pair: bool
    spelling: bool


@dataclass(frozen=True)
class Tuned:
    """A fine-tuned encoder: the hash of its files, and its epochs."""

    revision: str
    curve: list[Epoch]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Tuned":
        """The inverse of `dataclasses.asdict`."""
        return cls(fields["revision"], [Epoch(*epoch) for epoch in fields["curve"]])


@dataclass(frozen=True)
class Card:
    """With the weights, enough to predict without the dataset.

    Attributes:
        features: how many numbers describe a post.
        traits: empty for a model that reads none.
        device, processes: where it was trained, and on how many of those.
        curve: the epochs of the head on the frozen encoder.
        tuned: the encoders that were fine-tuned from there: none, one, or one a voter.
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
    processes: int
    curve: list[Epoch]
    tuned: list[Tuned] = field(default_factory=list)

    def describe(self) -> str:
        """How it was trained and whom it predicts, in a few sentences."""
        panel, how = self.panel, "fine-tuned" if self.tuned else "frozen"
        device = self.device.upper()
        where = f"the {device}" if self.processes == 1 else f"{self.processes} {device} processes"
        sentences = [
            f"{self.settings.model} on the {how} encoder {self.encoder.name}, trained on "
            f"{where} with seed {self.settings.seed}."
        ]
        if len(panel.voters) > 1:
            thin = f", and leaves {len(panel.thin):,} with few labels out of the majority"
            sentences.append(
                f"It predicts {count(len(panel.voters), panel.noun)}{thin if panel.thin else ''}."
            )
        if len(self.tuned) == 1 and self.tuned[0].curve:
            before, after = (
                c[best_epoch(c)].validation_loss for c in (self.curve, self.tuned[0].curve)
            )
            if before and after:
                verb = "lowered" if after < before else "did not help: it took"
                sentences.append(
                    f"Fine-tuning {verb} the validation loss from {before:.4f} to {after:.4f}."
                )
        return " ".join(sentences)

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
            curve=[Epoch(*epoch) for epoch in fields["curve"]],
            tuned=[Tuned.from_json(member) for member in fields["tuned"]],
        )


def member_folder(folder: Path, number: int) -> Path:
    """Where a model's folder keeps one member's weights."""
    return folder / MEMBERS / str(number)
