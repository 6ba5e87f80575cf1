"""Loss curves of many step sizes, read often enough to tell when each passes a line."""

from collections.abc import Callable, Sequence

import numpy as np

from halfstep.optimizers.arrays import Array, Indices
from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.results import RunResult
from halfstep.optimizers.training import Training
from halfstep.studies.runners.builtin.lockstep import MOST_CELLS, WORK_BETWEEN_POLLS
from halfstep.studies.runners.builtin.meter import LossMeter

CHEAP_LOSS = 4_000


def readings(training: Training, steps: int) -> Indices:
    """The steps after which to read the loss: every one at first, then ever further apart."""
    dense = 1024 if training.problem.cost < CHEAP_LOSS else 24
    marks = [0]
    while marks[-1] < steps:
        marks.append(min(marks[-1] + 1 + marks[-1] // dense, steps))
    return np.array(marks)


def sweep(
    training: Training,
    marks: Indices,
    lanes: Sequence[tuple[float, Array]],
    seed: int,
    poll: Callable[[], None],
) -> Array:
    """A row of losses for each pair of step size and start. It is infinite after an overflow."""
    size = max(MOST_CELLS // training.start.size, 1)
    groups = (lanes[first : first + size] for first in range(0, len(lanes), size))
    with training.computing():
        losses = np.vstack([_curves(training, marks, group, seed, poll) for group in groups])
    return np.where(np.isfinite(losses), losses, np.inf)


def curve_of(run: RunResult, marks: Indices) -> Array:
    """A traced run as such a row."""
    trace = run.trace
    losses = np.array(trace.loss)[np.searchsorted(trace.step, marks, side="right") - 1]
    if run.stop_reason == "diverged":
        losses[marks >= run.steps] = np.inf
    return losses


def _curves(
    training: Training,
    marks: Indices,
    pairs: Sequence[tuple[float, Array]],
    seed: int,
    poll: Callable[[], None],
) -> Array:
    step_sizes, starts = zip(*pairs, strict=True)
    lanes = Lanes(np.array(starts), np.array(step_sizes)[:, None])
    meter, batches = LossMeter(training, int(marks[-1])), training.batches(seed)
    stride = WORK_BETWEEN_POLLS // (len(pairs) * (training.step_cost + 10_000)) + 1
    losses, alive = np.full((len(pairs), len(marks)), np.inf), np.arange(len(pairs))
    stalls = training.method.rule.stalls and training.batch_size is None
    for column, mark in enumerate(marks.tolist()):
        lengths = np.ones_like(lanes.step_size)
        while lanes.step < mark:
            poll()
            lengths = training.method.advance(lanes, min(lanes.step + stride, mark), batches)
        losses[alive, column] = read = meter.read(lanes.point)
        # A line search that finds nothing is the slowest, and would find nothing at every step.
        going = np.isfinite(read) & ((lengths[:, 0] != 0) | (not stalls))
        if not going.all():
            losses[alive[~going], column:] = read[~going, None]
            lanes, alive = lanes.take(np.flatnonzero(going)), alive[going]
            if not alive.size:
                return losses
    losses[alive] = meter.settle(losses[alive], lanes.point)
    return losses
