"""Kernel ridge regression from a post's features to its vote shares (ours).

Its leave-one-out predictions come in closed form. A head that is stacked on those sees every
training post as it would see a new one, so its probabilities are calibrated without giving up any
labels to calibrate on.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

MOST_LANDMARKS, TOPICS = 4096, 128
POSTS_AT_ONCE = 5000
DECAY = 2.5  # unrelated posts are exp(−DECAY) alike
PENALTIES = tuple(2.0**power for power in range(-5, 7))
JITTER = 1e-3
FEW_POSTS = 4


class Observations(NamedTuple):
    """Distinct posts in a random order.

    Attributes:
        rows: where each is among the features.
        targets: posts × outputs, centred.
        weights: how much each counts; about 1.
    """

    rows: Tensor
    targets: Tensor
    weights: Tensor


class KernelRidge(nn.Module):
    """Gives a post its predicted targets, and then its `TOPICS`: the leading kernel components.

    A post is compared with landmarks by a Gaussian kernel. Those are the training posts, or a
    sample of them (Nyström's method), each stored as bytes and one factor.
    """

    landmarks: Tensor
    factors: Tensor
    coefficients: Tensor
    centre: Tensor

    def __init__(self, features: int, posts: int, outputs: int, squared_length: float) -> None:
        super().__init__()
        size = min(posts, MOST_LANDMARKS)
        self.gamma = DECAY / (2 * squared_length)
        self.register_buffer("landmarks", torch.zeros(size, features, dtype=torch.int8))
        self.register_buffer("factors", torch.ones(size, 1))
        self.register_buffer("coefficients", torch.zeros(size, outputs + TOPICS))
        self.register_buffer("centre", torch.zeros(outputs + TOPICS))
        self._unpacked: tuple[Tensor, Tensor] | None = None
        self.register_load_state_dict_post_hook(
            lambda ridge, keys: setattr(ridge, "_unpacked", None)
        )

    def forward(self, features: Tensor) -> Tensor:
        """Posts × (outputs + `TOPICS`)."""
        return self._kernel(features) @ self.coefficients - self.centre

    @torch.no_grad()
    def fit(self, features: Tensor, observed: Observations) -> Tensor:
        """Learn, and give each observed post what `forward` would if it had been left out."""
        chosen = features[observed.rows[: len(self.landmarks)]].float()
        self.factors.copy_(chosen.abs().amax(1, keepdim=True).clamp(min=1e-6) / 127)
        self.landmarks.copy_((chosen / self.factors).round())
        self._unpacked = None
        del chosen
        to_axes, spectrum, moments = self._principal_axes(features, observed)

        penalty, parts = None, []
        for kernel, targets, weights in self._pieces(features, observed):
            axes = kernel @ to_axes
            fits = PENALTIES if penalty is None else [penalty]  # the first piece chooses it
            left_out = {
                each: _left_out(axes, targets, weights, moments, spectrum + each) for each in fits
            }
            penalty = min(fits, key=lambda each: (weights * (left_out[each] - targets) ** 2).sum())
            parts.append(torch.cat([left_out[penalty], _topics(axes)], dim=1))
        assert penalty is not None

        summary, outputs = torch.cat(parts), observed.targets.shape[1]
        weights = torch.cat([to_axes @ (moments / (spectrum + penalty)), _topics(to_axes)], dim=1)
        scale = torch.ones_like(self.centre)
        scale[outputs:] = summary[:, outputs:].var(0, correction=0).sum().clamp(min=1e-6).rsqrt()
        self.coefficients.copy_(weights * scale)
        self.centre[outputs:] = (summary * scale)[:, outputs:].mean(0)
        return summary * scale - self.centre

    def _principal_axes(
        self, features: Tensor, observed: Observations
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The map from kernel values to uncorrelated axes, their sums of squares and moments."""
        among = self._kernel(self.landmarks * self.factors)
        among.diagonal().add_(JITTER)
        eye = torch.eye(len(among))
        whitening = torch.linalg.solve_triangular(
            torch.linalg.cholesky(among.cpu()), eye, upper=False
        ).T.to(among)
        gram, moments = among.zero_(), among.new_zeros(len(among), observed.targets.shape[1])
        for kernel, targets, weights in self._pieces(features, observed):
            white = kernel @ whitening
            gram.addmm_(white.T, white * weights)
            moments.addmm_(white.T, targets * weights)
        spectrum, axes = (each.flip(-1).to(gram) for each in torch.linalg.eigh(gram.cpu()))
        return whitening @ axes, spectrum.clamp(min=0)[:, None], axes.T @ moments

    def _pieces(
        self, features: Tensor, observed: Observations
    ) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        columns = (column.split(POSTS_AT_ONCE) for column in observed)
        for rows, targets, weights in zip(*columns, strict=True):
            yield self._kernel(features[rows].float()), targets, weights[:, None]

    def _kernel(self, features: Tensor) -> Tensor:
        """Posts × landmarks."""
        columns, lengths = self._unpack()
        if len(features) <= FEW_POSTS:  # a post has few of the n-grams, so most rows go unread
            post, feature = features.nonzero().T
            starts = torch.searchsorted(post.contiguous(), torch.arange(len(features)).to(post))
            products = nn.functional.embedding_bag(
                feature, columns, starts, mode="sum", per_sample_weights=features[post, feature]
            )
        else:
            products = features @ columns
        distances = products.mul_(-2).add_(lengths).add_(features.square().sum(1, keepdim=True))
        return distances.mul_(-self.gamma).exp_()

    def _unpack(self) -> tuple[Tensor, Tensor]:
        """Features × landmarks as floats, and each landmark's squared length. They are kept."""
        if self._unpacked is None or self._unpacked[0].device != self.landmarks.device:
            columns = self.landmarks.T.contiguous() * self.factors.T
            self._unpacked = columns, columns.square().sum(dim=0)
        return self._unpacked


def _left_out(
    axes: Tensor, targets: Tensor, weights: Tensor, moments: Tensor, penalised: Tensor
) -> Tensor:
    """Each post's prediction by a ridge regression on all the other posts."""
    leverage = (weights * (axes.square() @ penalised.reciprocal())).clamp(max=0.999)
    return (axes @ (moments / penalised) - leverage * targets) / (1 - leverage)


def _topics(axes: Tensor) -> Tensor:
    """The leading columns, with zeros if there are too few."""
    leading = axes[:, :TOPICS]
    return nn.functional.pad(leading, (0, TOPICS - leading.shape[1]))
