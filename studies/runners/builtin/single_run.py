"""One traced run of a built-in problem."""

import time
from collections.abc import Callable

from halfstep.optimizers.landscape import landscape
from halfstep.optimizers.results import RunResult
from halfstep.optimizers.run import run
from halfstep.studies.results import Progress
from halfstep.studies.runners.builtin.fitted import fitted
from halfstep.studies.runners.builtin.runner import LaneRunner

PROGRESS_SECONDS = 0.2


def run_once(runner: LaneRunner, step_size: float | None = None) -> RunResult:
    """Run at `step_size`, or else at the spec's own."""
    training, spec, workload = runner.training, runner.spec, runner.workload
    result = run(training, training.step_size(step_size), spec.steps, spec.seed, _ticker(runner))
    added = {
        "notes": [*workload.notes, *result.notes],
        "details": workload.details,
        "model": fitted(spec, workload, result),
        "landscape": landscape(training, [result]),
    }
    return result.model_copy(update=added)


def _ticker(runner: LaneRunner) -> Callable[[int], None]:
    due = 0.0

    def tick(step: int) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due, fraction = now + PROGRESS_SECONDS, step / runner.spec.steps
            runner.site.on_progress(
                Progress(message="running", fraction=fraction, total_steps=step)
            )

    return tick
