"""Tunes several optimizers on one problem, and ranks them."""

import math
from collections import Counter

from halfstep.optimizers.catalog import OPTIMIZERS, Optimizer
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.landscape import landscape
from halfstep.optimizers.results import RunResult
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds.compare_result import CompareResult, Contender
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.builtin.single_run import run_once

TARGET = 1e-3
"""The finish line of the race: all but this share of the best progress."""
SAME_LOSS = 1e-9


def entrants(runner: LaneRunner) -> tuple[list[Optimizer], dict[str, str]]:
    """The optimizers to compare and those left out. One that the user listed must apply."""
    listed = runner.spec.optimizers
    optimizers, left_out = [], {}
    for index, optimizer in enumerate(listed or map(OPTIMIZERS.parse, OPTIMIZERS.parts)):
        refusal = runner.refusal(optimizer)
        if refusal is None:
            optimizers.append(optimizer)
        elif listed:
            raise InputError(refusal.faults[0].message, f"optimizers.{index}")
        else:
            left_out[optimizer.name] = refusal.faults[0].message
    return optimizers, left_out


def compare(runner: LaneRunner, context: Context) -> CompareResult:
    """Tune each optimizer that has no step size given, run it, and rank the runs."""
    optimizers, left_out = entrants(runner)
    contenders = [
        _contend(runner, optimizer, label, context.part(label, index, len(optimizers)))
        for index, (optimizer, label) in enumerate(
            zip(optimizers, _labels(optimizers), strict=True)
        )
    ]
    ranked, target = _rank([entry for entry in contenders if entry.loss is not None])
    studies = [entry.study for entry in contenders if entry.study]
    runs = [entry.run for entry in ranked if entry.run]
    return CompareResult(
        best=ranked[0].label if ranked else None,
        target_loss=target,
        ranking=ranked + [entry for entry in contenders if entry.loss is None],
        left_out=left_out,
        trials=sum(study.trials for study in studies),
        total_steps=sum(study.total_steps for study in studies) + sum(run.steps for run in runs),
        notes=context.notes,
        details=runs[0].details if runs else {},
        landscape=landscape(runner.training, runs),
    )


def _labels(optimizers: list[Optimizer]) -> list[str]:
    """Names, numbered where one is listed more than once."""
    names = [optimizer.name for optimizer in optimizers]
    count = Counter(names)
    return [
        name if count[name] == 1 else f"{name}-{names[: index + 1].count(name)}"
        for index, name in enumerate(names)
    ]


def _contend(base: LaneRunner, optimizer: Optimizer, label: str, context: Context) -> Contender:
    spec = base.spec.model_copy(update={"optimizer": optimizer, "optimizers": None})
    runner, step_size, study = base.variant(spec, context), optimizer.step_size, None
    entry = Contender(label=label, optimizer=optimizer.model_dump(mode="json"))
    if optimizer.tunable and step_size is None:
        study = run_study(runner, context, details=False)
        step_size = study.recommended
        if step_size is None:
            return entry.model_copy(update={"study": study})
    run = run_once(runner, step_size, mapped=False)
    loss = None if run.stop_reason == "diverged" else run.loss
    return entry.model_copy(
        update={"study": study, "run": run, "step_size": step_size, "loss": loss}
    )


def _rank(entries: list[Contender]) -> tuple[list[Contender], float | None]:
    runs = [entry.run for entry in entries if entry.run]
    if not runs:
        return [], None
    best = min(run.loss for run in runs)
    progress = max(runs[0].trace.loss[0] - best, 0.0)
    target = best + TARGET * progress
    levels = [max(run.loss, best + SAME_LOSS * progress) for run in runs]
    steps, seconds = zip(*(_arrival(run, target) for run in runs), strict=True)
    by_steps = sorted(range(len(runs)), key=lambda k: (levels[k], steps[k]))
    by_time = sorted(range(len(runs)), key=lambda k: (seconds[k], levels[k]))
    ranked = []
    for rank, k in enumerate(by_steps, 1):
        fields: dict[str, float] = {"rank": rank, "rank_by_time": by_time.index(k) + 1}
        if math.isfinite(steps[k]):
            fields |= {"steps_to_target": steps[k], "seconds_to_target": seconds[k]}
        ranked.append(entries[k].model_copy(update=fields))
    return ranked, target


def _arrival(run: RunResult, target: float) -> tuple[float, float]:
    """The steps and seconds after which a run's loss first reached `target`."""
    trace = run.trace
    rows = zip(trace.loss, trace.step, trace.seconds, strict=True)
    return next(((k, time) for loss, k, time in rows if loss <= target), (math.inf, math.inf))
