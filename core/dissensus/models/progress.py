"""How long work tells its caller where it is."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    """A stage of the work, and how much of that stage is done."""

    stage: str
    done: int = 0
    total: int = 0


Progress = Callable[[Step], None]


def silently(step: Step) -> None:
    """Report to nobody."""
