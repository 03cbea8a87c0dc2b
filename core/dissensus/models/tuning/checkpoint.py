"""The state of fine-tuning after an epoch, as one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from dissensus.checksum import BLANK, seal, verified
from dissensus.disk import flush
from dissensus.errors import DissensusError
from dissensus.models.progress import Epoch


@dataclass
class Checkpoint:
    """A model and its optimiser, with the epochs so far and the weights of the best."""

    path: Path
    model: nn.Module
    optimiser: torch.optim.Optimizer
    curve: list[Epoch] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)

    def keep_as_best(self) -> None:
        """Remember the present weights."""
        self.best = _copy(self.model.state_dict())

    def save(self) -> None:
        """Replace the file, all at once."""
        parts = {"now": _copy(self.model.state_dict()), "best": self.best}
        parts |= {str(n): state for n, state in self.optimiser.state_dict()["state"].items()}
        tensors = {f"{p}/{name}": t.cpu() for p in parts for name, t in parts[p].items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".tmp")
        try:
            save_file(tensors, draft, BLANK | {"curve": json.dumps(self.curve)})
        except SafetensorError as error:
            draft.unlink(missing_ok=True)
            raise DissensusError(f"Can't write {self.path}: {error}") from error
        seal(draft)
        flush(draft)
        draft.replace(self.path)

    def restore(self) -> None:
        """Go on from the file. Without a readable one, training starts at the first epoch."""
        parts: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(verified(self.path), "pt") as file:
                curve = [Epoch(*epoch) for epoch in json.loads(file.metadata()["curve"])]
                for key in file.keys():  # noqa: SIM118 (it isn't a dict)
                    part, name = key.split("/", 1)
                    parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except (OSError, ValueError, SafetensorError):
            return
        self.curve, self.best = curve, parts.pop("best")
        self.model.load_state_dict(parts.pop("now"))
        state = {int(number): tensors for number, tensors in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})


def _copy(state: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in state.items()}
