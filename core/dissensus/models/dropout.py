"""Monte Carlo dropout (Gal & Ghahramani 2016): how far a prediction moves under noise."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dissensus.models.encoder import Passage
from dissensus.models.features import post_features
from dissensus.models.model import Model
from dissensus.models.progress import Progress, Step, silently

RATE = 0.1
PASSES = 50
PASSES_THROUGH_ENCODER = 10


@torch.inference_mode()
def dropout_variance(
    model: Model, posts: pd.DataFrame, *, through_encoder: bool, progress: Progress = silently
) -> np.ndarray:
    """The variance of a one-voter model's probabilities, summed over the labels.

    The head's inputs always drop out. The encoder's own layers do only if asked, since then every
    pass has to encode the posts anew.
    """
    (network, frozen), reading = model.member(0), model.card.reading

    def noisily(passages: list[Passage]) -> Tensor:
        places, vectors = zip(*frozen.encoder.embed(passages, dropout=True), strict=True)
        ordered = np.concatenate(vectors)[np.argsort(np.concatenate(places))]
        return torch.as_tensor(ordered, device=frozen.device)

    features, draws = frozen.of_posts(posts, reading), []
    passes = PASSES_THROUGH_ENCODER if through_encoder else PASSES
    torch.manual_seed(model.card.settings.seed)
    for done in range(passes):
        if through_encoder:
            progress(Step("Measuring uncertainty", done, passes))
            features = post_features(posts, reading, noisily)
        thinned = network.mean + torch.dropout(features - network.mean, RATE, train=True)
        draws.append(network.probabilities(thinned)[:, 0])
    return np.var(draws, axis=0).sum(axis=1)
