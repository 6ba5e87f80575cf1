"""Single fits of a built-in problem, by optimizers that need no step size."""

import math
import statistics
from dataclasses import replace

import numpy as np

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.results import RunResult
from halfstep.optimizers.run import run
from halfstep.studies.results import LossSummary, ScoreSummary, StudyResult
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.spec import Spec

STEPS_TO_CONVERGE = 1000
ENOUGH_ROWS, MOST_SPLITS = 2000, 10
"""Fewer held-out rows rank penalties by chance, so further splits are drawn."""
FAR = 0.1
"""A fit that lacks this share of all the progress there is to make is far from converged."""


def fit(runner: LaneRunner, name: str = "") -> StudyResult:
    """A run, as the result of a study that had no step size to find."""
    spec, held_out = runner.spec, runner.workload.held_out
    splits = min(math.ceil(ENOUGH_ROWS / held_out.rows), MOST_SPLITS) if held_out else 1
    seeds = [(spec.seed + k) % 2**31 for k in range(1, splits)]
    site = replace(runner.site, notes=[])
    others = [runner.variant(spec.model_copy(update={"seed": seed}), site) for seed in seeds]
    runs, scores = zip(*map(_scored, [runner, *others]), strict=True)
    ran, score = runs[0], statistics.fmean(scores)
    sound = math.isfinite(score)
    summary = ScoreSummary(
        name="held-out loss" if held_out else "loss", maximize=False, at_recommended=score
    )
    reason = f"{spec.optimizer.name} {'finds its own step sizes' if sound else 'diverged'}."
    if sound and others:
        reason += f" The held-out loss is the mean over {splits} random splits of the rows."
    return StudyResult(
        outcome="no_edge" if sound else "all_diverged",
        recommended=None,
        reason=reason,
        gamma_div=None,
        largest_stable=None,
        gamma_half=None,
        loss=LossSummary(start=ran.trace.loss[0], at_recommended=ran.loss if sound else None),
        score=summary if sound else None,
        trials=splits,
        total_steps=sum(each.steps for each in runs),
        runs=splits,
        optuna_study=name,
        approximate=False,
        complete=True,
        holds_for=spec.holds_for(),
        notes=[*runner.site.notes, *ran.notes],
        details=runner.workload.details | ({"held_out_loss": score} if held_out and sound else {}),
    )


def solver(runner: LaneRunner) -> LaneRunner | None:
    """The same problem under an optimizer that finds its minimum, if there is only one."""
    problem, spec = runner.training.problem, runner.spec
    if not problem.convex:
        return None
    fields = {
        "kind": "run",
        "optimizer": "fista" if problem.l1 is not None or spec.constraint else "bfgs",
        "steps": max(spec.steps, STEPS_TO_CONVERGE),
        **{key: getattr(spec, key) for key in ("problem", "constraint", "validation", "seed")},
    }
    try:
        return runner.variant(Spec.parse(fields), replace(runner.site, notes=[]))
    except InputError:
        return None


def far_from(solver: LaneRunner, loss: float | None) -> bool:
    """Whether a fit's training `loss` is well short of the least."""
    least, _ = _scored(solver)
    return loss is not None and loss - least.loss > FAR * (least.trace.loss[0] - least.loss)


def _scored(runner: LaneRunner) -> tuple[RunResult, float]:
    spec, training, held_out = runner.spec, runner.training, runner.workload.held_out
    ran = run(training, training.step_size(), spec.steps, spec.seed)
    with np.errstate(all="ignore"):
        score = float(held_out.loss(np.array([ran.x]))[0]) if held_out else ran.loss
    return ran, math.inf if ran.stop_reason == "diverged" else score
