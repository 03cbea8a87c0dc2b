"""How long work tells its caller where it is, and how long it will take."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dissensus.data.wording import duration

FINE_TUNING = "Fine-tuning"


class Epoch(NamedTuple):
    """The mean cross-entropy of a label in one epoch; None without labels to validate on."""

    train_loss: float
    validation_loss: float | None


def best_epoch(curve: Sequence[Epoch]) -> int:
    """The epoch with the least validation loss; without any, the last."""
    validated = [(loss, epoch) for epoch, (_, loss) in enumerate(curve) if loss is not None]
    return min(validated)[1] if validated else len(curve) - 1


class Step(NamedTuple):
    """A stage of the work, and how much of that stage is done.

    Attributes:
        curve: the epochs so far, while a model trains.
        fit, fits: for a run of several fits, which one this is, counting from 0.
        seconds_left: if the stage and the fits after it keep their pace.
    """

    stage: str
    done: int = 0
    total: int = 0
    curve: Sequence[Epoch] = ()
    fit: int = 0
    fits: int = 1
    seconds_left: float | None = None


Progress = Callable[[Step], None]


def silently(step: Step) -> None:
    """Report to nobody."""


def time_left(seconds: float | None) -> str:
    """The time left in words; empty if it isn't known yet."""
    return "" if seconds is None else f"About {duration(seconds)} left."


@dataclass(frozen=True)
class Estimate:
    """The cost of a run. Early stopping can only shorten fine-tuning.

    Attributes:
        seconds, megabytes: of time and of disk, on this `device`.
        fine_tune: whether the encoder is trained too.
    """

    seconds: float
    megabytes: float
    device: str
    fine_tune: bool

    def describe(self) -> str:
        """The estimate in a few words."""
        where = f"{duration(self.seconds)} on this machine's {self.device.upper()}"
        if not self.fine_tune:
            return f"about {where}"
        return f"up to about {where}, and {self.megabytes:,.0f} MB of disk"


class Clock:
    """Works out the time left from the steps so far."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._first = Step("")
        self._stage_began = self._fit_began = now()
        self._last_fit_took = 0.0

    def seconds_left(self, step: Step) -> float | None:
        """None until the stage has run long enough to tell."""
        now = self._now()
        if step.fit != self._first.fit:
            self._last_fit_took, self._fit_began = now - self._fit_began, now
        if (step.stage, step.fit) != (self._first.stage, self._first.fit):
            self._first, self._stage_began = step, now
        done, seconds = step.done - self._first.done, now - self._stage_began
        if done <= 0 or seconds < 2:
            return None
        of_stage = (step.total - step.done) * seconds / done
        so_far = now - self._fit_began
        per_fit = max(so_far + of_stage, self._last_fit_took)
        return per_fit * (step.fits - step.fit) - so_far
