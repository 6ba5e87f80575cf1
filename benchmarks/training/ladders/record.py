"""Sweep each size of each ladder, and save it as FOLDER/TASK-OVER-SIZE.npz.

A sweep takes whole octaves from well below the best rate to where training has broken down, and
half octaves around the best. It goes on where it stopped.
"""

import argparse
import math
import multiprocessing
import os
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from ..record import HALF_OCTAVES, SEEDS, Run, save, set_up_worker, train
from ..tasks import TASKS
from .ladder import Ladder, add_option, ladders

BELOW, FINE = 8, 4
"""Half octaves from the best rate: how far down a sweep goes, and how far it takes every one."""


def record(folder: Path, ladder: Ladder, size: int) -> None:
    usual, setting = TASKS[ladder.task].usual, {**ladder.fixed, ladder.over: size}
    untrained = train(Run(folder, ladder.task, 0.0, 0, setting))

    def rate(half: int) -> float:
        return usual * 2 ** (half / 2)

    def runs(half: int) -> list[list[dict[str, float]]]:
        return [train(Run(folder, ladder.task, rate(half), seed, setting)) for seed in SEEDS]

    @cache
    def score(half: int) -> float:
        whole = (run[-1] if len(run) == len(untrained) else {} for run in runs(half))
        return fmean(np.fmin(last.get("val_loss", math.inf), math.inf) for last in whole)

    def broken(half: int) -> bool:
        best = min(halves, key=score)
        return half > best and score(half) > (score(best) + untrained[-1]["val_loss"]) / 2

    halves = [-2, 0]
    while halves[-1] + 2 in HALF_OCTAVES and not all(map(broken, halves[-2:])):
        halves.append(halves[-1] + 2)
    while halves[0] - 2 in HALF_OCTAVES and halves[0] > min(halves, key=score) - BELOW:
        halves.insert(0, halves[0] - 2)
    best = min(halves, key=score)
    halves = sorted({*halves, *range(best - FINE, best + FINE + 1)})
    reports = [untrained, *(run for half in halves for run in runs(half))]
    save(ladder.path(folder, size), ladder.task, list(map(rate, halves)), reports)
    print("recorded", ladder.name, size, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps"))
    add_option(parser)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="sweeps at a time")
    args = parser.parse_args()
    work = [
        (args.folder, ladder, size)
        for ladder in ladders(args.ladders)
        for size in (*ladder.sizes, ladder.to)
    ]
    with multiprocessing.get_context("spawn").Pool(args.jobs, set_up_worker) as pool:
        pool.starmap(record, work, chunksize=1)


if __name__ == "__main__":
    main()
