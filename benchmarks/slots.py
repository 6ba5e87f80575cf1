"""How soon a study answers on several slots, by replaying recorded sweeps in simulated time.

A trial takes the share of a full run that it trained. Launches take no time, so they are counted.
`python -m benchmarks.training.record FOLDER` makes the sweeps.
"""

import argparse
import heapq
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from measuring import header, row
from training import groups
from training.replay import Replay
from training.scores import CLOSE
from training.sweep import Sweep

from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.runners.function import FunctionRunner
from halfstep.studies.spec import PythonSpec

SLOTS = (1, 4, 8, 16)
WAYS = ("given", "not given", "read from an unchanged script")
"""How the study learns the usual rate."""
TWO_RUNS = 2.1
"""Probes add a little to two rounds."""


class Simulated(FunctionRunner):
    """Gives each trial of a round to the slot that is free first."""

    def __init__(self, replay, slots, way):
        search = {"width": slots, "current": replay.sweep.usual if way == WAYS[0] else None}
        spec = PythonSpec.parse({"problem": {}, "search": search})
        super().__init__(replay.train, spec, Context())
        self._replay, self._slots, self._unchanged = replay, slots, way == WAYS[2]
        self.clock, self.rounds = 0.0, 0

    @property
    def traits(self):
        return replace(super().traits, sees_current=self._unchanged)

    def outputs(self, tasks, monitor):
        free, self.rounds = [self.clock] * self._slots, self.rounds + 1
        for task in tasks:
            before = self._replay.cost
            own = self._replay.sweep.usual if self._unchanged and not task.current else None
            output = self.code(replace(task, step_size=own or task.step_size), monitor)
            heapq.heapreplace(free, free[0] + self._replay.cost - before)
            self.clock = max(free)
            yield task, replace(output, losses=replace(output.losses, own_step_size=own))


def study(sweep, seed, slots, way):
    runner = Simulated(replay := Replay(sweep, seed), slots, way)
    result = run_study(runner, runner.site)
    return runner.clock, runner.rounds, result.trials, replay.cost, sweep.excess(result.recommended)


def main(sweeps):
    times = "time, in full runs", "worst", "within two", "rounds", "launches", "cost, in full runs"
    header("the usual rate is", "slots", *times, "mean excess", "within 5%")
    for way in WAYS:
        for slots in SLOTS:
            studies = [study(s, seed, slots, way) for s in sweeps for seed in range(s.seeds)]
            clocks, *counts, excesses = zip(*studies, strict=True)
            soon = f"{max(clocks):.1f}", f"{fmean(clock <= TWO_RUNS for clock in clocks):.0%}"
            spent = (f"{fmean(column):.1f}" for column in counts)
            good = f"{fmean(excesses):.1%}", f"{fmean(each <= CLOSE for each in excesses):.0%}"
            row(way, slots, f"{fmean(clocks):.1f}", *soon, *spent, *good)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps"))
    groups.add_option(parser)
    args = parser.parse_args()
    main([Sweep.load(args.folder / f"{task}.npz") for task in groups.tasks(args.tasks)])
