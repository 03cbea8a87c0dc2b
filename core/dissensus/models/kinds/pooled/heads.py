"""One shared prediction, from which each annotator departs only as far as their labels show.

An annotator has an offset, which is their strictness, and weights on a few learnt aspects of the
text, which are their concerns. Both are shrunk toward what their traits predict, so someone with
few labels is taken to be like people like them.
"""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from dissensus.data.dataset import tally
from dissensus.data.scale import MOST_ORDINAL_POINTS
from dissensus.models.kinds.pooled.kernel_ridge import TOPICS, KernelRidge, Observations
from dissensus.models.neural.network import LayerHead, Reduction, Shape, project
from dissensus.models.neural.scaling import SQUARED_LENGTH
from dissensus.models.neural.solver import FIRST_STRENGTH
from dissensus.models.voters import Examples

ASPECTS = 4
LONG_SCALE_DEGREE = 4  # enough for two camps
OFFSET_PRECISION, CONCERN_PRECISION, TRAIT_PRECISION = 1.5, 10.0, 20.0
# The text weights are stored this much larger than they act, so that all parameters are of a size.
TEXT_SCALE = 0.05
ASPECT_PRECISION_A_LABEL = 0.01
PRIOR_LABELS = 10  # an annotator's own label shares start from so many at everyone's
USUAL_CORRELATION = 0.3  # of an item's labels, which makes each further one worth less


class PooledHead(LayerHead):
    """`weight` and `bias` are each annotator's departure from their traits' prediction."""

    shrinkages = (256.0, 16.0, 4.0, 1.0, 0.25)
    profiles: Tensor
    basis: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape._replace(features=ASPECTS))
        columns = len(shape.trait_of_column)
        self.intercept = nn.Parameter(torch.zeros(shape.labels))
        self.trait_weight = nn.Parameter(torch.zeros(columns, ASPECTS, shape.labels))
        self.trait_bias = nn.Parameter(torch.zeros(columns, shape.labels))
        self.register_buffer("profiles", torch.zeros(shape.voters, columns))
        self.register_buffer("basis", basis_of(shape))

    def prepare(self, profiles: Tensor, labels: int) -> None:
        self.profiles.copy_(profiles)
        self.labels = labels

    def layers(self, unseen: Tensor | None = None) -> tuple[Tensor, Tensor]:
        profiles = self.profiles if unseen is None else unseen
        weight = torch.einsum("vt,tal->val", profiles, self.trait_weight)
        bias = profiles @ self.trait_bias
        return (weight + self.weight, bias + self.bias) if unseen is None else (weight, bias)

    def to_logits(self, outputs: Tensor) -> Tensor:
        return outputs @ self.basis + self.intercept

    def penalty(self, strength: float) -> Tensor:
        terms = [
            *self.shared_terms(strength),
            (CONCERN_PRECISION, self.weight),
            (OFFSET_PRECISION * self.shrinkage, self.bias),
            # A trait moves many people at once. If that were cheap, the aspects would become a
            # second shared head that escapes the penalty on the first.
            (CONCERN_PRECISION * len(self.profiles), self.trait_weight),
            (TRAIT_PRECISION * self.shrinkage, self.trait_bias),
        ]
        return torch.stack([(precision * w.square()).sum() for precision, w in terms]).sum() / 2

    @abstractmethod
    def shared_terms(self, strength: float) -> list[tuple[float | Tensor, Tensor]]:
        """The trunk's parameters, each after its precision."""


