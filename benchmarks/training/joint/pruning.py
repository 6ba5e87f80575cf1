"""What `DivergencePruner` stops in an ordinary Optuna study that varies every setting at random.

A run is lost if, at a rate above that of the best run, its training loss makes under half the
progress of the best. It is good if its validation loss is among the best third. Each task's runs
are recorded once, and replayed in several orders, reporting either loss.
"""

import argparse
import math
import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import optuna
from optuna.trial import TrialState

from halfstep.studies import DivergencePruner

from ..record import set_up_worker
from .peers import suggest
from .spaces import SPACES
from .training import Report, Training, final

TRIALS, ORDERS = 30, 5
BELOW, ABOVE = 30, 300
"""The factors from the usual rate to the ends of its range."""
SERIES = ("val_loss", "loss")
PRUNERS = {
    "halfstep": lambda length: DivergencePruner(),
    "median": lambda length: optuna.pruners.MedianPruner(n_warmup_steps=length // 4),
}
KINDS = ("NaN", "lost", "good", "other")
HELD_OUT = ("forecaster", "signals", "deep_mlp", "seq2seq")
"""The tasks on which the pruner was not tuned."""


class Run(NamedTuple):
    params: dict[str, Any]
    distributions: dict[str, optuna.distributions.BaseDistribution]
    reports: list[Report]

    def series(self, name: str) -> list[float]:
        """One that ended on a NaN would have gone on reporting them."""
        values = [report[name] for report in self.reports if name in report]
        return values + [math.nan] * 10 * (final(self.reports) == math.inf)

    @property
    def end(self) -> float:
        losses = self.series("loss")
        return fmean(losses[-len(losses) // 10 :])


def record(training: Training) -> list[Run]:
    study, runs = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)), []
    for _ in range(TRIALS):
        trial = study.ask()
        rate = trial.suggest_float("lr", training.usual / BELOW, training.usual * ABOVE, log=True)
        setting = {name: suggest(trial, name, each) for name, each in training.space.ranges.items()}
        runs.append(Run(trial.params, trial.distributions, list(training.train(rate, **setting))))
    return runs


def kinds(runs: list[Run]) -> list[str]:
    ranked = sorted(runs, key=lambda run: final(run.reports))
    best = ranked[0]
    halfway = (best.series("loss")[0] + best.end) / 2

    def kind(run: Run) -> str:
        if math.isnan(run.end):
            return "NaN"
        if run.params["lr"] > best.params["lr"] and run.end > halfway:
            return "lost"
        return "good" if run in ranked[: len(runs) // 3] else "other"

    return list(map(kind, runs))


def replay(runs: list[Run], name: str, pruner: str) -> list[float | None]:
    """For each run, the share of its values after which it was stopped, if it was."""
    length = max(len(run.series(name)) for run in runs if not math.isnan(run.end))
    study = optuna.create_study(pruner=PRUNERS[pruner](length))
    shares: list[float | None] = []
    for run in runs:
        study.enqueue_trial(run.params)
        trial, values = study.ask(run.distributions), run.series(name)
        shares.append(None)
        for step, value in enumerate(values, 1):
            trial.report(value, step)
            if trial.should_prune():
                shares[-1] = min(step / length, 1)
                break
        study.tell(trial, *((None, TrialState.PRUNED) if shares[-1] else (values[-1],)))
    return shares


def outcomes(runs: list[Run], pruner: str) -> Iterator[tuple[str, float | None]]:
    """Each run's kind and where it was stopped, in every replay."""
    judged = list(zip(runs, kinds(runs), strict=True))
    for name, order in product(SERIES, range(ORDERS)):
        shuffled, their_kinds = zip(*random.Random(order).sample(judged, len(runs)), strict=True)
        yield from zip(their_kinds, replay(list(shuffled), name, pruner), strict=True)


def cell(shares: list[float | None]) -> str:
    if not shares:
        return "none"
    stopped = [share for share in shares if share]
    saved = sum(1 - share for share in stopped) / len(shares)
    return f"{len(stopped) / len(shares):.0%} of {len(shares)}, saving {saved:.0%} of the steps"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps/joint"))
    parser.add_argument("--tasks", nargs="+", choices=SPACES, default=HELD_OUT)
    args = parser.parse_args()
    set_up_worker()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    tasks = [record(Training(args.folder, task, 0)) for task in args.tasks]
    print(f"| stopped | {' | '.join(KINDS)} |\n|---|{'--:|' * len(KINDS)}")
    for pruner in PRUNERS:
        found = [outcome for runs in tasks for outcome in outcomes(runs, pruner)]
        cells = (cell([share for own, share in found if own == kind]) for kind in KINDS)
        print(f"| {pruner} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
