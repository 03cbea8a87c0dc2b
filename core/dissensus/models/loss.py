"""What training minimises: cross-entropy, optionally with class weights and a focal term."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

FOCUS = 2.0  # gamma, as in Lin et al. 2017


class Loss(nn.Module):
    """The loss, and the way back from the logits that it trains to honest probabilities."""

    weights: Tensor

    def __init__(self, labels: int, focal: bool = False) -> None:
        super().__init__()
        self.focal = focal
        self.register_buffer("weights", torch.ones(labels))

    def balance(self, label: Tensor) -> None:
        """Weight the labels so that each of them counts the same in all."""
        times = torch.bincount(label, minlength=len(self.weights))
        self.weights.copy_(torch.where(times > 0, len(label) / (times * times.count_nonzero()), 1))

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        """The sum over the labels. A weighted mean would cancel the weight of a lone label."""
        surprise = cross_entropy(logits, label, reduction="none")
        if self.focal:
            surprise = surprise * torch.expm1(-surprise).abs() ** FOCUS
        return (self.weights[label] * surprise).sum()

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """Undo the weights and the focal term, which both bend what the softmax says.

        Otherwise a rare label would look common, and every post contested. The focal part is
        from Charoenphakdee et al. 2021.
        """
        bent = logits.log_softmax(-1)
        if self.focal:
            bent = bent.clamp(max=-1e-6)
            rest = -torch.expm1(bent)
            bent = bent - (rest**FOCUS - FOCUS * rest ** (FOCUS - 1) * bent.exp() * bent).log()
        return (bent - self.weights.log()).log_softmax(-1)

    @torch.no_grad()
    def cross_entropy(self, logits: Tensor, label: Tensor) -> Tensor:
        """The plain summed loss of those probabilities, comparable between runs."""
        return cross_entropy(self.log_probabilities(logits), label, reduction="sum")
