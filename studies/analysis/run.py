"""One trial's losses beside the baseline: how far it got, and how surely."""

import math
from dataclasses import dataclass
from functools import cached_property

from halfstep.studies.analysis.baseline import CLEAR, ROUNDING, Baseline, fell
from halfstep.studies.analysis.losses import TAIL_SHARE, Losses

ARRIVED = 1e-3
"""A run has arrived once no more than this share of its progress is still to come."""


@dataclass(frozen=True, eq=False)
class Run:
    """A trial that has ended, or one so far."""

    step_size: float
    losses: Losses
    baseline: Baseline
    number: int = 0
    primary: bool = True
    """Whether it has the study's own seed."""
    outranked: bool = False
    """Whether it was pruned for its rank among others, which says nothing of its stability."""
    apart: float = math.inf
    """How far its end lies from a neighbour's: training can erase the spread between starts."""

    @cached_property
    def finished(self) -> bool:
        """Whether it ran to the end, so that its progress compares with others'."""
        return self.losses.ending == "complete" and self.losses.count > 0

    @cached_property
    def end(self) -> float:
        """The training loss over its last tenth. Of a score, the lowest: overfitting is stable."""
        losses = self.losses
        if not losses.count:
            return math.inf
        return losses.lowest if losses.held_out else losses.tail

    @cached_property
    def progress(self) -> float:
        return self.baseline.value - self.end

    @cached_property
    def handicap(self) -> float:
        """How far above the baseline it began, as far as random starts can explain that."""
        most = CLEAR * self.baseline.spread if self.losses.count > 1 else 0.0
        return min(max(self.losses.opening - self.baseline.value, -most), most)

    @cached_property
    def rounding(self) -> float:
        """The smallest difference between losses that means anything."""
        return ROUNDING * abs(self.baseline.value)

    @cached_property
    def error(self) -> float:
        """The standard error of `progress`."""
        # Noise that comes with the batches cancels, for the most part, against the same batches.
        own = self.losses.tail_error / (CLEAR if self.baseline.matched else 1)
        return math.hypot(own, self._shared_error)

    @property
    def luck(self) -> float:
        """How far chance may put it ahead of another run. Shared batches share most noise."""
        own = self.losses.tail_error * self.noisy
        if self.baseline.paired:
            return own / 2
        return 2 * math.hypot(own, min(self.baseline.spread, self.apart))

    @property
    def _shared_error(self) -> float:
        """The error that more losses of this run would not lessen."""
        return math.hypot(self.baseline.error, min(self.baseline.spread, self.apart))

    @cached_property
    def clear(self) -> bool:
        """Whether it finished with clear progress, which noisy losses may show only as a whole."""
        losses = self.losses
        if not self.finished:
            return False
        if self.progress > CLEAR * self.error + self.rounding:
            return True
        if fell(losses) or (losses.score and fell(losses.score)):
            return self.progress > 2 * losses.tail_error + self.rounding
        noise = losses.scatter / math.sqrt(losses.count)
        error = math.hypot(noise, self._shared_error)
        overall = self.baseline.value - losses.mean > CLEAR * error + self.rounding
        below_all = self.baseline.lowest - losses.mean > CLEAR * math.hypot(noise, self.apart)
        return (overall or below_all) and self.progress > 2 * self.error + self.rounding

    @property
    def rose(self) -> bool:
        """Whether it ended clearly above the baseline."""
        if self.losses.ending in ("not_finite", "stopped"):
            return True
        return self.losses.count > 0 and self.rise(self.end - max(self.handicap, 0)) > 0

    @property
    def calm(self) -> bool:
        """Whether its loss never rose above the baseline."""
        return self.rise(self.losses.peak) <= 0

    def rise(self, loss: float) -> float:
        """How far `loss` lies above the baseline and its noise."""
        return loss - self.baseline.value - CLEAR * self.baseline.scatter - self.rounding

    def to_come(self, share: float) -> float:
        """How much its loss still fell after this share of its steps."""
        return self.losses.level(share * self.losses.steps) - self.end

    @cached_property
    def flat(self) -> bool:
        """Whether it all but stood still after a tenth of its steps: converged, or dead."""
        if self.losses.count <= 2:
            return False
        return self.to_come(TAIL_SHARE) <= 3 * ARRIVED * self.progress + 3 * self.losses.tail_error

    @cached_property
    def arrival(self) -> int:
        """About the step from which it stayed at its end."""
        line = self.end + ARRIVED * self.progress + 2 * self.losses.scatter * self.noisy
        curve = self.losses.curve
        above = [k for k, (_, loss) in enumerate(curve[:-1]) if loss > line]
        return curve[above[-1] + 1 if above else 0][0]

    @property
    def noisy(self) -> bool:
        """Whether its scatter is noise, which lasts to the end, and not the bend of its curve."""
        return self.losses.tail_error * math.sqrt(self.losses.count) > self.losses.scatter / 10
