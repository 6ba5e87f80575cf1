"""The two ways in which a search picks step sizes: beyond those tried, or between two of them."""

import math
from collections import Counter
from collections.abc import Iterable

from halfstep.studies.search.ledger import Ledger

UP, DOWN = 1, -1
TRIES = 2
"""Failed trials at one step size after which the search goes around it."""
NEARBY = 8
"""Octaves from the origin within which strides stay short."""


class Moves:
    """Knows which step sizes need no further run. Each move gives up to a round's worth."""

    def __init__(self, ledger: Ledger) -> None:
        self.plan, self.evidence, self.length = ledger.plan, ledger.evidence, ledger.length
        evidence = self.evidence
        self._failures = Counter(run.step_size for run in evidence.failed if run.primary)
        self._given_up = {size for size, count in self._failures.items() if count >= TRIES}
        # A run that met its ceiling has no verdict if the run that set the ceiling lost its own.
        stopped = [run for run in evidence.runs if run.losses.ending == "stopped"]
        settled = (*evidence.stable, *evidence.diverged, *stopped)
        self.settled = {run.step_size for run in settled if run.primary} | self._given_up

    def fresh(self, step_sizes: Iterable[float]) -> list[float]:
        """Those that are still worth a run, moved into the bounds."""
        return [size for size in self.plan.bounded(step_sizes) if size not in self.settled]

    def beyond(self, direction: int, octaves: int) -> list[float]:
        """Step sizes past all those tried, in strides that grow as the search goes on that way.

        A failure out there is tried again, and then passed to see whether failures persist.
        """
        plan, known = self.plan, [run.step_size for run in self.evidence.told]
        end = (max if direction == UP else min)(known, default=plan.origin * 2**-direction)
        failed = sorted(size for size in self._failures if (size - end) * direction > 0)
        if failed := failed[::direction]:
            if not self._given_up.intersection(failed):
                return failed[:1]
            if direction == UP:
                return [plan.lattice.shift(failed[-1], 2)] if len(failed) <= TRIES else []
            end = failed[-1]
        if (gone := math.log2(end / plan.origin) * direction) >= NEARBY:
            octaves = max(octaves, round(gone / 2 / math.sqrt(plan.width)))
        strides = (min(octaves * k, 256) for k in range(1, plan.width + 1))
        return [plan.lattice.shift(end, direction * stride) for stride in strides]

    def between(self, one: float, other: float, ratio: float) -> list[float]:
        """The fewest step sizes that cut a gap down to `ratio` in the fewest rounds."""
        low, high = sorted((one, other))
        # Rounding a step size to two digits must not ask for another run.
        if high <= low * ratio * (1.06 if ratio > 2 else 1 + 1e-12):
            return []
        if sum(low < size < high for size in self._given_up) > 1:
            return []
        inside = self.fresh(self.plan.lattice.inside(low, high))
        stride = max(math.floor(math.log2(ratio) * self.plan.lattice.per_octave + 1e-9), 1)
        parts = max(math.ceil((len(inside) + 1) / stride), 2)
        rounds = math.ceil(math.log(parts, self.plan.cuts + 1) - 1e-9)
        count = min(math.ceil(parts ** (1 / rounds) - 1e-9) - 1, len(inside))
        return [inside[(len(inside) + 1) * k // (count + 1) - 1] for k in range(1, count + 1)]


def in_turn(*lists: list[float]) -> list[float]:
    """The first of each list, then the second of each, and so on."""
    return [items[k] for k in range(max(map(len, lists))) for items in lists if k < len(items)]
