"""Learning-rate schedules: each maps a step, counted from 0, to its rate."""

import math
from collections.abc import Callable

Schedule = Callable[[int], float]


def cosine(rate: float, steps: int, warmup: int = 0, floor: float = 0.0) -> Schedule:
    return _warmed(
        rate, steps, warmup, lambda done: floor + (rate - floor) * math.cos(done * math.pi / 2) ** 2
    )


def linear(rate: float, steps: int, warmup: int = 0) -> Schedule:
    return _warmed(rate, steps, warmup, lambda done: rate * (1 - done))


def staircase(rate: float, steps: int, factor: float, stairs: int) -> Schedule:
    return lambda step: rate * factor ** (step * stairs // steps)


def level(rate: float, steps: int, warmup: int, cooldown: int = 0) -> Schedule:
    """Up, level, and straight down in the last `cooldown` steps."""
    return lambda step: rate * min((step + 1) / warmup, 1, (steps - step) / (cooldown + 1))


def inverse_root(rate: float, warmup: int) -> Schedule:
    return lambda step: rate * min((step + 1) / warmup, math.sqrt(warmup / (step + 1)))


def _warmed(rate: float, steps: int, warmup: int, decay: Callable[[float], float]) -> Schedule:
    def schedule(step: int) -> float:
        if step < warmup:
            return rate * (step + 1) / warmup
        return decay((step - warmup) / (steps - warmup))

    return schedule
