"""What the trials so far say about the edge and the best step size."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from halfstep.studies.analysis.verdict import BLOW_UP, CLEAR, Run, fell, judge
from halfstep.studies.results import Verdict

TIE = 1e-9
"""Progress within this share of the best is a tie."""
NEAR_BEST = 0.01
REACH = 1e4
"""How far above the smallest near-best step size a spike that recovers still marks an edge."""


class Evidence:
    """Judged runs, and all that follows from them. Lists ascend by step size."""

    def __init__(
        self, runs: Sequence[Run], verdicts: list[Verdict], *, edge_exists: bool = False
    ) -> None:
        self.verdicts = verdicts
        judged = sorted(zip(runs, verdicts, strict=True), key=lambda pair: pair[0].step_size)
        self.runs = [run for run, _ in judged]
        self.stable = [run for run, verdict in judged if verdict == "stable" and run.primary]
        self.diverged = [run for run, verdict in judged if verdict == "diverged"]
        self.failed = [run for run, verdict in judged if verdict == "failed"]
        self.told = [run for run, verdict in judged if verdict != "pruned" and run.primary]
        self.best = _best(self.stable)
        self._edge_exists = edge_exists

    @cached_property
    def near_best(self) -> list[Run]:
        """The stable runs whose progress is about the best."""
        if self.best is None:
            return []
        floor = self.best.progress * (1 - NEAR_BEST) - CLEAR * self.best.losses.tail_error
        return [run for run in self.stable if run.progress >= floor]

    @cached_property
    def reach(self) -> float:
        """The step size at which widening stops, since some methods never diverge."""
        if self._edge_exists or not self.near_best:
            return math.inf
        return REACH * self.near_best[0].step_size

    @cached_property
    def ended_badly(self) -> bool:
        """Whether some run diverged for good, and did not only spike."""
        best = self.best
        return any(
            run.losses.ending in ("not_finite", "failed")
            or (run.finished and best is not None and run.lost(best))
            for run in self.diverged
        )

    @cached_property
    def gamma_div(self) -> float | None:
        """The lowest step size that diverged. Without clear progress there is no edge."""
        if self.best is None or not self.diverged:
            return None
        lowest = self.diverged[0].step_size
        return lowest if self.ended_badly or lowest <= self.reach else None

    @cached_property
    def largest_stable(self) -> float | None:
        """The highest stable step size below the edge."""
        edge = self.gamma_div or math.inf
        below = [run.step_size for run in self.stable if run.step_size < edge]
        return below[-1] if below and self.best else None

    @cached_property
    def candidates(self) -> list[Run]:
        """The stable runs that may be recommended: not above half the edge, nor beyond reach."""
        limit = self.gamma_div / 2 if self.gamma_div else self.reach
        return [run for run in self.stable if run.step_size <= limit]

    @cached_property
    def choice(self) -> Run | None:
        """The best candidate. Ties go to a calm run, then to the larger step size if an edge
        bounds it and to the smaller if none does."""
        best = _best(self.candidates)
        if best is None:
            return None
        floor = best.progress - tie(best) - best.luck
        tied = [run for run in self.candidates if run.progress >= floor]
        tied = [run for run in tied if run.calm] or tied
        return tied[-1] if self.gamma_div else tied[0]

    @property
    def in_doubt(self) -> bool:
        """Whether a better baseline may show progress that, up to the first rise, is not clear."""
        hinted = any(run.progress > run.error for run in self.stable if run.error)
        return self.best is None and hinted and any(run.rose for run in self.told)

    @property
    def by_chance(self) -> bool:
        """Whether the progress might rest on a few random starts that happened to agree."""
        best = self.best
        if best is None or fell(best.losses):
            return False
        return best.progress < 10 * CLEAR * best.baseline.error

    @property
    def saturated(self) -> bool:
        """Whether a larger step size would take no longer steps."""
        return any(run.losses.saturated for run in self.stable)

    def at(self, step_size: float) -> list[Run]:
        """The runs at `step_size` that were given all the steps, on any seed."""
        return [run for run in self.runs if run.step_size == step_size and run.full]

    def neighbours(self, candidate: Run) -> list[Run]:
        """The candidates next below and next above this one, where there are any."""
        place = next(k for k, run in enumerate(self.candidates) if run is candidate)
        return [*self.candidates[:place][-1:], *self.candidates[place + 1 :][:1]]

    def ceiling(self, step_size: float) -> float | None:
        """The loss at which a new run has diverged. Past the reach it may yet recover."""
        smaller = bisect_left(self.stable, step_size, key=lambda run: run.step_size)
        progress = self._leading[smaller]
        if not progress or (step_size > self.reach and self.gamma_div is None):
            return None
        baseline = self.stable[0].baseline
        return baseline.value + CLEAR * baseline.scatter + BLOW_UP * progress

    @cached_property
    def _leading(self) -> list[float]:
        gains = (run.progress if run.clear else 0.0 for run in self.stable)
        return list(accumulate(gains, max, initial=0.0))


def weigh(runs: Sequence[Run], *, edge_exists: bool) -> Evidence:
    """Judge the runs. Where the only divergence is spikes beyond reach, there is none."""
    evidence = Evidence(runs, judge(runs), edge_exists=edge_exists)
    if evidence.best is None or not evidence.diverged or evidence.gamma_div:
        return evidence
    verdicts: list[Verdict] = [
        verdict if verdict != "diverged" else "stable" if run.finished else "pruned"
        for run, verdict in zip(runs, evidence.verdicts, strict=True)
    ]
    return Evidence(runs, verdicts)


def tie(run: Run) -> float:
    """The difference from `run`'s progress that is no difference, noise aside."""
    return max(TIE * run.progress, run.rounding / 8)


def _best(runs: Sequence[Run]) -> Run | None:
    return max((run for run in runs if run.clear), key=lambda run: run.progress, default=None)
