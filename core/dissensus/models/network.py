"""A head on standardised features."""

from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from dissensus.checksum import BLANK, seal, verified
from dissensus.errors import DissensusError
from dissensus.models import spelling
from dissensus.models.card import WEIGHTS
from dissensus.models.catalog import kind_of
from dissensus.models.heads import Head, Shape
from dissensus.models.loss import Loss
from dissensus.models.panel import Panel
from dissensus.models.profiles import TraitCoding
from dissensus.models.settings import Settings
from dissensus.scale import Scale


class Network(nn.Module):
    """Everything that is learnt on top of the encoder."""

    mean: Tensor
    spread: Tensor

    def __init__(self, head: Head, features: int, loss: Loss) -> None:
        super().__init__()
        self.head = head
        self.loss = loss
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def standardise_like(self, features: Tensor, with_spelling: bool) -> None:
        """Take the scaling from training features. Some dimensions of MiniLM never vary.

        The spelling features come last. They share one spread, or rare n-grams would weigh most.
        """
        spread = features.std(0, correction=0)
        if with_spelling:
            spread[-spelling.DIMENSIONS :] = spread[-spelling.DIMENSIONS :].square().mean().sqrt()
        self.mean.copy_(features.mean(0))
        self.spread.copy_(torch.where(spread > 1e-3 * spread.max(), spread, torch.inf))

    def standardised(self, features: Tensor) -> Tensor:
        """Features as the head reads them."""
        return (features - self.mean) / self.spread

    @torch.inference_mode()
    def probabilities(self, features: Tensor, strangers: np.ndarray | None = None) -> np.ndarray:
        """Items × voters × labels, with any strangers (given by their traits) after the voters."""
        features = self.standardised(features)
        logits = [self.head(features)]
        if strangers is not None:
            logits.append(self.head(features, torch.as_tensor(strangers, device=features.device)))
        return self.loss.log_probabilities(torch.cat(logits, dim=1)).exp().cpu().numpy()

    def save(self, folder: Path) -> None:
        """Write the weights."""
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: value.cpu() for name, value in self.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(weights, BLANK))
        seal(folder / WEIGHTS)

    def load(self, folder: Path) -> None:
        """Read the weights that `save` wrote."""
        try:
            self.load_state_dict(load(verified(folder / WEIGHTS).read_bytes()))
        except (OSError, ValueError, SafetensorError, RuntimeError) as error:
            raise DissensusError(f"The weights in {folder} are damaged. Train again.") from error


def network_for(
    settings: Settings, features: int, panel: Panel, scale: Scale, traits: TraitCoding
) -> Network:
    """A network of the right sizes, with random weights."""
    shape = Shape(
        features, len(panel.voters), len(scale), scale.kind == "ordinal", traits.trait_of_column
    )
    head = kind_of(settings.model).head(shape)
    return Network(head, features, Loss(len(scale), settings.focal_loss))
