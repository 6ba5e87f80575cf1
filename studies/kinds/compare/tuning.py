"""Finds the step size at which one optimizer of a comparison is at its best.

A study aims at a safe step size and a low final loss. A race asks for the fewest steps, often
close to the edge, so it sweeps again from what the study found.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.recipes.self_scaling import Searching
from halfstep.optimizers.results import RunResult
from halfstep.optimizers.run import run
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds.compare.course import OutOfBudgetError, Purse, Repeat, depends_on_seed
from halfstep.studies.kinds.compare.entrants import Entrant
from halfstep.studies.kinds.compare.ranking import Curves, Line
from halfstep.studies.results import StudyResult
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.builtin.sweep import curve_of, readings, sweep

FREE_WORK = 2**14
"""The multiplications of a step, over all lanes, that take about as long as NumPy's calls."""
FEWEST_LANES, MOST_LANES = 8, 768
MOST_HOPES = 12


class Racer:
    """One optimizer, with all that has been measured of it, by step size."""

    def __init__(self, entrant: Entrant, base: LaneRunner, purse: Purse) -> None:
        self.entrant, self._purse = entrant, purse
        spec = base.spec.model_copy(update={"optimizer": entrant.optimizer, "optimizers": None})
        self._runner = base.variant(spec, replace(base.site, notes=[]))
        self._training = self._runner.training
        self._marks = readings(self._training, spec.steps)
        # In a line search the slowest lane sets the pace.
        most = MOST_LANES // (4 if isinstance(entrant.optimizer, Searching) else 1)
        self._lanes = min(max(FREE_WORK // self._training.step_cost, FEWEST_LANES), most)
        self._own = entrant.optimizer.step_size or entrant.optimizer.default_step_size
        if entrant.tuned and self._own and self._own < math.inf:
            (self._own,) = self._allowed([self._own], ())
        self._spacing = 0.0
        self.study: StudyResult | None = None
        self.runs: dict[float, RunResult] = {}
        self.tried: dict[float, Curves] = {}
        self.repeated: dict[float, Curves] = {}
        self.complete = True

    def begin(self, context: Context, share: float) -> None:
        """Run it at its own step size, and at the one that a study recommends."""
        with self._within_budget():
            if self._own:
                self._trace(self._own)
            if self.entrant.tuned:
                self._purse.require(2)
                spec = self._runner.spec.model_copy(update={"search": self._purse.share(share)})
                self.study = run_study(self._runner.variant(spec, context), context, details=False)
                self._purse.total_steps += self.study.total_steps
                self.complete = self.study.complete
                if self.study.recommended:
                    self._trace(self.study.recommended)

    def scan(self, share: float) -> None:
        """Try step sizes all around the study's, once each, on this share of the runs left."""
        if not (self.study and (aim := self.study.recommended) and self._runner.spec.search.refine):
            return
        below, above = (256, 8) if self._lanes > 8 * FEWEST_LANES else (4, 1)
        top = self.study.gamma_div or min(self.study.largest_stable or aim, 64 * aim)
        low, high = aim / below, top * above
        count = max(int(min(self._lanes, share * self._purse.runs)), 1)
        self.complete &= count == self._lanes
        self._spacing = math.log(high / low) / count
        sizes = self._allowed(np.geomspace(low, high, count, endpoint=False), self.tried)
        with self._within_budget():
            self.tried |= self._sweep(sizes, [])

    def confirm(self, repeats: Sequence[Repeat]) -> None:
        """Repeat the runs that were traced."""
        with self._within_budget():
            for size in list(self.runs):
                if size == math.inf or not self._training.optimizer.tunable:
                    self.repeated[size] = self._one_by_one(size, repeats)
            self.repeated |= self._sweep(sorted({*self.runs} - {*self.repeated}), repeats)

    def improve(self, line: Line, repeats: Sequence[Repeat]) -> None:
        """Repeat the step sizes that promise most, and try those beside the best."""
        if not (self._spacing and self.repeated):
            return
        bar = min(map(line.standing, self.repeated.values()))
        standings = {size: line.standing(curves) for size, curves in self.tried.items()}
        hopes = [size for size in standings if size not in self.repeated and standings[size] < bar]
        count = min(self._lanes // FEWEST_LANES, MOST_HOPES)
        sizes = sorted(hopes, key=standings.__getitem__)[:count]
        # Where luck is common it fills those places, but it seldom holds for five in a row.
        grid = sorted(standings)
        row = [standings[size] for size in grid]
        steady = {size: max(row[max(k - 2, 0) : k + 3]) for k, size in enumerate(grid)}
        sizes += sorted({*hopes} - {*sizes}, key=steady.__getitem__)[: count - 1]
        swept = [size for size in self.repeated if size < math.inf]
        if best := min(swept, key=lambda size: line.standing(self.repeated[size]), default=None):
            self._spacing /= 2
            sizes += self._allowed(best * np.exp([-self._spacing, self._spacing]), self.tried)
        with self._within_budget():
            self.repeated |= self._sweep(sizes, repeats)

    def finish(self, line: Line) -> float | None:
        """Its best step size, of which there is then a traced run."""
        with self._within_budget():
            if (best := self._best(line, self.repeated)) and best not in self.runs:
                self._trace(best)
        return best if best in self.runs else self._best(line, self.runs)

    def curves(self, step_size: float) -> Curves:
        return self.repeated.get(step_size) or self.tried[step_size]

    def _best(self, line: Line, among: Iterable[float]) -> float | None:
        aim = (self.study and self.study.recommended) or 1.0
        nearest_first = sorted(among, key=lambda size: abs(math.log(size / aim)))
        best = min(nearest_first, key=lambda size: line.standing(self.curves(size)), default=None)
        if best is None or self._own not in nearest_first:
            return best
        assert self._own
        own, tuned = self.curves(self._own), self.curves(best)
        as_asked = [line.standing(replace(c, losses=c.losses[:1])) for c in (own, tuned)]
        return best if as_asked[1] < as_asked[0] or line.ahead(tuned, own) else self._own

    def _allowed(self, sizes: Iterable[float], known: Iterable[float]) -> list[float]:
        """New step sizes within the bounds, with no more digits than are shown."""
        low, high = self._runner.spec.search.bounds
        return sorted({min(max(float(f"{size:.3g}"), low), high) for size in sizes} - {*known})

    def _trace(self, step_size: float) -> None:
        traced = self._run(step_size, Repeat(1.0, self._training.start, self._runner.spec.seed))
        self.runs[step_size] = traced
        self.tried[step_size] = self._curves([curve_of(traced, self._marks)])

    def _run(self, step_size: float, repeat: Repeat) -> RunResult:
        self._purse.require(1)
        training = replace(self._training, start=repeat.start)
        traced = run(training, step_size, self._runner.spec.steps, repeat.seed, self._purse.poll)
        self._purse.pay(traced.steps)
        return traced

    def _one_by_one(self, step_size: float, repeats: Sequence[Repeat]) -> Curves:
        """For methods that find their own steps, which take no lanes."""
        asked, seed = self.tried[step_size].losses[0], self._runner.spec.seed
        rows = [
            asked
            if repeat.seed == seed and np.array_equal(repeat.start, self._training.start)
            else curve_of(self._run(step_size, repeat), self._marks)
            for repeat in repeats
        ]
        return self._curves([asked, *rows])

    def _sweep(self, sizes: Sequence[float], repeats: Sequence[Repeat]) -> dict[float, Curves]:
        spec = self._runner.spec
        rows: dict[tuple[float, int], Array] = {}
        conditions = [Repeat(1.0, self._training.start, spec.seed), *repeats]
        self._purse.require(len(sizes) * len(conditions))
        for seed in {each.seed for each in conditions} if sizes else ():
            keys = [(s, k) for s in sizes for k, each in enumerate(conditions) if each.seed == seed]
            lanes = [(size * conditions[k].factor, conditions[k].start) for size, k in keys]
            losses = sweep(self._training, self._marks, lanes, seed, self._purse.poll)
            self._purse.pay(len(lanes) * spec.steps)
            rows |= dict(zip(keys, losses, strict=True))
        return {s: self._curves([rows[s, k] for k in range(len(conditions))]) for s in sizes}

    def _curves(self, rows: Sequence[Array]) -> Curves:
        return Curves(self._marks, np.array(rows), noisy=depends_on_seed(self._runner))

    @contextmanager
    def _within_budget(self) -> Iterator[None]:
        try:
            yield
        except OutOfBudgetError:
            self.complete = False
