"""Where to compute."""

import torch

from dissensus.errors import DissensusError


def choose_device(wanted: str | None = None) -> torch.device:
    """The device asked for, else the fastest present: CUDA, then Apple's MPS, then the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    available = [name for name, found in present.items() if found]
    if wanted and wanted not in available:
        raise DissensusError(
            f'This machine has no "{wanted}" device. Choose from: {", ".join(available)}.'
        )
    return torch.device(wanted or available[0])
