"""One shared head, from which each annotator departs only as far as their labels show (ours).

An annotator has an offset, which is their strictness, and weights on a few learnt aspects of the
text, which are their concerns. Both are shrunk toward what their traits predict, so someone with
few labels is taken to be like people like them. Anonymous votes all train one voter.
"""

import numpy as np
import torch
from torch import Tensor, nn

from dissensus.data.scale import MOST_ORDINAL_POINTS
from dissensus.models.kinds.ensembles import every_annotator
from dissensus.models.neural.architecture import Architecture
from dissensus.models.neural.model import TraitPredictor
from dissensus.models.neural.network import LayerHead, Shape

ASPECTS = 4
LONG_SCALE_DEGREE = 4  # enough for two camps
OFFSET_PRECISION, CONCERN_PRECISION, TRAIT_PRECISION = 1.5, 10.0, 20.0
# The text weights are stored this much larger than they act, so that all parameters are of a size.
TEXT_SCALE = 0.05


class PooledHead(LayerHead):
    """`weight` and `bias` are each annotator's departure from their traits' prediction."""

    profiles: Tensor
    basis: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape._replace(features=ASPECTS))
        columns = len(shape.trait_of_column)
        self.text = nn.Parameter(torch.zeros(shape.features, shape.labels))
        self.aspects = nn.Parameter(0.02 * torch.randn(shape.features, ASPECTS))
        self.intercept = nn.Parameter(torch.zeros(shape.labels))
        self.trait_weight = nn.Parameter(torch.zeros(columns, ASPECTS, shape.labels))
        self.trait_bias = nn.Parameter(torch.zeros(columns, shape.labels))
        self.register_buffer("profiles", torch.zeros(shape.voters, columns))
        basis = _smooth_basis(shape.labels) if shape.ordinal else torch.eye(shape.labels)
        self.register_buffer("basis", basis)

    def set_traits(self, profiles: Tensor) -> None:
        self.profiles.copy_(profiles)

    def trunk(self, features: Tensor) -> tuple[Tensor, Tensor]:
        both = TEXT_SCALE * (features @ torch.cat([self.text, self.aspects], dim=1))
        return both[:, :-ASPECTS], both[:, -ASPECTS:]

    def layers(self, unseen: Tensor | None = None) -> tuple[Tensor, Tensor]:
        profiles = self.profiles if unseen is None else unseen
        weight = torch.einsum("vt,tal->val", profiles, self.trait_weight)
        bias = profiles @ self.trait_bias
        return (weight + self.weight, bias + self.bias) if unseen is None else (weight, bias)

    def to_logits(self, outputs: Tensor) -> Tensor:
        return outputs @ self.basis + self.intercept

    def penalty(self, strength: float) -> Tensor:
        text = strength * TEXT_SCALE**2 * self.basis.square().sum(dim=1).max()
        terms = (
            (text, self.text),
            (text, self.aspects),
            (CONCERN_PRECISION, self.weight),
            (OFFSET_PRECISION, self.bias),
            # A trait moves many people at once. If that were cheap, the aspects would become a
            # second shared head that escapes the penalty on the first.
            (CONCERN_PRECISION * len(self.profiles), self.trait_weight),
            (TRAIT_PRECISION, self.trait_bias),
        )
        return torch.stack([precision * w.square().sum() for precision, w in terms]).sum() / 2


def _smooth_basis(labels: int) -> Tensor:
    """Polynomials over an ordinal scale, sized so that a shift is cheaper than a bend."""
    legendre = np.polynomial.legendre.legvander(np.linspace(-1, 1, labels), labels - 1)
    polynomials = np.linalg.qr(legendre).Q.T
    sizes = np.array([0, 2, 1, *[0.7] * labels])[:labels]
    if labels > MOST_ORDINAL_POINTS:  # finer wiggles would learn which very point someone chose
        sizes[LONG_SCALE_DEGREE + 1 :] = 0
    return torch.tensor(polynomials * sizes[:, None], dtype=torch.float32).contiguous()


POOLED = Architecture(every_annotator, PooledHead, predictor=TraitPredictor)
