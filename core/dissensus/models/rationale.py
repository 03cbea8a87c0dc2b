"""What an `aware` model made of each trait, for each label of a dataset."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dissensus.dataset import Dataset

if TYPE_CHECKING:
    from dissensus.models.model import Model


class Rationale(NamedTuple):
    """A row for each annotation, and a column for each of the card's traits.

    Attributes:
        weight: the gate's chance, or the saliency. Its mean is the trait's importance.
        kept: whether the classifier read the trait.
        push: also × labels: how far each probability is from where it would be without the trait.
    """

    weight: np.ndarray
    kept: np.ndarray
    push: np.ndarray


def rationale_of(model: "Model", dataset: Dataset) -> Rationale:
    """For any annotators, seen in training or not."""
    import torch

    from dissensus.models.kinds.aware import AwareHead

    (network, frozen), card = model.member(0), model.card
    head = network.head
    assert isinstance(head, AwareHead)
    profiles, item, voter = (
        torch.as_tensor(array, device=frozen.device)
        for array in (card.traits.encode(dataset.annotators), *dataset.codes[:2])
    )
    with torch.inference_mode():
        features = network.standardised(frozen.of_posts(dataset.items, card.reading))
        pairs = features, item, head.standardised(profiles), voter
        joined, weight, mask = head.classifier(*pairs), head.weigh(*pairs), head.mask(*pairs)
        mask = torch.ones_like(weight) if mask is None else mask
        others = 1 - torch.eye(mask.shape[1], device=mask.device)
        whole, *without = (
            network.loss.log_probabilities(joined.logits(each)).exp()
            for each in (mask, *(mask * row for row in others))
        )
        push = whole[:, None] - torch.stack(without, dim=1)
        return Rationale(*(tensor.cpu().numpy() for tensor in (weight, mask > 0, push)))
