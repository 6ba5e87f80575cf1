"""Step rules that need no search: a schedule, Polyak's rule, and Frank-Wolfe's."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from halfstep.optimizers.arrays import Array, dot
from halfstep.optimizers.lanes import Lanes, Path, StepRule

Decay = Literal["none", "sqrt", "inverse", "cosine"]
PATIENCE = 30


@dataclass(frozen=True)
class Schedule(StepRule):
    """γ·k/warmup up to step `warmup`, then γ as it decays over the steps since."""

    decay: Decay
    warmup: int
    steps: int
    """The length of the run, at whose end a cosine is down to 0."""
    stalls = False

    def __call__(self, lanes: Lanes, path: Path | None = None) -> Array:
        since = lanes.step - self.warmup
        if since <= 0:
            return lanes.step_size * (lanes.step / self.warmup)
        if self.decay == "none":
            return lanes.step_size
        if self.decay == "cosine":
            done = min((since - 1) / max(self.steps - self.warmup, 1), 1.0)
            return lanes.step_size * ((1 + math.cos(math.pi * done)) / 2)
        return lanes.step_size / (math.sqrt(since) if self.decay == "sqrt" else since)


class OpenLoop(StepRule):
    """2/(k + 2), for k from 0."""

    def __call__(self, lanes: Lanes, path: Path) -> Array:
        return np.full_like(lanes.step_size, 2 / (lanes.step + 1))


@dataclass(frozen=True)
class Polyak(StepRule):
    """(f − f*)/(gᵀg + ε), held in [0, cap]. With no `f_star`, it aims below the best loss yet."""

    f_star: float | None
    epsilon: float

    def __call__(self, lanes: Lanes, path: Path) -> Array:
        loss = path.problem.loss(path.x, path.rows)
        aim = _level(lanes.memory, loss) if self.f_star is None else self.f_star
        square = dot(path.gradient, path.gradient) + self.epsilon
        square[square == 0.0] = np.inf
        length: Array = np.maximum((loss - aim) / square, 0.0)[:, None]
        return lanes.count_binding(np.minimum(length, lanes.step_size))


def _level(memory: dict[str, Array], loss: Array) -> Array:
    """Estimate f* as a margin below the best loss (after Goffin and Kiwiel, 1999).

    The margin grows each time the loss falls by half of it, and halves when it long fails to.
    """
    if "margin" not in memory:
        margin = np.where(loss == 0.0, 1.0, np.abs(loss) / 2)
        memory.update(margin=margin, best=loss, mark=loss, waited=np.zeros_like(loss))
    best, margin = np.minimum(memory["best"], loss), memory["margin"]
    fell = best <= memory["mark"] - margin / 2
    tired = memory["waited"] >= PATIENCE
    memory.update(
        best=best,
        margin=np.where(fell, margin * 1.2, np.where(tired, margin / 2, margin)),
        mark=np.where(fell | tired, best, memory["mark"]),
        waited=np.where(fell | tired, 0.0, memory["waited"] + 1),
    )
    return best - memory["margin"]
