"""The processes that `accelerate launch` starts for one run. Usually there is only one."""

import os
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from accelerate import Accelerator

LONGEST_WAIT = timedelta(days=1)  # the others wait while the leader queues, predicts and writes


def size() -> int:
    """How many processes there are."""
    return int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1


def is_leader() -> bool:
    """Whether this is the process that reports and writes."""
    return size() == 1 or os.environ.get("RANK") == "0"


def join(device: str | None) -> "Accelerator":
    """Take this process's share of the hardware."""
    import torch
    from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs

    from dissensus.models.neural.devices import choose_device

    kind, precision = choose_device(device).type, "no"
    if kind == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    together = [
        DistributedDataParallelKwargs(find_unused_parameters=True),  # such as BERT's pooler
        InitProcessGroupKwargs("nccl" if kind == "cuda" else "gloo", timeout=LONGEST_WAIT),
    ]
    return Accelerator(
        cpu=kind == "cpu",
        mixed_precision=precision,
        kwargs_handlers=together if size() > 1 else None,
    )
