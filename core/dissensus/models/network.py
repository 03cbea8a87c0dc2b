"""A head on standardised features."""

import numpy as np
import torch
from torch import Tensor, nn

from dissensus.models.heads import Head


class Network(nn.Module):
    """Everything that is learnt, and so everything that a run stores as weights."""

    mean: Tensor
    spread: Tensor

    def __init__(self, head: Head, features: int) -> None:
        super().__init__()
        self.head = head
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def standardise_like(self, features: Tensor, spelling: int = 0) -> None:
        """Take the scaling from training features. Some dimensions of MiniLM never vary.

        The last `spelling` features share one spread, or the rarest n-grams would weigh most.
        """
        spread = features.std(0, correction=0)
        if spelling:
            spread[-spelling:] = spread[-spelling:].square().mean().sqrt()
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
        return torch.cat(logits, dim=1).softmax(-1).cpu().numpy()
