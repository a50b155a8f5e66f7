"""How long a run may be, and how that becomes a count of steps."""

import math
import time
from dataclasses import dataclass

SHORTEST_DEFAULT, LONGEST_DEFAULT = 5, 120  # minutes
QAT_SHARE = 0.05
FEWEST_STEPS = 8


@dataclass(frozen=True)
class Budget:
    """The run ends at whichever limit it meets first. Minutes count from its start, over every resumption."""

    max_minutes: float | None
    steps: int | None
    qat_steps: int | None

    @property
    def seconds(self) -> float:
        return 60 * (self.max_minutes or math.inf)

    @property
    def most_qat_steps(self) -> float:
        return self.qat_steps or max(FEWEST_STEPS, (self.steps or math.inf) * QAT_SHARE)

    def is_longer_than(self, other: "Budget") -> bool:
        return any(mine > theirs for mine, theirs in zip(self._limits(), other._limits(), strict=True))

    def _limits(self) -> tuple[float, float, float]:
        return self.seconds, self.steps or math.inf, self.most_qat_steps

    def describe(self) -> str:
        limits = [
            self.steps and f"{self.steps:,} steps",
            self.qat_steps and f"{self.qat_steps:,} quantization-aware steps",
            self.max_minutes and f"{self.max_minutes:g} minutes",
        ]
        return ", ".join(limit for limit in limits if isinstance(limit, str))


def default_minutes(pictures: int) -> int:
    """More pictures have more to teach, though each adds less than the last."""
    return round(min(max(1.15 * math.sqrt(pictures), SHORTEST_DEFAULT), LONGEST_DEFAULT))


class Clock:
    """Seconds that the run has used."""

    def __init__(self, started: float) -> None:
        self._started = started

    def __call__(self) -> float:
        return time.monotonic() - self._started

    def set(self, seconds: float) -> None:
        self._started = time.monotonic() - seconds


@dataclass
class Phase:
    """Where float or quantization-aware training stands."""

    step: int = 0
    steps: int = 0  # 0 until the phase starts
    planned: int = 0  # set early in the phase; from then on, `steps` is less only while the machine lags

    @property
    def is_over(self) -> bool:
        return 0 < self.steps <= self.step

    def fit(self, most_steps: float, seconds_left: float, seconds_per_step: float) -> None:
        """Set `steps` to what the time allows."""
        affordable = self.step + max(0, seconds_left) / seconds_per_step
        limit = self.planned or most_steps
        self.steps = int(min(limit, max(FEWEST_STEPS, affordable)))
