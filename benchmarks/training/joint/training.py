"""A task's training, which counts what a search takes and keeps each run for the next time."""

import hashlib
import json
import math
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..sweep import ending
from ..tasks import TASKS
from .spaces import SPACES

FRESH_SEEDS = range(1000, 1005)
Report = dict[str, float]


class Training:
    """The runs of one study, whose seeds no other study shares."""

    def __init__(self, folder: Path, task: str, study: int) -> None:
        self.task, self.study, self.space, self.usual = task, study, SPACES[task], TASKS[task].usual
        self._folder = folder / "runs" / task
        self._folder.mkdir(parents=True, exist_ok=True)
        self.start = {name: allowed["current"] for name, allowed in self.space.ranges.items()}
        idle = self._whole(0.0, 0, self.start)
        self._length, self.untrained, self._reports = len(idle), final(idle), 0

    @property
    def cost(self) -> float:
        """The steps handed out so far, in full runs."""
        return self._reports / self._length

    def train(self, rate: float, seed: int = 0, **setting: Any) -> Iterator[Report]:
        for report in self._run(rate, 100 * self.study + seed, setting):
            self._reports += 1
            yield report

    def judge(self, rate: float | None, setting: dict[str, Any]) -> float:
        """The mean validation loss on fresh seeds. A run counts as no worse than none."""
        if rate is None:
            return self.untrained
        runs = (self._whole(rate, seed, setting) for seed in FRESH_SEEDS)
        return fmean(min(final(run), self.untrained) for run in runs)

    def _whole(self, rate: float, seed: int, setting: dict[str, Any]) -> list[Report]:
        return list(self._run(rate, seed, setting))

    def _run(self, rate: float, seed: int, setting: dict[str, Any]) -> Iterator[Report]:
        """The reports up to the first that is not finite."""
        arguments = {"rate": rate, "seed": seed, **self.space.fixed, **setting}
        key = hashlib.sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()[:16]
        path = self._folder / f"{key}.json"
        if path.exists():
            yield from json.loads(path.read_text())["reports"]
            return
        reports = []
        for report in TASKS[self.task].train(**arguments):
            reports.append(report)
            yield report
            if not math.isfinite(report["loss"]):
                break
        path.write_text(json.dumps({**arguments, "reports": reports}))


def final(reports: list[Report]) -> float:
    """The validation loss over a run's last tenth: infinite after a blow-up."""
    if not all(math.isfinite(value) for report in reports for value in report.values()):
        return math.inf
    return float(ending(np.array([each["val_loss"] for each in reports if "val_loss" in each])))
