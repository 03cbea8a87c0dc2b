"""Everything about a trained model but its weights."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from dissensus.data import Scale
from dissensus.models.encoders import EncoderId
from dissensus.models.long_posts import LongPosts
from dissensus.models.prediction import Thresholds
from dissensus.models.progress import Epoch
from dissensus.models.settings import Settings
from dissensus.models.trait_coding import TraitCoding
from dissensus.models.voters import Voters

LONGEST_TEXT = 20_000  # characters; a model reads no further
LAYERS = 4  # of an encoder, from its middle to its top
MEMBERS = "members"
# In a member's folder. Fine-tuning writes `RESUME` after each epoch, and `FINISHED` last of all.
WEIGHTS, RESUME, FINISHED = "weights.safetensors", "checkpoint.safetensors", "finished.json"


@dataclass(frozen=True)
class InputFormat:
    """What a model reads besides the text: the context, apart or as a pair, and n-grams.

    Attributes:
        vocabulary: the hashes of the n-grams that it reads.
        legacy: it was stored in format 1, and reads the encoder's last layer on a post's start.
    """

    context: bool
    pair: bool
    ngrams: bool
    vocabulary: list[int] = field(default_factory=list)
    legacy: bool = False


@dataclass(frozen=True)
class Tuned:
    """A fine-tuned encoder: the hash of its files, and its epochs."""

    revision: str
    curve: list[Epoch]


@dataclass(frozen=True)
class NetworkCard:
    """What it takes to build a neural model's network again, and how its training went.

    Attributes:
        features: how many numbers describe a post.
        posts: how many distinct ones it learnt from; 0 in format 1.
        traits: empty for a model that reads none.
        processes: how many trained it.
        curve: the epochs of the head on the frozen encoder.
        tuned: the encoders that were fine-tuned from there: none, one, or one a voter.
        item_effect: whether it tells people's disagreement from its own doubt.
        long_posts: how it splits them. A `legacy` model never does.
        marks_unfamiliar: whether its folder holds a `Familiarity`.
    """

    encoder: EncoderId
    features: int
    input_format: InputFormat
    traits: TraitCoding
    processes: int
    curve: list[Epoch]
    tuned: list[Tuned] = field(default_factory=list)
    posts: int = 0
    item_effect: bool = False
    long_posts: LongPosts | None = None
    marks_unfamiliar: bool = False


@dataclass(frozen=True)
class Card:
    """With the model's files, enough to predict without the dataset.

    Attributes:
        device: where it was trained.
        network: None for a model that isn't neural.
    """

    settings: Settings
    scale: Scale
    voters: Voters
    thresholds: Thresholds
    device: str = "cpu"
    network: NetworkCard | None = None

    @property
    def legacy(self) -> bool:
        """Whether it is a neural model that was stored in format 1."""
        return self.network is not None and self.network.input_format.legacy

    @property
    def has_item_effect(self) -> bool:
        """Whether it tells people's disagreement from its own doubt."""
        return self.network is not None and self.network.item_effect

    def with_encoder(self, encoder: EncoderId) -> "Card":
        """The same card, for a machine that has its encoder in another place."""
        return replace(self, network=self.network and replace(self.network, encoder=encoder))


def member_folder(folder: Path, number: int) -> Path:
    """Where a neural model's folder keeps one member's weights."""
    return folder / MEMBERS / str(number)
