"""The searches that halfstep is compared with.

Each minimises the log of the last validation losses, stops a run at its first NaN, and answers with
its best finished run. The adaptive ones try the usual rate first.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
import optuna

from .replay import Answer, Replay
from .sweep import ending

BUDGETS = (5, 8, 12)
SPAN = 100
"""Adaptive peers search this factor to each side of the usual rate. 30 and 300 served them less."""

Answers = dict[str, Answer]


class Runs:
    """A peer's runs so far, and the answer that they support."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.low, self.high = replay.sweep.usual / SPAN, replay.sweep.usual * SPAN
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

    def answer(self) -> Answer:
        best = min(self._finished, key=self._finished.__getitem__, default=None)
        return Answer(best, self.replay.cost)

    def _objective(self, val_loss: float) -> float:
        # Capped, since one huge loss would flatten all the others in a sampler's model.
        return math.log(min(val_loss, 2 * self.replay.sweep.start_val))


def grid(replay: Replay) -> Answers:
    runs = Runs(replay)
    for half_decades in range(-3, 4):
        runs.run(replay.sweep.usual * 10 ** (half_decades / 2))
    return {"grid of 7": runs.answer()}


def tpe(replay: Replay, *, prune: bool) -> Answers:
    sampler = optuna.samplers.TPESampler(n_startup_trials=3, seed=replay.first_seed)
    runs = Runs(replay)
    return _at_budgets("TPE, pruned" if prune else "TPE", runs, _optuna(runs, sampler, prune))


def gp(replay: Replay, *, prune: bool) -> Answers:
    sampler = optuna.samplers.GPSampler(n_startup_trials=3, seed=replay.first_seed)
    runs = Runs(replay)
    return _at_budgets("GP, pruned" if prune else "GP", runs, _optuna(runs, sampler, prune))


def cfo(replay: Replay) -> Answers:
    runs = Runs(replay)
    return _at_budgets("CFO", runs, _flaml(runs))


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


def _optuna(runs: Runs, sampler: optuna.samplers.BaseSampler, prune: bool) -> Iterator[None]:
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

        rate = trial.suggest_float("rate", runs.low, runs.high, log=True)
        objective = runs.run(rate, stop) if prune else runs.run(rate)
        # Complete even if it was stopped: the GP ignores pruned trials, and proposes them again.
        study.tell(trial, objective)
        yield


def _flaml(runs: Runs) -> Iterator[None]:
    # It warns that its AutoML, which is not used here, is not installed.
    with warnings.catch_warnings(action="ignore"):
        from flaml import CFO, tune

    search = CFO(
        metric="objective",
        mode="min",
        space={"rate": tune.loguniform(runs.low, runs.high)},
        points_to_evaluate=[{"rate": runs.replay.sweep.usual}],
        seed=runs.replay.first_seed,
    )
    for name in map(str, count()):
        if config := search.suggest(name):
            result = {"objective": runs.run(config["rate"]), "time_total_s": 1, "config": config}
            search.on_trial_complete(name, {**result, "config/rate": config["rate"]})
        yield
