"""Train each task at many learning rates, and save its sweep as FOLDER/TASK.npz.

Each run is kept in FOLDER/runs as it ends, so a recording that was interrupted goes on where it
stopped. After changing a task, delete its runs.
"""

import argparse
import json
import math
import multiprocessing
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from . import groups
from .tasks import TASKS

HALF_OCTAVES = range(-14, 25)
"""From 128 times below the usual rate to 4,096 times above it."""
SEEDS = range(2)


class Run(NamedTuple):
    folder: Path
    task: str
    rate: float
    seed: int
    setting: Mapping[str, int] = {}

    @property
    def path(self) -> Path:
        name = "-".join([self.task, *(f"{key}={value}" for key, value in self.setting.items())])
        return self.folder / "runs" / name / f"{self.rate:.4e}-{self.seed}.json"


def rates(task: str) -> list[float]:
    return [TASKS[task].usual * 2 ** (half / 2) for half in HALF_OCTAVES]


def runs(folder: Path, task: str) -> list[Run]:
    """A run at the rate 0, which gives the losses before training, and then the sweep."""
    sweep = [Run(folder, task, rate, seed) for rate in rates(task) for seed in SEEDS]
    return [Run(folder, task, 0.0, 0), *sweep]


def train(run: Run) -> list[dict[str, float]]:
    """The run's reports, up to the first training loss that is not finite."""
    if not run.path.exists():
        reports = []
        for report in TASKS[run.task].train(run.rate, seed=run.seed, **run.setting):
            if not math.isfinite(report["loss"]):
                break
            reports.append(report)
        run.path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = run.path.with_suffix(".part")
        unfinished.write_text(json.dumps(reports))
        unfinished.replace(run.path)
    return json.loads(run.path.read_text())


def table(reports: list[list[dict[str, float]]], key: str) -> np.ndarray:
    """One row for each run, with NaN after a blow-up."""
    curves = [[report[key] for report in run if key in report] for run in reports]
    rows = np.full((len(curves), max(map(len, curves))), np.nan, np.float32)
    for row, curve in zip(rows, curves, strict=True):
        row[: len(curve)] = curve
    return rows


def save(path: Path, task: str, rates: list[float], reports: list[list[dict[str, float]]]) -> None:
    """Write the `reports` of a run at the rate 0, and then of each rate and seed."""
    losses, val_losses = table(reports, "loss"), table(reports, "val_loss")
    shape = len(rates), len(SEEDS), -1
    np.savez_compressed(
        path,
        rates=rates,
        usual=TASKS[task].usual,
        start=losses[0, : math.ceil(losses.shape[1] / 50)].mean(),
        start_val=val_losses[0, 0],
        train=losses[1:].reshape(shape),
        val=val_losses[1:].reshape(shape),
    )


def set_up_worker() -> None:
    torch.set_num_threads(1)
    # Dead networks fill with denormal numbers, which are many times slower.
    torch.set_flush_denormal(True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps"))
    groups.add_option(parser)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    args = parser.parse_args()
    tasks = groups.tasks(args.tasks)
    with multiprocessing.get_context("spawn").Pool(args.jobs, set_up_worker) as pool:
        pending = {task: pool.imap(train, runs(args.folder, task)) for task in tasks}
        for task, reports in pending.items():
            save(args.folder / f"{task}.npz", task, rates(task), list(reports))
            print("recorded", task, flush=True)


if __name__ == "__main__":
    main()
