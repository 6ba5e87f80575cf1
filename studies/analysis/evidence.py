"""What the trials so far say about the edge and the best step size."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from halfstep.studies.analysis.baseline import CLEAR, ROUNDING, fell
from halfstep.studies.analysis.losses import TAIL_SHARE, Losses
from halfstep.studies.analysis.run import Run
from halfstep.studies.analysis.verdict import BLOW_UP, judge
from halfstep.studies.results import Verdict

TIE = 1e-9
"""Scores within this share of the progress are a tie."""
NEAR_BEST = 0.01
SOON = 1.5
"""Runs that arrive within this factor of the steps arrive about as soon."""
REACH = 256
"""A method that does as well this far above its best step size is taken never to diverge."""


class Evidence:
    """Judged runs, and all that follows from them. Lists ascend by step size."""

    def __init__(self, runs: Sequence[Run], last_sound: int = -1) -> None:
        self.judged = judge(runs, last_sound)
        self.runs = list(self.judged)
        self.stable = [run for run in self._with("stable") if run.primary]
        self.diverged, self.failed = self._with("diverged"), self._with("failed")
        self.best = max(
            (run for run in self.stable if run.clear), key=lambda run: run.progress, default=None
        )
        """The run whose training loss made the most progress, if any made clear progress."""
        self.edge = self.diverged[0] if self.best and self.diverged else None
        self.gamma_div = self.edge.step_size if self.edge else None
        self.cause = self.judged[self.edge].cause if self.edge else None
        self.below_edge = [
            run for run in self.stable if run.step_size < (self.gamma_div or math.inf)
        ]
        scores = [score for run in self.stable if (score := run.losses.score) and score.count]
        # One that never moves ranks nothing.
        self._scored = (
            len({value for score in scores for value in (score.peak, score.tail)}) > 1
            or len(scores) == 1
        )

    @property
    def largest_stable(self) -> float | None:
        """The highest stable step size below the edge."""
        return self.below_edge[-1].step_size if self.best and self.below_edge else None

    @cached_property
    def told(self) -> list[Run]:
        """The runs of the study's seed that say something: stable, diverged, or left behind."""
        return [
            run
            for run, (verdict, _) in self.judged.items()
            if run.primary and (verdict in ("stable", "diverged") or self._left_behind(run))
        ]

    def series(self, run: Run) -> Losses | None:
        """The series by which runs are ranked: the same one for all."""
        series = run.losses.score if self._scored else run.losses
        return series if series and series.count and series.ending != "not_finite" else None

    def score(self, run: Run) -> float:
        """The mean of that series over the run's last tenth. Lower is better."""
        return series.tail if (series := self.series(run)) else math.inf

    def scale(self, run: Run) -> float:
        """The unit in which a gain in score counts: its size, or what it moved late on if less."""
        series = self.series(run)
        if series is None:
            return 0.0
        whole = abs(series.head[0] - series.lowest) if self._scored else run.progress
        moved = abs(series.level(TAIL_SHARE * series.steps) - series.tail)
        return max(min(moved, abs(series.tail)), NEAR_BEST * whole)

    @cached_property
    def leader(self) -> Run | None:
        """The best-scoring run below the edge."""
        return self._pick(self.below_edge)

    @cached_property
    def choice(self) -> Run | None:
        """The best-scoring run that is not above half the edge."""
        half = (self.gamma_div or math.inf) / 2
        return self._pick([run for run in self.below_edge if run.step_size <= half])

    def ties(self, one: Run, other: Run) -> bool:
        """Whether rounding, or noise that the two do not share, can explain their difference."""
        series = self.series(other)
        if series is None:
            return False
        noise = series.tail_error if series.count >= 50 and not other.baseline.paired else 0.0
        exact = TIE * (self.scale(other) if self._scored else other.progress)
        gap = abs(self.score(one) - series.tail)
        return gap <= 2 * noise + max(exact, ROUNDING * abs(series.tail) / 8)

    def near_best(self, run: Run) -> bool:
        """Whether its training loss made about the best progress."""
        if self.best is None or not run.finished:
            return False
        floor = self.best.progress * (1 - NEAR_BEST) - CLEAR * self.best.losses.tail_error
        return run.progress >= floor

    @cached_property
    def reach(self) -> float:
        """Where to stop looking for an edge, if the largest stable run is still about the best."""
        if self.edge or not self.leader or not self.best:
            return math.inf
        if self.stable[-1].progress < self.best.progress * (1 - NEAR_BEST):
            return math.inf
        soonest = min(filter(self.near_best, self.stable), key=lambda r: (not r.calm, r.arrival))
        return REACH * max(soonest.step_size, self.leader.step_size)

    @property
    def in_doubt(self) -> bool:
        """Whether a better baseline may show progress that is not clear, or explain a rise."""
        finished = [run for run in self.told if run.finished]
        if self.best or len(finished) < 2:
            return False
        hinted = any(run.progress > run.error for run in finished if run.error)
        # A rise that a smaller step size does not lessen may lie in the data.
        lowest, second = finished[:2]
        level = lowest.rose and 0 <= lowest.end - second.end < lowest.rise(lowest.end)
        return level or (hinted and (lowest.baseline.paired or any(run.rose for run in self.told)))

    @property
    def by_chance(self) -> bool:
        """Whether the progress might rest on a few random starts that happened to agree."""
        best = self.best
        if best is None or fell(best.losses):
            return False
        return best.progress < 10 * CLEAR * best.baseline.error

    def seeds(self, step_size: float) -> list[Run]:
        """The runs at `step_size` on further seeds."""
        return [run for run in self.runs if run.step_size == step_size and not run.primary]

    def smaller(self, step_size: float) -> Run | None:
        """The run with most progress among smaller step sizes."""
        return self._leading[bisect_left(self.stable, step_size, key=lambda run: run.step_size)]

    def ceiling(self, step_size: float) -> float | None:
        """The loss at which a new run has diverged. Past the reach it may yet recover."""
        smaller = self.smaller(step_size)
        if smaller is None or step_size > self.reach:
            return None
        baseline = smaller.baseline
        return baseline.value + CLEAR * baseline.scatter + BLOW_UP * smaller.progress

    @cached_property
    def _leading(self) -> list[Run | None]:
        leading: list[Run | None] = [None]
        for run in self.stable:
            best = leading[-1]
            leading.append(
                run if run.clear and (not best or run.progress > best.progress) else best
            )
        return leading

    def _with(self, verdict: Verdict) -> list[Run]:
        return [run for run, judgement in self.judged.items() if judgement.verdict == verdict]

    def _left_behind(self, run: Run) -> bool:
        below = self.leader is not None and run.step_size < self.leader.step_size
        return below and run.losses.ending == "pruned" and not run.outranked

    def _pick(self, runs: list[Run]) -> Run | None:
        """Ties go to calm runs that arrive about the soonest; of those to the largest step size
        if an edge bounds it, and otherwise to the smallest."""
        runs = [run for run in runs if run.clear and self.series(run)]
        if not runs:
            return None
        best = min(runs, key=self.score)
        tied = [run for run in runs if self.ties(run, best)]
        tied = [run for run in tied if run.calm] or tied
        soonest = min(run.arrival for run in tied)
        tied = [run for run in tied if run.arrival <= SOON * soonest]
        return tied[-1] if self.edge else tied[0]
