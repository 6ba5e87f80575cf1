"""The ending that every search shares: widen, narrow, run half the edge, look below, confirm.

Each round is worked out afresh from the evidence, so a verdict that a later run revises sends
the search back to whichever stage it now needs.
"""

import math
from collections.abc import Callable
from itertools import pairwise

from halfstep.studies.analysis.evidence import NEAR_BEST, REACH, tie
from halfstep.studies.analysis.verdict import CLEAR, Run
from halfstep.studies.results import Purpose
from halfstep.studies.search import serial
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.plan import Proposal

FURTHER_SEEDS = 2
FAR = 1e3
"""One run this far past the reach tells a method that never diverges from a distant edge."""
PATIENCE = 3
"""Failed trials in one stretch of step sizes after which the search leaves that stretch."""
NEARBY = 8
"""Octaves from the start within which a serial search keeps its strides short."""
SETTLED = 1e-5
"""A run whose last losses waver by less than this share of its progress does not oscillate."""
STEEP = 0.05
"""A neighbour that gives up this share of the progress is worth a closer look."""


class Refinement:
    """Works out the next round from the trials so far."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.plan, self.evidence = ledger, ledger.plan, ledger.evidence
        self.lattice, self.width = self.plan.lattice, self.plan.width
        # A run that met its ceiling has no verdict if the run that set the ceiling lost its own.
        stopped = [run for run in self.evidence.runs if run.losses.ending == "stopped" and run.full]
        self.tried = {run.step_size for run in self.evidence.told + stopped if run.primary}
        self.low, self.high = self.plan.search.bounds

    def next_round(self) -> list[Proposal]:
        """The proposals of the first stage that has any; none when the study is done."""
        stages: list[tuple[Purpose, Callable[[], list[float]]]] = [
            ("widen", self._find_progress),
            ("widen", self._find_slope),
            ("widen", self._find_divergence),
            ("widen", self._find_stability),
            ("narrow", self._narrow),
            ("below", self._look_below),
        ]
        half = self.evidence.gamma_div and self.evidence.gamma_div / 2
        for purpose, stage in stages:
            fresh = [size for size in self.plan.bounded(stage()) if size not in self.tried]
            if fresh:
                return [
                    Proposal("half" if purpose == "below" and size == half else purpose, size)
                    for size in fresh[: self.width]
                ]
        return self._confirm()

    def _find_progress(self) -> list[float]:
        """With no clear progress yet, look wherever the loss is not known to stand still."""
        if self.evidence.best is not None:
            return []
        runs = [run for run in self.evidence.told if run.losses.ending != "failed" or run.rose]
        if not runs:
            return self._beyond(-1)
        smallest = runs[0]
        if smallest.rose:
            return self._beyond(-1)
        upwards = [] if any(run.rose for run in runs) else self._beyond(+1)
        change = next((pair for pair in pairwise(runs) if _differ(*pair)), None)
        within = self._between(change[0].step_size, change[1].step_size, 2) if change else []
        # A dead network is flat too, so only a loss that did not move at all rules out less.
        unmoved = abs(smallest.progress) <= smallest.rounding
        return within or upwards or ([] if unmoved else self._beyond(-1))

    def _find_slope(self) -> list[float]:
        """Verdicts rest on the best smaller step size, so a serial search first gets below that."""
        evidence = self.evidence
        if self.width > 1 or self.plan.traits.sharp or evidence.best is None:
            return []
        lowest = evidence.stable[0]
        if lowest is not evidence.best or serial.still_falling(lowest):
            return []
        beaten = any(run.progress < lowest.progress - tie(lowest) for run in evidence.told)
        return self._beyond(-1) if beaten or serial.spiked(lowest, lowest) else []

    def _find_divergence(self) -> list[float]:
        evidence = self.evidence
        if evidence.best is None or evidence.ended_badly or evidence.saturated:
            return []
        if evidence.gamma_div is not None:
            return self._settle_reach(evidence.gamma_div)
        reach = evidence.reach
        if evidence.told[-1].step_size < reach / 2:
            last = self.lattice.shift(reach, -0.5) if math.isfinite(reach) else reach
            return [min(size, last) for size in self._beyond(+1)]
        probed = evidence.told[-1].step_size >= reach * FAR / 10
        if probed and evidence.told[-1].losses.ending != "stopped":
            return []
        far = self.lattice.shift(reach, math.log2(FAR))
        return [] if self._failures(evidence.stable[-1].step_size, math.inf) else [far]

    def _settle_reach(self, spike: float) -> list[float]:
        """A spike marks an edge only within reach, so find where the near-best runs begin."""
        if not math.isfinite(self.evidence.reach):
            return []
        first = self.evidence.near_best[0].step_size
        lower = max((size for size in self.tried if size < first), default=first / 16)
        return self._between(lower, first, 1.2) if spike > lower * REACH else []

    def _find_stability(self) -> list[float]:
        lacking = self.evidence.gamma_div is not None and self.evidence.largest_stable is None
        return self._beyond(-1) if lacking else []

    def _narrow(self) -> list[float]:
        stable, edge = self.evidence.largest_stable, self.evidence.gamma_div
        if stable is None or edge is None:
            return []
        even = self._between(stable, edge, 1 + self.plan.tolerance)
        if self.width > 1 or not even:
            return even
        high = serial.high_cut(self.evidence, self.lattice.inside(stable, edge, self.tried))
        return even if high is None else [self.lattice.point(high)]

    def _look_below(self) -> list[float]:
        """Run half the edge, and surround the best step size with worse ones."""
        evidence = self.evidence
        if evidence.best is None:
            return []
        half = evidence.gamma_div and evidence.gamma_div / 2
        wanted = [half] if half and half >= self.low else []
        if evidence.choice is None:
            return wanted if set(wanted) - self.tried else self._beyond(-1)
        return wanted + self._anchor(evidence.choice) + self._surround(evidence.choice)

    def _anchor(self, choice: Run) -> list[float]:
        """Go down until a step size is plainly too small, past any plateau or chaos."""
        lowest = self.evidence.candidates[0]
        settled = lowest.losses.tail_error <= SETTLED * lowest.progress
        if self.plan.traits.quadratic or (self.plan.traits.steady_edge and settled):
            return self._beyond(-1)[:1] if lowest is choice else []
        # Where losses are noisy, a run that barely moves can seem near the best, or restless.
        share = lowest.progress / choice.progress if choice.progress > 0 else 1.0
        plateau = lowest is choice or (lowest in self.evidence.near_best[:1] and share > 0.5)
        restless = not lowest.calm
        if self.width == 1 and self.evidence.gamma_div:
            leads = lowest.progress >= choice.progress - tie(choice)
            plateau = leads and not serial.still_falling(lowest)
            restless = serial.spiked(lowest, choice)
        chaos = restless and (lowest.rose or (lowest.clear and share > NEAR_BEST))
        return self._beyond(-1)[: (self.width + 1) // 2] if plateau or chaos else []

    def _surround(self, choice: Run) -> list[float]:
        if self.width == 1:
            spare = self.ledger.total_steps < (serial.USUAL_RUNS - 0.5) * choice.losses.steps
            gaps = serial.gap_to_split(self.evidence, choice, spare)
            return [size for gap in gaps for size in self._between(*gap, serial.NARROWEST_GAP)]
        neighbours = self.evidence.neighbours(choice)
        wanted: list[float] = []
        for neighbour in neighbours:
            drop = abs(choice.progress - neighbour.progress)
            if drop <= tie(choice):
                continue
            steep = len(neighbours) == 2 and drop > STEEP * choice.progress
            ratio = 1.5 if steep else 2.0
            low, high = sorted((choice.step_size, neighbour.step_size))
            wanted += self._between(low, high, ratio, (self.width + 1) // 2)
        return wanted

    def _confirm(self) -> list[Proposal]:
        """Run the choice on further seeds."""
        choice = self.evidence.choice
        if choice is None or not self.plan.traits.stochastic:
            return []
        others = [run for run in self.evidence.at(choice.step_size) if not run.primary]
        seeds = range(self.plan.seed + 1 + len(others), self.plan.seed + 1 + FURTHER_SEEDS)
        return [Proposal("confirm", choice.step_size, seed) for seed in seeds][: self.width]

    def _beyond(self, direction: int) -> list[float]:
        """Step sizes past all those tried, in strides that grow as the search goes on that way."""
        tried = sorted(self.tried) or [self.plan.search.span[0]]
        end = tried[-1] if direction > 0 else tried[0]
        sound = [run.step_size for run in self.evidence.stable + self.evidence.diverged]
        stretch = (max(sound, default=0), math.inf) if direction > 0 else (0, min(sound or [1e99]))
        if end == (self.high if direction > 0 else self.low) or self._failures(*stretch):
            return []
        opened = [
            entry.task.step_size
            for entry in self.ledger.entries
            if entry.proposal.purpose == "search" and entry.task.steps == self.plan.steps
        ]
        origin = max(opened) if direction > 0 else min(opened)
        gone = abs(math.log2(end / origin))
        stride = max(3 if self.width <= 4 else 2, round(gone / math.sqrt(self.width)))
        if self.width == 1 and gone < NEARBY and end in sound:
            blind = not (self.plan.traits.guess or self.plan.search.start)
            stride = serial.stride_up(self.evidence, blind=blind) if direction > 0 else 2
        strides = (min(stride * k, 256) for k in range(1, self.width + 1))
        return [self.lattice.shift(end, direction * octaves) for octaves in strides]

    def _between(self, low: float, high: float, ratio: float, width: int = 0) -> list[float]:
        """The fewest step sizes that cut a gap down to `ratio` in the fewest rounds."""
        if high <= low * ratio * (1 + 1e-12) or self._failures(low, high):
            return []
        inside = self.lattice.inside(low, high, self.tried)
        stride = max(math.floor(math.log2(ratio) * self.lattice.per_octave + 1e-9), 1)
        parts = max(math.ceil((len(inside) + 1) / stride), 2)
        rounds = math.ceil(math.log(parts, (width or self.width) + 1) - 1e-9)
        return self.lattice.spread(inside, math.ceil(parts ** (1 / rounds) - 1e-9) - 1)

    def _failures(self, low: float, high: float) -> bool:
        return sum(low < run.step_size < high for run in self.evidence.failed) >= PATIENCE


def _differ(one: Run, other: Run) -> bool:
    """Whether two runs without clear progress ended at plainly different losses."""
    noise = CLEAR * math.hypot(one.error, other.error) + one.rounding
    return other.rose or abs(one.progress - other.progress) > noise