class LinearHead(PooledHead):
    """The shared prediction is linear in the features, so fine-tuning can pass through it."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.text = nn.Parameter(torch.zeros(shape.features, shape.labels))
        self.aspects = nn.Parameter(0.02 * torch.randn(shape.features, ASPECTS))

    def trunk(self, features: Tensor) -> tuple[Tensor, Tensor]:
        both = TEXT_SCALE * project(features, torch.cat([self.text, self.aspects], dim=1))
        return both[:, :-ASPECTS], both[:, -ASPECTS:]

    def shared_terms(self, strength: float) -> list[tuple[float | Tensor, Tensor]]:
        precision = strength * TEXT_SCALE**2 * self.basis.square().sum(dim=1).max()
        return [(precision, self.text), (precision, self.aspects)]


class StackedHead(PooledHead):
    """A kernel ridge regression gives the shared prediction, and the topics for the aspects."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.aspects = nn.Parameter(0.5 * torch.randn(TOPICS, ASPECTS))
        self.log_slope = nn.Parameter(torch.zeros(()))
        self.own_slopes = nn.Parameter(torch.zeros(shape.labels))
        # Among many labels a softmax would turn small differences in a high score into certainty.
        is_nominal = shape.labels > 2 and not shape.ordinal
        self.log_ceiling = nn.Parameter(torch.zeros(())) if is_nominal else None

    @classmethod
    def reduction(cls, shape: Shape) -> Reduction:
        return ShareRegression(shape)

    def trunk(self, features: Tensor) -> tuple[Tensor, Tensor]:
        scores, topics = features[:, :-TOPICS], features[:, -TOPICS:]
        # Slopes stay positive. Where the text says nothing, leaving a post out moves its score
        # away from its own labels, and a negative slope would learn that.
        if self.log_ceiling is not None:
            scores = torch.tanh(scores / self.log_ceiling.exp())
        return scores * (self.log_slope + self.own_slopes).exp(), topics @ self.aspects

    def shared_terms(self, strength: float) -> list[tuple[float | Tensor, Tensor]]:
        # Training starts a little above the penalty at which noise alone would make an aspect.
        aspects = ASPECT_PRECISION_A_LABEL * self.labels * strength / FIRST_STRENGTH
        return [(aspects, self.aspects), (0.5, self.log_slope), (10.0, self.own_slopes)]


class ShareRegression(Reduction):
    """Predicts how a post's votes depart from its annotators' usual ones, along `basis_of`."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.width = shape, shape.labels + TOPICS
        self.ridge = KernelRidge(shape.features, shape.posts, shape.labels, SQUARED_LENGTH)

    def forward(self, features: Tensor) -> Tensor:
        return self.ridge(features)

    def fit(self, features: Tensor, examples: Examples) -> Tensor:
        """Copies of a post are pooled, or each would give away the others' labels."""
        (item, voter, label), shape = examples.targets, self.shape
        _, first, post = np.unique(examples.copies[item], return_index=True, return_inverse=True)
        votes = tally(post, label, (shape.posts, shape.labels))
        own = tally(voter, label, (shape.voters, shape.labels))
        own = own + PRIOR_LABELS * own.sum(axis=0) / own.sum()
        usual = own / own.sum(axis=1, keepdims=True)
        expected = np.stack([np.bincount(post, shares[voter]) for shares in usual.T], axis=1)
        size, basis = votes.sum(axis=1), basis_of(shape).numpy()
        weights = size / (1 + (size - 1) * USUAL_CORRELATION)
        targets = (votes - expected) / size[:, None] @ basis.T
        targets -= np.average(targets, axis=0, weights=weights)
        variance = np.trace(np.cov(basis, aweights=votes.sum(axis=0), ddof=0))

        order = torch.randperm(shape.posts).numpy()
        numbers = (targets / max(variance, 1e-3), weights / weights.mean())
        observed = Observations(
            torch.as_tensor(item[first][order], device=features.device),
            *(torch.tensor(a[order], dtype=torch.float32, device=features.device) for a in numbers),
        )
        left_out = self.ridge.fit(features, observed)
        inputs = left_out.new_zeros(len(features), self.width)
        labelled, at = np.unique(item, return_index=True)
        inputs[labelled] = left_out[np.argsort(order)[post[at]]]
        return inputs


def basis_of(shape: Shape) -> Tensor:
    """Outputs × labels. On an ordinal scale, polynomials sized so that a shift is the cheapest."""
    labels = shape.labels
    if not shape.ordinal:
        return torch.eye(labels)
    legendre = np.polynomial.legendre.legvander(np.linspace(-1, 1, labels), labels - 1)
    polynomials = np.linalg.qr(legendre).Q.T
    sizes = np.array([0, 2, 1, *[0.7] * labels])[:labels]
    if labels > MOST_ORDINAL_POINTS:  # finer wiggles would learn which very point someone chose
        sizes[LONG_SCALE_DEGREE + 1 :] = 0
    return torch.tensor(polynomials * sizes[:, None], dtype=torch.float32).contiguous()
