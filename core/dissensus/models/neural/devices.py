"""Where to compute."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from dissensus.data import DissensusError
from dissensus.models.settings import MEMORY_ADVICE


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


def thread_count() -> int:
    """How many threads this process computes with."""
    return torch.get_num_threads()


def use_threads(threads: int) -> None:
    """Compute with so many threads from now on."""
    torch.set_num_threads(threads)


@contextmanager
def out_of_memory_as_advice() -> Iterator[None]:
    """Say what to do when a device runs out of memory. Each kind reports that in its own way."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        signs = ("out of memory", "can't allocate memory", "not enough memory")
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in signs):
            raise
        raise DissensusError(f"The device ran out of memory. {MEMORY_ADVICE}") from error
