"""A single run: a batch of one lane, watched as it goes."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from halfstep.optimizers.arrays import Array, shrunk
from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.results import Iterate, RunResult, StopReason
from halfstep.optimizers.tracing import Tracer
from halfstep.optimizers.training import Training

FREE_COST = 200_000
"""A loss this cheap is worth taking after every step, however small the batches."""
FLATTENED = 1e-4
"""A run that can go no further has converged if its gradient is down to this share."""
BLOWN_UP = 1e3
SOLVED = 1e-3
"""An ℓ1 fit is solved once no weight is pulled by more than this share of the penalty."""


class Seen(NamedTuple):
    loss: float
    step: int
    x: Array


def run(
    training: Training,
    step_size: float,
    steps: int,
    seed: int,
    on_step: Callable[[int], None] = lambda step: None,
) -> RunResult:
    """Run to the end of `steps`, or until the method diverges or can go no further."""
    stride = math.ceil(training.problem.cost / max(training.step_cost, FREE_COST))
    with training.computing():
        watched = Watched(training, step_size, seed)
        for step in (min(k, steps) for k in range(0, steps + stride, stride)):
            on_step(step)
            if reason := watched.visit(step):
                return watched.result(reason)
        return watched.result("max_steps")


class Watched:
    """One lane, with its best and latest iterates, its clock and its trace."""

    def __init__(self, training: Training, step_size: float, seed: int) -> None:
        self._training, self._batches = training, training.batches(seed)
        self._lanes = Lanes.at(training.start, step_size)
        self._lanes.gradients = 1  # The one with which the start was checked.
        self._tracer, self._seconds = Tracer(), 0.0
        self._first = self._best = self._last = self._look()

    def visit(self, step: int) -> StopReason | None:
        """Record the iterate after `step` steps. That takes one more, to see how long it is."""
        lanes = self._lanes
        if step > lanes.step:
            self._advance(step)
        seen = self._look() if step else self._first
        if not (math.isfinite(seen.loss) and np.isfinite(seen.x).all()):
            return "diverged"
        self._last, seconds = seen, self._seconds
        if seen.loss < self._best.loss:
            self._best = seen
        length = self._advance(step + 1)
        self._tracer.add(seen.x, seen.loss, seconds, lanes, length)
        if self._training.optimizer.satisfied(lanes):
            return "converged"
        stalls = self._training.method.rule.stalls and self._training.batch_size is None
        if length == 0.0 and stalls and "retries" not in lanes.memory:
            return "converged" if self._flat() else "stalled"
        return None

    def result(self, reason: StopReason) -> RunResult:
        first, best, last, training = self._first, self._best, self._last, self._training
        if last.loss - first.loss > BLOWN_UP * max(abs(first.loss), first.loss - best.loss):
            reason = "diverged"
        notes = training.optimizer.advice(training.method, best.x)
        if not notes and training.batch_size is None:
            notes = training.optimizer.hindsight(training.method, best.x, last.step)
        if reason == "stalled" and not notes:
            notes.append(
                "No step along the last direction lowers the loss, though the gradient is not "
                "small. That happens at a kink, which may be the minimum, or with a wrong gradient."
            )
        elif reason == "max_steps" and last.loss > first.loss and not notes:
            notes.append("The loss ended above its start: the step size is likely too large.")
        if reason in ("max_steps", "stalled"):
            notes += self._doubts_about_zeros(last.x)
        trace = self._tracer.trace()
        return RunResult(
            x=last.x.tolist(),
            shape=list(training.problem.shape),
            loss=last.loss,
            stop_reason=reason,
            steps=last.step,
            best=Iterate(x=best.x.tolist(), loss=best.loss, step=best.step),
            gap=trace.gap[-1] if trace.gap else None,
            gradient_evaluations=self._lanes.gradients,
            seconds=trace.seconds[-1],
            notes=[*training.notes, *notes],
            trace=trace,
        )

    def _advance(self, until: int) -> float:
        began = time.perf_counter()
        length = self._training.method.advance(self._lanes, until, self._batches)
        self._seconds += time.perf_counter() - began
        return float(length[0, 0])

    def _look(self) -> Seen:
        lanes = self._lanes
        known = lanes.memory.get("loss")
        loss = self._training.problem.loss(lanes.point) if known is None else known
        return Seen(float(loss[0]), lanes.step, lanes.point[0].copy())

    def _flat(self) -> bool:
        """Whether the gradient has fallen away, or was mere rounding from the start."""
        last = self._last
        slope = self._slope(last.x, self._lanes.memory.get("gradient"))
        rounding = 1e-7 * abs(last.loss) / (1 + float(np.linalg.norm(last.x)))
        return slope <= rounding or slope <= FLATTENED * self._slope(self._first.x, None)

    def _slope(self, x: Array, gradient: Array | None) -> float:
        """The length of the gradient at `x`, or of what a constraint and l1 leave of it."""
        method = self._training.method
        if gradient is None:
            gradient = method.problem.without_l1().gradient(x[None])
            self._lanes.gradients += 1
        if method.region is not None or method.problem.l1 is not None:
            gradient = x - self._unit_step(x, gradient)
        return float(np.linalg.norm(gradient))

    def _unit_step(self, x: Array, gradient: Array) -> Array:
        """Where a proximal step of length 1 leads. It moves every point but a solution."""
        method, point = self._training.method, x - gradient
        if method.problem.l1 is not None:
            point = shrunk(point, method.problem.l1)
        return point if method.region is None else method.region.project(point)

    def _doubts_about_zeros(self, x: Array) -> list[str]:
        """Which weights are 0 is what l1 is for, and it is settled long after the loss looks so."""
        problem = self._training.problem
        if problem.l1 is None or not problem.convex:
            return []
        if not problem.without_l1().smooth:
            return [
                "On a loss with kinks the steps only near the l1 solution, so a weight that is 0 "
                "there may be small here."
            ]
        moved = self._unit_step(x, problem.without_l1().gradient(x[None]))[0]
        same_zeros = ((moved == 0) == (x == 0))[problem.weights].all()
        if same_zeros and np.abs(moved - x).max() <= SOLVED * problem.l1.max():
            return []
        return [
            "The run ended short of the l1 solution, so other weights may be 0 there. fista with "
            "no step size gets there soonest; if that was this run, give it more steps."
        ]
