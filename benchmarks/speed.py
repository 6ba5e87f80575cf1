"""Built-in problems: a whole default study, beside each peer's time to reach our loss.

Everything is in memory, with modules loaded and jax compiled. The peers search from 1e-5 to 10.
The first three stop as soon as they match, as if they had been told our loss, and find no edge.
The last two spend a fixed budget. A ratio above 1 means that halfstep is sooner.
"""

import argparse
import statistics
import time
import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
import optuna
import peers
from measuring import header, median_time, row, timed
from workloads import TUNED, UNSEEN

from halfstep.studies import tune

LOW, HIGH = 1e-5, 10.0
SEEDS, MOST_TRIALS, RANDOM_TRIALS = 4, 32, 3
BUDGET = 20
"""The trials that a user might ask for, who cannot know when the loss is good enough."""
GRIDS = [np.logspace(-5, 1, 6 * per_decade + 1) for per_decade in (1, 2, 4, 8)]
FINE = np.geomspace(LOW, HIGH, 64)
"""These lie 25% apart, as the ends of halfstep's bracket do where the edge is not sharp."""
SOLVED = 1e-6
"""A loss within this share of the start's is a match, however close to 0 ours is."""
COLUMNS = ("Optuna", "grid", "that grid in jax", f"Optuna, {BUDGET} trials", "jax, 64 rates")


class Effort(NamedTuple):
    seconds: float
    runs: int
    matched: bool = True


def with_optuna(train, goal, seed, least=1, most=MOST_TRIALS):
    """TPE with no pruner: random and Sobol draws, and pruned trials, match less often."""
    began = time.perf_counter()
    sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    study = optuna.create_study(sampler=sampler)
    for runs in range(1, most + 1):
        trial = study.ask()
        study.tell(trial, train(trial.suggest_float("step_size", LOW, HIGH, log=True)))
        if runs >= least and study.best_value <= goal:
            break
    return Effort(time.perf_counter() - began, runs, study.best_value <= goal)


def mean_effort(efforts):
    seconds, runs, matched = zip(*efforts, strict=True)
    return Effort(statistics.fmean(seconds), round(statistics.fmean(runs)), all(matched))


def with_grid(train, goal):
    """The coarsest grid that matches, and its effort. The coarser ones are not charged."""
    run = cache(lambda step_size: timed(train, step_size))
    for grid in GRIDS:
        losses, seconds = zip(*map(run, grid), strict=True)
        if min(losses) <= goal:
            break
    return grid, Effort(sum(seconds), len(grid), min(losses) <= goal)


def measure(work, within):
    """Print a workload's row, and return halfstep's seconds and the ratios."""
    data = work.data()
    tune(work.spec(data), steps=2)
    result, ours = median_time(lambda: tune(work.spec(data)))
    goal = result.loss.at_recommended * (1 + within) + SOLVED * result.loss.start
    train, sweep = peers.trainer(work, data), peers.sweeper(work, data)
    first = zlib.crc32(work.label.encode())
    tpe = mean_effort(with_optuna(train, goal, first + seed) for seed in range(SEEDS))
    budgeted = with_optuna(train, goal, first, BUDGET, BUDGET)
    grid, serial = with_grid(train, goal)
    coarse = serial._replace(seconds=median_time(sweep(grid))[1])
    losses, seconds = timed(sweep(FINE))
    passed = (losses <= goal).sum()
    efforts = tpe, serial, coarse, budgeted, Effort(seconds, len(FINE), passed > 0)
    cells = [f"{times(e.seconds / ours)} ({e.runs}){'' if e.matched else ' †'}" for e in efforts]
    best = np.nanmin(losses)
    excess = (result.loss.at_recommended - best) / max(best, SOLVED * result.loss.start)
    row(work.label, f"{ours:.2f} ({result.runs:.0f})", *cells, passed, f"{excess:+.1%}")
    return ours, [effort.seconds / ours for effort in efforts]


def times(ratio):
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:#.2g}×"


def print_mean(label, measured):
    if columns := list(zip(*(ratios for _, ratios in measured), strict=True)):
        means = (times(statistics.geometric_mean(column)) for column in columns)
        row(f"**geometric mean, {label}**", "", *means, "", "")


def main(groups, within):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(f"A match is a loss at most {within:.1%} above ours; † marks a peer that missed it.")
    print("Each ratio is a peer's time over ours. The runs that each side took are in brackets.")
    header("workload", "halfstep, s", *COLUMNS, "of the 64, match", "our loss over their best")
    measured = []
    for name, workloads in groups.items():
        measured += (group := [measure(work, within) for work in workloads])
        print_mean(name, group)
    print_mean("studies over 0.1 s", [each for each in measured if each[0] > 0.1])


if __name__ == "__main__":
    groups = {"tuned": TUNED, "unseen": UNSEEN}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--within", type=float, default=0.01, help="how near our loss is a match")
    args = parser.parse_args()
    main({name: groups[name] for name in args.workloads}, args.within)
