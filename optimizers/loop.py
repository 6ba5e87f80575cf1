"""The one run loop. Every method is a direction and a step rule, and perhaps a set to stay in."""

from dataclasses import dataclass

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.batches import Batches
from halfstep.optimizers.lanes import Direction, Lanes, Path, StepRule
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.regions import Region
from halfstep.optimizers.step_rules import Schedule


@dataclass(frozen=True)
class Method:
    """A recipe of parts, applied to a problem."""

    problem: Problem
    direction: Direction
    rule: StepRule
    region: Region | None = None
    average: bool = False

    def advance(self, lanes: Lanes, until: int, batches: Batches) -> Array:
        """Take every lane on to the later step `until`, and return the last step's lengths.

        An ℓ1 penalty is left out of the gradient, and shrinks the step's end instead.
        A lane that overflows does no harm to the others; the caller sees it in its loss.
        """
        problem, direction, rule, memory = self.problem, self.direction, self.rule, lanes.memory
        project, followed, l1 = (
            direction.landing(lanes, self.region),
            problem.without_l1(),
            problem.l1,
        )
        with np.errstate(all="ignore"):
            for step in range(lanes.step, until):
                lanes.step = step + 1
                rows = batches.at(step)
                direction.set_out(lanes, problem)
                gradient = memory.pop("gradient", None)
                if gradient is None:
                    gradient = followed.gradient(lanes.x, rows)
                    lanes.gradients += 1
                heading = direction(lanes, gradient, problem)
                shrinkage = None if l1 is None else l1 * direction.gain(lanes)
                path = Path(problem, rows, lanes.x, gradient, heading, project, shrinkage)
                length = rule(lanes, path)
                lanes.x = path.at(length)
                if self.average:
                    average = lanes.accumulator("average")
                    average += (lanes.x - average) / lanes.step
        return length


@dataclass(frozen=True)
class PlainDescent(Method):
    """The same loop, where a step is only x −= γg: a sparse batch then moves only its columns."""

    rule: Schedule

    def advance(self, lanes: Lanes, until: int, batches: Batches) -> Array:
        lanes.gradients += until - lanes.step
        with np.errstate(all="ignore"):
            for step in range(lanes.step, until):
                lanes.step = step + 1
                self.problem.descend(lanes.x, length := self.rule(lanes), batches.at(step))
        return length
