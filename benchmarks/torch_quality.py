"""Trains at halfstep's answer, at torch-lr-finder's and at a dense sweep's best, on fresh seeds.

`python benchmarks/torch_quality.py [tuned|unseen] [FIRST LAST] [--seed N] [--cache FILE]`.
A task takes about 15 s, most of it for the sweep, whose runs `--cache` keeps.
"""

import argparse
import contextlib
import io
import json
import statistics
import warnings
from pathlib import Path

import torch
from matplotlib.figure import Figure
from torch_lr_finder import LRFinder
from torch_tasks import TUNED, UNSEEN

from halfstep.studies import tune_model

SWEEP_SEEDS, FRESH_SEEDS = (101, 102, 103), (201, 202, 203, 204, 205)
"""Each draws its own weights and batches. No answer is chosen on the fresh ones."""
COLUMNS = (
    *("task", "sweep's γ", "halfstep's", "finder's", "halfstep's loss / sweep's", "finder's"),
    *("halfstep's on the sweep's own seeds", "full runs", "seeds diverged"),
)


class Judge:
    """Final losses from a plain training loop."""

    def __init__(self, cache):
        self.cache = cache
        self.known = json.loads(cache.read_text()) if cache and cache.exists() else {}

    def losses(self, task, step_size, seeds=FRESH_SEEDS):
        keys = {seed: f"{task.label} {step_size:.9g} {seed}" for seed in seeds}
        for seed, key in keys.items():
            if key not in self.known:
                self.known[key] = task.train(step_size, seed)
        return [self.known[key] for key in keys.values()]

    def mean(self, task, step_size, seeds=FRESH_SEEDS):
        return statistics.fmean(self.losses(task, step_size, seeds))

    def sweep(self, task):
        """The best of every octave, then of every quarter octave within a factor 2.8 of that."""
        rough = min(range(-11, 3), key=lambda k: self.mean(task, 2.0**k, SWEEP_SEEDS[:1]))
        dense = [2 ** (rough + k / 4) for k in range(-6, 7)]
        return min(dense, key=lambda step_size: self.mean(task, step_size, SWEEP_SEEDS))

    def diverged(self, task, step_size, best):
        """How many seeds keep less than half of the progress that the best step size makes."""
        starts = self.losses(task, 0.0)
        runs = zip(starts, self.losses(task, step_size), self.losses(task, best), strict=True)
        return sum(start - loss < (start - least) / 2 for start, loss, least in runs)

    def save(self):
        if self.cache:
            self.cache.write_text(json.dumps(self.known))


def range_test(task, seed):
    """torch-lr-finder's suggestion, with the settings of its README."""
    model, optimizer, loss, loader = task.parts(seed, 1e-7)
    finder = LRFinder(model, optimizer, loss, device="cpu")
    quiet = io.StringIO()
    with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
        finder.range_test(loader, end_lr=100, num_iter=100)
        return float(finder.plot(ax=Figure().subplots())[1])


def measure(task, seed, judge):
    result = tune_model(*task.parts(seed), steps=task.steps, seed=seed)
    best, ours, theirs = judge.sweep(task), result.recommended, range_test(task, seed)
    least = judge.mean(task, best)
    ratios = [judge.mean(task, size) / least for size in (ours, theirs)]
    at_home = judge.mean(task, ours, SWEEP_SEEDS) / judge.mean(task, best, SWEEP_SEEDS)
    runs = result.total_steps / task.steps
    return best, ours, theirs, *ratios, at_home, runs, judge.diverged(task, ours, best)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="?", choices=["tuned", "unseen"], default="unseen")
    parser.add_argument("part", nargs="*", type=int, default=[None])
    parser.add_argument("--seed", type=int, default=7, help="0 to 5 were used for tuning")
    parser.add_argument("--cache", type=Path)
    args = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    judge, rows = Judge(args.cache), []
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for task in {"tuned": TUNED, "unseen": UNSEEN}[args.tasks][slice(*args.part)]:
        rows.append(measure(task, args.seed, judge))
        judge.save()
        print(f"| {task.label} |", *(f"{value:.3g} |" for value in rows[-1]), flush=True)
    for name, summary in (("median", statistics.median), ("worst", max)):
        cells = (f"{summary(column):.3g} |" for column in list(zip(*rows, strict=True))[3:])
        print(f"| **{name}** | | | |", *cells)


if __name__ == "__main__":
    main()
