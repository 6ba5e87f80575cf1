"""The searches that halfstep is compared with.

Each minimises the log of the last validation losses, stops a run at its first NaN, and answers with
its best finished run. The adaptive ones try the usual rate first. `choose.py` picks their spans,
and the settings of the grids and the range test.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import optuna

from .range_test import Ramp, RangeTest, recorded
from .replay import Answer, Replay
from .sweep import ending

BUDGETS = (3, 5, 8, 12)

Answers = dict[str, Answer]
Span = tuple[float, float]
"""The lowest and highest rate to search, as multiples of the usual one."""


class Grid(NamedTuple):
    size: int
    spacing: float
    """The factor between neighbours."""
    centre: float = 1
    """As a multiple of the rate that it is laid around."""

    def search(self, replay: Replay, around: float) -> Answer:
        runs = Runs(Replay(replay.sweep, replay.first_seed))
        for place in np.arange(self.size) - (self.size - 1) / 2:
            runs.run(around * self.centre * self.spacing**place)
        return runs.answer()


GRIDS = (Grid(3, 10, 3), Grid(5, 5, 4), Grid(7, 3, 3), Grid(11, 2, 3))
RANGE_TEST = RangeTest(length=1, smoothing=0.2, rule="lowest", factor=0.3)
GRIDS_AFTER_RANGE_TEST = (Grid(1, 1), Grid(3, 10), Grid(5, 4))


class Runs:
    """A peer's runs so far, and the answer that they support."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._finished: dict[float, float] = {}

    def run(self, rate: float, stop: Callable[[int, float], bool] = lambda *_: False) -> float:
        """The run's objective. `stop` hears the number and objective of each validation."""
        val_losses = []
        for report in self.replay.train(rate):
            if not all(map(math.isfinite, report.values())):
                return self._objective(math.inf)
            if "val_loss" in report:
                val_losses.append(report["val_loss"])
                objective = self._objective(val_losses[-1])
                if len(val_losses) < self.validations and stop(len(val_losses), objective):
                    return objective
        self._finished[rate] = float(ending(np.array(val_losses)))
        return self._objective(self._finished[rate])

    @property
    def validations(self) -> int:
        return self.replay.sweep.val.shape[2]

    def bounds(self, span: Span) -> tuple[float, float]:
        return span[0] * self.replay.sweep.usual, span[1] * self.replay.sweep.usual

    def answer(self) -> Answer:
        best = min(self._finished, key=self._finished.__getitem__, default=None)
        return Answer(best, self.replay.cost)

    def _objective(self, val_loss: float) -> float:
        # Capped, since one huge loss would flatten all the others in a sampler's model.
        return math.log(min(val_loss, 2 * self.replay.sweep.start_val))


def usual(replay: Replay) -> Answers:
    return {"the usual rate": Grid(1, 1).search(replay, replay.sweep.usual)}


def grids(replay: Replay) -> Answers:
    return {f"grid, {grid.size} rates": grid.search(replay, replay.sweep.usual) for grid in GRIDS}


def range_test(replay: Replay, *, folder: Path) -> Answers:
    ramp = recorded(folder, replay.sweep, replay.first_seed, RANGE_TEST.length)
    return {
        f"range test, then {grid.size}": after_ramp(replay, ramp, RANGE_TEST.pick(ramp), grid)
        for grid in GRIDS_AFTER_RANGE_TEST
    }


def after_ramp(replay: Replay, ramp: Ramp, pick: float, grid: Grid) -> Answer:
    """Like every other search, it pays for a full run of its answer: a grid of one, at least."""
    answer = grid.search(replay, pick)
    return answer._replace(cost=answer.cost + len(ramp.losses) / ramp.full_steps)


def tpe(replay: Replay, *, span: Span, prune: bool) -> Answers:
    sampler = optuna.samplers.TPESampler(n_startup_trials=3, seed=replay.first_seed)
    runs = Runs(replay)
    return _at_budgets(
        "TPE with pruning" if prune else "TPE", runs, _optuna(runs, sampler, span, prune)
    )


def gp(replay: Replay, *, span: Span, prune: bool) -> Answers:
    sampler = optuna.samplers.GPSampler(n_startup_trials=3, seed=replay.first_seed)
    runs = Runs(replay)
    return _at_budgets(
        "GP with pruning" if prune else "GP", runs, _optuna(runs, sampler, span, prune)
    )


def cfo(replay: Replay, *, span: Span) -> Answers:
    runs = Runs(replay)
    return _at_budgets("CFO", runs, _flaml(runs, span))


ADAPTIVE: dict[str, Callable[..., Answers]] = {
    "tpe": partial(tpe, prune=False, span=(0.1, 30)),
    "tpe-pruned": partial(tpe, prune=True, span=(0.1, 100)),
    "gp": partial(gp, prune=False, span=(0.1, 100)),
    "gp-pruned": partial(gp, prune=True, span=(0.3, 100)),
    "cfo": partial(cfo, span=(0.01, 100)),
}


def _at_budgets(name: str, runs: Runs, trials: Iterator[None]) -> Answers:
    """One search's answers, each when it comes within half a run of that budget."""
    answers = {}
    for budget in BUDGETS:
        # Runs that blow up at once are almost free, so their number needs a limit too.
        for _ in range(4 * budget):
            if runs.replay.cost >= budget - 0.5:
                break
            next(trials, None)
        answers[f"{name}, {budget} runs"] = runs.answer()
    return answers


def _optuna(
    runs: Runs, sampler: optuna.samplers.BaseSampler, span: Span, prune: bool
) -> Iterator[None]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruner = optuna.pruners.MedianPruner(
        n_startup_trials=2,
        n_warmup_steps=runs.validations // 4,
        interval_steps=max(1, runs.validations // 8),
    )
    study = optuna.create_study(sampler=sampler, pruner=pruner)
    study.enqueue_trial({"rate": runs.replay.sweep.usual})
    while True:
        trial = study.ask()

        def stop(step: int, objective: float, trial: optuna.Trial = trial) -> bool:
            trial.report(objective, step)
            return trial.should_prune()

        rate = trial.suggest_float("rate", *runs.bounds(span), log=True)
        objective = runs.run(rate, stop) if prune else runs.run(rate)
        # Complete even if it was stopped: the GP ignores pruned trials, and proposes them again.
        study.tell(trial, objective)
        yield


def _flaml(runs: Runs, span: Span) -> Iterator[None]:
    # It warns that its AutoML, which is not used here, is not installed.
    with warnings.catch_warnings(action="ignore"):
        from flaml import CFO, tune

    search = CFO(
        metric="objective",
        mode="min",
        space={"rate": tune.loguniform(*runs.bounds(span))},
        points_to_evaluate=[{"rate": runs.replay.sweep.usual}],
        seed=runs.replay.first_seed,
    )
    for name in map(str, count()):
        if config := search.suggest(name):
            result = {"objective": runs.run(config["rate"]), "time_total_s": 1, "config": config}
            search.on_trial_complete(name, {**result, "config/rate": config["rate"]})
        yield
