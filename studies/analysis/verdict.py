"""What "diverged" means, for the losses of every source.

Every threshold is a multiple of a difference between losses, so neither a constant added to the
loss nor its unit changes a verdict.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from halfstep.studies.analysis.baseline import Baseline
from halfstep.studies.analysis.losses import LEAST_FOR_NOISE, Losses
from halfstep.studies.results import Verdict

CLEAR = 6.0
"""Standard errors beyond which a difference is clear."""
ROUNDING = 16 * sys.float_info.epsilon
BLOW_UP = 1e6
"""A rise above the baseline, in units of a smaller step size's progress, that ends a run."""
CUT_SHORT = 1e3
"""The rise that suffices when a run was stopped at it, or crashed at it."""
GUARDED = 10.0
"""The rise that suffices when a run crashed at its highest loss, as a script's own guard does."""
SLIGHT = 0.1
"""Progress below this share of the best may be chance: a run that lacks it has not diverged."""


@dataclass(frozen=True)
class Run:
    """One trial's losses, beside the baseline of its seed."""

    step_size: float
    losses: Losses
    baseline: Baseline
    full: bool = True
    """Whether it was given all the steps."""
    primary: bool = True
    """Whether it has the study's own seed."""
    apart: float = math.inf
    """How far its end lies from a neighbour's: training can erase the spread between starts."""

    @cached_property
    def finished(self) -> bool:
        """Whether it ran to the end, so that its progress compares with others'."""
        return self.full and self.losses.ending == "complete" and self.losses.tail is not None

    @cached_property
    def progress(self) -> float:
        """The baseline minus the mean loss over the last tenth of the run."""
        return -math.inf if self.losses.tail is None else self.baseline.value - self.losses.tail

    @cached_property
    def rounding(self) -> float:
        """The smallest difference between losses that means anything."""
        return ROUNDING * abs(self.baseline.value)

    @cached_property
    def error(self) -> float:
        """The standard error of `progress`."""
        return math.hypot(self.losses.tail_error, self._shared_error)

    @property
    def luck(self) -> float:
        """The noise in its lead over another run of its seed. Noise that both share is none."""
        return 0.0 if self.baseline.paired else self.losses.tail_error

    @property
    def _shared_error(self) -> float:
        """The error that more losses of this run would not lessen."""
        return math.hypot(self.baseline.error, min(self.baseline.spread, self.apart))

    @cached_property
    def clear(self) -> bool:
        """Whether it finished with clear progress, which noisy losses may show only as a whole."""
        losses = self.losses
        if not self.finished or losses.mean is None:
            return False
        if self.progress > CLEAR * self.error + self.rounding:
            return True
        noise = losses.scatter / math.sqrt(losses.count)
        error = math.hypot(noise, self._shared_error)
        overall = self.baseline.value - losses.mean > CLEAR * error + self.rounding
        below_all = self.baseline.lowest - losses.mean > CLEAR * math.hypot(noise, self.apart)
        agreed = overall or below_all or fell(losses)
        return agreed and self.progress > 2 * self.error + self.rounding

    @property
    def rose(self) -> bool:
        """Whether it ended clearly above the baseline."""
        blew_up = self.losses.ending in ("not_finite", "stopped")
        return blew_up or self.rise(self.losses.tail) > 0

    @property
    def calm(self) -> bool:
        """Whether its loss never rose above the baseline."""
        return self.losses.ending != "not_finite" and self.rise(self.losses.peak) <= 0

    def rise(self, loss: float | None) -> float:
        """How far `loss` lies above the baseline and its noise."""
        if loss is None:
            return 0.0
        return loss - self.baseline.value - CLEAR * self.baseline.scatter - self.rounding

    def lost(self, smaller: "Run") -> bool:
        """Whether it keeps clearly less than half of the progress of `smaller`."""
        return self.progress < smaller.progress / 2 - 2 * smaller.error


def fell(losses: Losses) -> bool:
    """Whether a run's own curve clearly falls. Its first loss alone may be a hard batch."""
    if losses.tail is None or losses.count < LEAST_FOR_NOISE:
        return False
    noise = CLEAR * losses.scatter + ROUNDING * abs(losses.tail)
    return min(loss for _, loss in losses.curve[:2]) - losses.tail > noise


def judge(runs: Sequence[Run]) -> list[Verdict]:
    """Give each run its verdict, which depends on the runs at smaller step sizes."""
    verdicts: list[Verdict] = ["stable"] * len(runs)
    best = max((run.progress for run in runs if run.clear), default=0.0)
    smaller: Run | None = None
    for index in sorted(range(len(runs)), key=lambda i: (runs[i].step_size, not runs[i].primary)):
        run = runs[index]
        verdicts[index] = _verdict(run, smaller, best)
        leads = run.clear and (smaller is None or run.progress > smaller.progress)
        if leads and run.primary and verdicts[index] == "stable":
            smaller = run
    return verdicts


def _verdict(run: Run, smaller: Run | None, best: float) -> Verdict:
    """Judge `run` against the run with most progress among `smaller` step sizes."""
    losses = run.losses
    if losses.ending == "not_finite":
        return "diverged"
    if smaller is not None:
        cut_short = losses.ending in ("stopped", "failed")
        if run.rise(losses.peak) > BLOW_UP * smaller.progress:
            return "diverged"
        guarded = losses.ending == "failed" and losses.final == losses.peak
        enough = GUARDED if guarded else CUT_SHORT
        if cut_short and run.rise(losses.final) > enough * smaller.progress:
            return "diverged"
        telling = run.rose or smaller.progress >= SLIGHT * best
        if run.finished and run.lost(smaller) and telling:
            return "diverged"
    if losses.ending == "failed" or (losses.ending == "complete" and losses.tail is None):
        return "failed"
    return "stable" if run.finished else "pruned"
