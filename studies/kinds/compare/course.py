"""The conditions that all of a comparison's optimizers share: its repeats, and its budget."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.studies.driver.context import Context
from halfstep.studies.results import Progress
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.builtin.single_run import PROGRESS_SECONDS
from halfstep.studies.search.settings import Search
from halfstep.studies.settings.problems import Mlp

FACTORS = (0.985, 1.015, 0.99, 1.01)
"""What each repeat multiplies the step size by."""
MOVE = 0.015
"""How far a repeat's start is moved, as a share of each variable's way to the minimum."""


class Repeat(NamedTuple):
    """A run with slightly other conditions, in which a lucky hit does not come again."""

    factor: float
    start: Array
    seed: int


def depends_on_seed(runner: LaneRunner) -> bool:
    return runner.training.batch_size is not None or isinstance(runner.spec.problem, Mlp)


def repeats(runner: LaneRunner, goal: Array) -> list[Repeat]:
    """A function's start is moved. A table's runs take further seeds, where those matter."""
    spec, training = runner.spec, runner.training
    start, seeds = training.start, range(spec.seed + 1, spec.seed + 1 + len(FACTORS))
    if isinstance(spec.problem, Mlp):
        specs = (spec.model_copy(update={"seed": seed}) for seed in seeds)
        starts = [runner.variant(each, runner.site).training.start for each in specs]
    elif training.problem.rows:
        starts = [start] * (len(FACTORS) if training.batch_size else 2)
    else:
        moves = np.random.default_rng(0).uniform(MOVE / 2, MOVE, (2, start.size))
        moves[1, ::2] *= -1
        moved = start + np.vstack([moves, -moves]) * (goal - start)
        region = training.method.region
        starts = list(region.project(moved) if region else moved)
    return [
        Repeat(factor, each, seed if training.batch_size else spec.seed)
        for factor, each, seed in zip(FACTORS, starts, seeds, strict=False)
    ]


class OutOfBudgetError(Exception):
    """Ends the part of a comparison that the budget has no room for."""


@dataclass
class Purse:
    """Spends the job's budget, and reports what was spent."""

    context: Context
    search: Search
    steps: int
    stage: Progress = Progress()  # noqa: RUF009
    held_runs: float = 0.0
    held_seconds: float = 0.0
    """What must be left for later."""
    total_steps: int = 0
    _due: float = 0.0

    @property
    def runs(self) -> float:
        return self.context.budget.runs_left(self.search) - self.held_runs

    @property
    def seconds(self) -> float:
        return self.context.budget.seconds_left(self.search) - self.held_seconds

    def share(self, part: float) -> Search:
        """The search of a study that may spend this part of what is left."""
        search, budget = self.search, self.context.budget
        elapsed = time.time() - budget.began
        limits = {
            "max_runs": search.max_runs and budget.runs + max(part * self.runs, 1.0),
            "budget": search.budget and elapsed + part * self.seconds,
        }
        return search.model_copy(update=limits)

    def require(self, runs: int) -> None:
        if runs > self.runs + 1e-9 or self.seconds < 0:
            raise OutOfBudgetError

    def pay(self, steps: int) -> None:
        self.context.budget.runs += steps / self.steps
        self.total_steps += steps

    def poll(self, _step: int = 0) -> None:
        """Called between steps. A job is cancelled through its report of progress."""
        self.require(0)
        if (now := time.monotonic()) >= self._due:
            self._due = now + PROGRESS_SECONDS
            spent = {"total_steps": self.total_steps, "runs": self.context.budget.runs}
            self.context.on_progress(self.stage.model_copy(update=spent))
