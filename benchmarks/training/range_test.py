"""The learning-rate range test: one short run at a rising rate, and a rule that reads its curve.

No sweep holds such a run, so the task is really trained. Each curve is kept in FOLDER/ramps.
"""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import repeat
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.ndimage import uniform_filter1d

from .sweep import Sweep

LEAST_STEPS = 100
"""The default length in fastai, Lightning and torch-lr-finder."""


class Ramp(NamedTuple):
    """The rate and training loss of each step, up to a blow-up, and the steps of a full run."""

    rates: list[float]
    losses: list[float]
    full_steps: int


def steepest(losses: np.ndarray) -> int:
    """Where the loss falls fastest, as in Lightning and torch-lr-finder."""
    return int(np.gradient(losses)[: losses.argmin() + 1].argmin())


def lowest(losses: np.ndarray) -> int:
    """fastai's `minimum` is a tenth of the rate here."""
    return int(losses.argmin())


def valley(losses: np.ndarray) -> int:
    """Two thirds of the way along the longest descent, after fastai's default."""
    lengths = np.ones(len(losses), int)
    for step, loss in enumerate(losses):
        lengths[step] += lengths[:step][losses[:step] > loss].max(initial=0)
    return int(lengths.argmax() - lengths.max() // 3)


RULES = {rule.__name__: rule for rule in (steepest, lowest, valley)}


class RangeTest(NamedTuple):
    length: float
    """As a share of a full run."""
    smoothing: float
    """The width of a centred moving mean, as a share of the curve."""
    rule: str
    factor: float
    """What the rule's rate is multiplied by."""

    def pick(self, ramp: Ramp) -> float:
        window = max(1, round(self.smoothing * len(ramp.losses)))
        return self.factor * ramp.rates[RULES[self.rule](uniform_filter1d(ramp.losses, window))]


def recorded(folder: Path, sweep: Sweep, seed: int, length: float) -> Ramp:
    path = folder / "ramps" / f"{sweep.name}-{length:g}-{seed}.json"
    if not path.exists():
        from .tasks import TASKS

        ramp = record(TASKS[sweep.name].train, sweep, seed, length)
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(ramp))
    return Ramp(*json.loads(path.read_text()))


def record(train: Callable[..., Iterator], sweep: Sweep, seed: int, length: float) -> Ramp:
    """Rise through the sweep's span of rates, until the loss has blown up."""
    with closing(_losses(train(sweep.usual, seed=seed), repeat(0.0))) as reports:
        full_steps = len(next(reports)) * sweep.train.shape[2]
    steps = min(max(round(length * full_steps), LEAST_STEPS), full_steps)
    rates = np.geomspace(sweep.rates[0], sweep.rates[-1], steps).tolist()
    ceiling = sweep.start + 3 * abs(sweep.start)
    losses: list[float] = []
    with closing(_losses(train(sweep.usual, seed=seed), iter(rates))) as reports:
        for loss in (loss for report in reports for loss in report):
            if len(losses) == steps or not (math.isfinite(loss) and loss < ceiling):
                break
            losses.append(loss)
    return Ramp(rates[: len(losses)], losses, full_steps)


def _losses(reports: Iterator, rates: Iterator[float]) -> Iterator[list[float]]:
    """For each report, the losses of its steps, which are taken at `rates` and then at 0."""
    import torch
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    losses: list[float] = []
    backward = torch.Tensor.backward

    def watch(loss: torch.Tensor) -> None:
        losses.append(loss.item())
        backward(loss)

    def set_rate(optimizer: torch.optim.Optimizer, *_: object) -> None:
        rate = next(rates, 0.0)
        for group in optimizer.param_groups:
            group["lr"] = rate

    with patch.object(torch.Tensor, "backward", watch), register_optimizer_step_pre_hook(set_rate):
        for _ in reports:
            yield losses.copy()
            losses.clear()
