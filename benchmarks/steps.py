"""Training steps that the serial search and Optuna's samplers need for the same knowledge.

`python benchmarks/steps.py [FIRST LAST] [--cache FILE]`. A problem takes from half a minute to
several, nearly all of it for the peers, whose figures `--cache` keeps.

The goal is a stable and a diverged run within 25% of each other, with no divergence below, and a
run within 1% of a dense sweep's best progress. Each side is charged until its trials first hold
that. Peers could not know when to stop; halfstep does, so its whole study is shown as well.
Peers search 1e-5 to 10, stop runs that blow up as halfstep does, and read their runs from the
sweep, whose step sizes are 4% apart. Their figure is the median of five seeds.
"""

import argparse
import json
import math
import statistics
import warnings
from pathlib import Path

import optuna
from workloads import Workload

from halfstep.studies import Spec, tune
from halfstep.studies.analysis.baseline import Baseline
from halfstep.studies.analysis.evidence import Evidence
from halfstep.studies.analysis.verdict import Run, judge
from halfstep.studies.driver.context import Context
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.search.tasks import Task

LOW, HIGH, PER_OCTAVE = 1e-5, 10.0, 16
SEEDS, MOST_RUNS = 5, 200
SAMPLERS = {
    "random": optuna.samplers.RandomSampler,
    "TPE": optuna.samplers.TPESampler,
    "GP": optuna.samplers.GPSampler,
}

TABLE = {"rows": 500, "columns": 12}
NETWORK = {"batch_size": 32, "settings": {"hidden": [16]}, **TABLE}
PROBLEMS = [
    Workload("rosenbrock"),
    Workload("rosenbrock", "momentum"),
    Workload("quadratic", "nesterov", settings={"eigenvalues": [0.1, 1, 7, 50]}),
    Workload("least_squares", **TABLE),
    Workload("least_squares", batch_size=16, **TABLE),
    Workload("least_squares", "rmsprop", batch_size=32, **TABLE),
    Workload("logistic", "momentum", batch_size=32, **TABLE),
    Workload("absolute", **TABLE),
    Workload("mlp", **NETWORK),
    Workload("mlp", "adam", **NETWORK),
    # The search was not tuned on these.
    Workload("toy_net"),
    Workload("least_squares", "momentum", batch_size=64, seed=1, **TABLE),
    Workload("absolute", "adam", batch_size=32, seed=2, **TABLE),
    Workload("hinge", "momentum", batch_size=16, seed=3, **TABLE),
    Workload("softmax", "rmsprop", batch_size=32, seed=4, **TABLE),
    Workload("mlp", "momentum", seed=5, **NETWORK),
]


class Sweep:
    """A problem's runs at every step size."""

    def __init__(self, work):
        self.work, self.data = work, work.data() if work.rows else None
        context = Context(dataset=lambda name: self.data)
        self.runner = LaneRunner(Spec.parse(work.spec("data")), context)
        ends = [round(math.log2(end) * PER_OCTAVE) for end in (LOW, HIGH)]
        self.runs = self.run([2 ** (k / PER_OCTAVE) for k in range(ends[0], ends[1] + 1)])
        truth = Evidence(runs := list(self.runs.values()), judge(runs))
        self.best, self.edge = truth.best.progress, truth.gamma_div
        self.ceiling = truth.ceiling(truth.best.step_size * 1.01)

    def run(self, step_sizes):
        tasks = [Task(k, size, 0, self.work.steps) for k, size in enumerate(step_sizes)]
        ended = self.runner.run(tasks)
        return {t.step_size: Run(t.step_size, run, Baseline(run.start)) for t, run in ended}

    def nearest(self, step_size):
        return self.runs[2 ** (round(math.log2(step_size) * PER_OCTAVE) / PER_OCTAVE)]

    def reached(self, runs):
        seen = Evidence(runs, judge(runs))
        tight = seen.gamma_div and seen.gamma_div <= 1.25 * (seen.largest_stable or 0)
        return bool(tight) and seen.best.progress >= 0.99 * self.best


def ours(sweep):
    """The steps until the goal, or infinity if it was missed, and those of the whole study."""
    search = {"name": "edge", "width": 1, "tolerance": 0.25}
    result = tune(sweep.work.spec(sweep.data), search=search)
    runs = sweep.run({trial.step_size for trial in result.history})
    spent, seen = 0, []
    for trial in result.history:
        spent += trial.steps
        if sweep.reached(seen := [*seen, runs[trial.step_size]]):
            return spent, result.total_steps
    return math.inf, result.total_steps


def peer(sweep, sampler, pruned, seed, limit):
    """The steps until the goal, or infinity past `limit`."""
    steps = sweep.work.steps
    hyperband = optuna.pruners.HyperbandPruner(steps // 27, steps)
    pruner = hyperband if pruned else optuna.pruners.NopPruner()
    study = optuna.create_study(study_name=str(seed), sampler=sampler(seed=seed), pruner=pruner)
    spent, runs = 0, []
    while spent <= limit:
        trial = study.ask()
        run = sweep.nearest(trial.suggest_float("step_size", LOW, HIGH, log=True))
        step, ended = follow(study, trial, run, sweep.ceiling)
        spent += step
        if ended and sweep.reached(runs := [*runs, run]):
            return spent
    return math.inf


def follow(study, trial, run, ceiling):
    """Report a run's curve to Optuna. Gives the steps spent, and whether the run shows its fate."""
    for step, loss in run.losses.curve:
        if loss > ceiling:
            study.tell(trial, math.inf)
            return step, True
        trial.report(loss, step)
        if step < run.losses.steps and trial.should_prune():
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            return step, False
    study.tell(trial, run.losses.tail if run.finished else math.inf)
    return run.losses.steps, True


def best_peer(sweep):
    """The lowest median, and whose it is. A peer is left once it cannot beat that."""
    least, winner = MOST_RUNS * sweep.work.steps, "none: a lower bound"
    for name, sampler in SAMPLERS.items():
        for pruned in (True, False):
            needed = []
            while len(needed) < SEEDS and needed.count(math.inf) <= SEEDS // 2:
                needed.append(peer(sweep, sampler, pruned, len(needed), least))
            if len(needed) == SEEDS and statistics.median(needed) < least:
                least, winner = statistics.median(needed), name + " with Hyperband" * pruned
    return least, winner


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", type=int, default=[None])
    parser.add_argument("--cache", type=Path)
    args = parser.parse_args()
    peers = json.loads(args.cache.read_text()) if args.cache and args.cache.exists() else {}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    print("| problem | best peer | its steps | halfstep's | share | whole study | share |")
    print("|---|---|---|---|---|---|---|")
    shares = []
    for work in PROBLEMS[slice(*args.part)]:
        sweep = Sweep(work)
        least, winner = peers[work.label] = peers.get(work.label) or best_peer(sweep)
        if args.cache:
            args.cache.write_text(json.dumps(peers))
        mine = ours(sweep)
        shares.append([steps / least for steps in mine])
        cells = (f"{steps:,} | {steps / least:.2f} |" for steps in mine)
        print(f"| {work.label} | {winner} | {least:,} |", *cells, flush=True)
    means = (f"| {statistics.geometric_mean(column):.2f} |" for column in zip(*shares, strict=True))
    print("| **geometric mean** | | |", *means)


if __name__ == "__main__":
    main()
