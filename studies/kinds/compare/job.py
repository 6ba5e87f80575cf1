"""Races several optimizers on one problem, each at its best step size."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from halfstep.optimizers.landscape import landscape
from halfstep.optimizers.unbounded import falls_without_end
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.reasons import NO_MINIMUM
from halfstep.studies.kinds.compare.course import Purse, repeats
from halfstep.studies.kinds.compare.entrants import TUNED_CAP, entrants
from halfstep.studies.kinds.compare.ranking import Line
from halfstep.studies.kinds.compare.result import CompareResult, Contender
from halfstep.studies.kinds.compare.tuning import Racer
from halfstep.studies.results import Progress
from halfstep.studies.runners.builtin.runner import LaneRunner

ROUNDS = 3
LAST_RUNS = 0.2
"""The share of a budget of time that is kept for tracing each optimizer's best run."""
NO_PROGRESS = "No optimizer lowered the loss. The start may be a minimum already."


def compare(runner: LaneRunner, context: Context) -> CompareResult:
    """Tune each optimizer that has no step size given, and rank them by their steps to a target."""
    field, left_out = entrants(runner)
    purse = Purse(context, runner.spec.search, runner.spec.steps)
    racers = [Racer(entrant, runner, purse) for entrant in field]
    _begin(racers, purse)
    line, why_none = _race(runner, racers, purse)
    chosen = {racer: racer.finish(line) if line else None for racer in racers}
    chosen = {racer: size for racer, size in chosen.items() if not _needs_no_cap(racer, size)}
    ranking = _ranked(chosen, line) if line else [_unranked(racer) for racer in racers]
    winners = [entry.label for entry in ranking if entry.rank == 1]
    return CompareResult(
        best=winners[0] if winners else None,
        winners=winners,
        reason=why_none,
        target_loss=line.target if line else None,
        ranking=ranking,
        left_out=left_out,
        trials=sum(racer.study.trials for racer in racers if racer.study),
        total_steps=purse.total_steps,
        complete=all(racer.complete for racer in racers),
        holds_for=_holds_for(runner),
        notes=context.notes,
        details=runner.workload.details,
        landscape=landscape(runner.training, [e.run for e in ranking if e.run and e.rank]),
    )


def _begin(racers: list[Racer], purse: Purse) -> None:
    """Those with no study go first, and each study gets a like share, so that none is starved."""
    context = purse.context

    def report(progress: Progress) -> None:
        context.on_progress(progress.model_copy(update={"fraction": progress.fraction / 2}))

    for index, racer in enumerate(sorted(racers, key=lambda racer: racer.entrant.tuned)):
        label = racer.entrant.label
        purse.stage = Progress(message=f"{label}: running", fraction=index / len(racers) / 2)
        part = replace(context, on_progress=report).part(label, index, len(racers))
        racer.begin(part, share=0.5 / (len(racers) - index))


def _race(runner: LaneRunner, racers: list[Racer], purse: Purse) -> tuple[Line | None, str]:
    """Tune all towards a common line. Returns it, or else why there is none."""
    runs = [run for racer in racers for run in racer.runs.values()]
    lowest = min((run.best for run in runs), key=lambda best: best.loss, default=None)
    if any(racer.study and racer.study.reason == NO_MINIMUM for racer in racers) or any(
        falls_without_end(runner.training, np.array(run.best.x)) for run in runs
    ):
        return None, NO_MINIMUM
    if lowest is None:
        return None, ""
    start, others = runs[0].trace.loss[0], repeats(runner, np.array(lowest.x))
    purse.held_runs = min(sum(racer.entrant.tuned for racer in racers), purse.runs)
    purse.held_seconds = LAST_RUNS * (purse.search.budget or 0.0)
    for racer in _in_turn(racers, purse, 0):
        racer.confirm(others)
    for index, racer in enumerate(_in_turn(racers, purse, 1)):
        racer.scan(share=0.5 / (len(racers) - index))
    for turn in range(ROUNDS):
        line = _line(start, racers, once=turn == 0)
        for racer in _in_turn(racers, purse, 2 + turn):
            racer.improve(line, others)
    purse.held_runs = purse.held_seconds = 0.0
    line = _line(start, racers, once=False)
    sound = any(run.stop_reason != "diverged" for run in runs)
    return (line, "") if line.progress else (None, NO_PROGRESS * sound)


def _needs_no_cap(racer: Racer, step_size: float | None) -> bool:
    """Whether it would only repeat the entry for Polyak's rule without one."""
    return racer.entrant.label.endswith(f"{TUNED_CAP})") and step_size == math.inf


def _line(start: float, racers: list[Racer], *, once: bool) -> Line:
    """The line that repeated runs set. With `once`, those that ran a single time count too."""
    field = [racer.curves(size) for racer in racers for size in {*racer.runs, *racer.repeated}]
    if once:
        field += [curves for racer in racers for curves in racer.tried.values()]
    return Line.of(start, field)


def _in_turn(racers: list[Racer], purse: Purse, turn: int) -> Iterator[Racer]:
    trials = sum(racer.study.trials for racer in racers if racer.study)
    for index, racer in enumerate(racers):
        done = (turn + index / len(racers)) / (ROUNDS + 2)
        message = f"{racer.entrant.label}: looking for the fewest steps"
        purse.stage = Progress(message=message, fraction=(1 + done) / 2, trials=trials)
        yield racer


def _ranked(chosen: dict[Racer, float | None], line: Line) -> list[Contender]:
    sizes = {racer: size for racer, size in chosen.items() if size}
    curves = {
        racer: racer.curves(size)
        for racer, size in sizes.items()
        if racer.runs[size].stop_reason != "diverged"
    }
    order = sorted(curves, key=lambda racer: line.standing(curves[racer]))
    ranked = [
        _contender(racer, sizes[racer], rank=rank, **_arrival(racer, sizes[racer], line))
        for racer, rank in zip(order, line.ranks([curves[racer] for racer in order]), strict=True)
    ]
    by_time = sorted(ranked, key=lambda entry: entry.seconds_to_target or math.inf)
    places = {entry.label: place for place, entry in enumerate(by_time, 1)}
    timed = [entry.model_copy(update={"rank_by_time": places[entry.label]}) for entry in ranked]
    return timed + [_unranked(racer) for racer in chosen if racer not in curves]


def _arrival(racer: Racer, step_size: float, line: Line) -> dict[str, Any]:
    run, steps = racer.runs[step_size], racer.curves(step_size).steps_to(line.target)
    asked, *others = [int(count) if count < math.inf else None for count in steps]
    seconds = None if asked is None else np.interp(asked, run.trace.step, run.trace.seconds)
    return {
        "loss": run.loss,
        "steps_to_target": asked,
        "seconds_to_target": seconds,
        "steps_in_repeats": others,
    }


def _unranked(racer: Racer) -> Contender:
    return _contender(racer, next(iter(racer.runs), None))


def _contender(racer: Racer, step_size: float | None, **results: Any) -> Contender:
    optimizer = racer.entrant.optimizer
    return Contender(
        label=racer.entrant.label,
        optimizer=optimizer.model_dump(mode="json"),
        step_size=step_size if optimizer.tunable and step_size != math.inf else None,
        complete=racer.complete,
        study=racer.study,
        run=racer.runs[step_size] if step_size else None,
        **results,
    )


def _holds_for(runner: LaneRunner) -> str:
    size = runner.training.batch_size
    batch = f"batches of {size:,}" if size else "the full batch"
    return f"This holds for {runner.spec.steps:,} steps on {batch}, from near this start point."
