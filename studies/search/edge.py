"""The edge search, which is also how every other search ends.

It walks to the best score, then closes the bracket around the edge. Each round is worked out afresh
from the evidence, so a verdict that a later run revises sends it back to the stage that it needs.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from halfstep.studies.analysis import misuse, valley
from halfstep.studies.analysis.baseline import CLEAR
from halfstep.studies.analysis.evidence import NEAR_BEST
from halfstep.studies.analysis.losses import HEAD
from halfstep.studies.analysis.run import Run
from halfstep.studies.results import Purpose
from halfstep.studies.search.lattice import typed
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.pruners import SHARES

UP, DOWN = 1, -1
TRIES = 2
"""Failed trials at one step size after which the search goes around it."""
NEARBY = 8
"""Octaves from the origin within which strides stay short."""
FAR = 256
FLAT_FROM, FLAT_TO = 1e-5, 1e9
"""How far a search follows a loss that stands still."""
WORTH_A_RUN = 0.05
"""The gain in score, in units of `Evidence.scale`, for which the parabola's vertex is run."""
CHEAP = 0.4
"""Where runs diverge within this share of the steps, a cut that is too high costs little."""


class EdgeSearch:
    """Works out the next round from the trials so far."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.plan, self.evidence = ledger, ledger.plan, ledger.evidence
        self.lattice, self.width = self.plan.lattice, self.plan.width
        runs = [run for run in self.evidence.runs if run.primary]
        self._failures = Counter(run.step_size for run in self.evidence.failed if run.primary)
        self._pruned = {run.step_size for run in runs if run.losses.ending == "pruned"}
        self._given_up = {size for size, count in self._failures.items() if count >= TRIES}
        # A run that met its ceiling has no verdict if the run that set the ceiling lost its own.
        ended = {run.step_size for run in runs if run.finished or run.losses.ending == "stopped"}
        judged = {run.step_size for run in self.evidence.diverged if run.primary}
        stable = {run.step_size for run in self.evidence.stable}
        self._settled = (ended - set(self._failures)) | judged | stable | self._given_up

    def next_round(self) -> list[Proposal]:
        """Up to `width` proposals, the most useful first; none when the study is done."""
        found: dict[float, Proposal] = {}
        for purpose, step_sizes in self._stages():
            for size in self._fresh(step_sizes):
                prunable = not (self.plan.traits.cheap or size in self._pruned)
                found.setdefault(size, Proposal(purpose, size, prunable=prunable))
            if len(found) >= self.width:
                break
        return list(found.values())[: self.width] or self._confirm()

    @cached_property
    def surrounded(self) -> bool:
        """Whether the best run has worse ones, or a bound, on both sides."""
        leader = self.evidence.leader
        if leader is None:
            return False
        (low, high), (lower, upper) = self.plan.search.bounds, self._neighbours(leader)
        above = upper is not None or leader.step_size >= high or leader.losses.saturated
        return above and (lower is not None or leader.step_size <= low)

    @property
    def recommendation_stands(self) -> bool:
        """Whether only the edge is left to find."""
        evidence = self.evidence
        # Next to the edge, closing the bracket may yet find a better step size, or forbid this one.
        inland = (
            evidence.leader is evidence.choice and evidence.leader not in evidence.below_edge[-1:]
        )
        return inland and self.surrounded and not self._fresh([*self._walk(), *self._vertex()])

    def _stages(self) -> Iterator[tuple[Purpose, list[float]]]:
        if self.evidence.best is None:
            yield "widen", self._find_progress()
            return
        yield "search", self._walk()
        yield "below", self._vertex()
        yield "widen", self._find_edge()
        narrowing = self._narrow()
        yield "narrow", narrowing
        if (edge := self.evidence.gamma_div) and not self._fresh(narrowing):
            yield "half", [edge / 2] if edge / 2 >= self.plan.search.bounds[0] else []
            yield (
                "below",
                []
                if self.evidence.choice or edge / 2 not in self._settled
                else self._beyond(DOWN, 2),
            )

    @property
    def _stops_early(self) -> bool:
        """Whether a run that collapses will be pruned at a small share of its cost."""
        return not self.plan.traits.cheap and (self.ledger.length or 0) >= 1 / SHARES[0]

    def _fresh(self, step_sizes: list[float]) -> list[float]:
        return [size for size in self.plan.bounded(step_sizes) if size not in self._settled]

    def _neighbours(self, run: Run) -> tuple[Run | None, Run | None]:
        return valley.neighbours(self.evidence, run)

    def _find_progress(self) -> list[float]:
        """With no clear progress yet, look wherever the loss is not known to stand still."""
        runs = self.evidence.told
        if not runs or runs[0].rose or runs[0] in self.evidence.diverged:
            return self._beyond(DOWN, 3)
        lowest, top = runs[0], runs[-1]
        change = next((pair for pair in pairwise(runs) if _differ(*pair)), None)
        within = self._between(change[0].step_size, change[1].step_size, 4) if change else []
        rose = any(run.rose for run in runs)
        far = FLAT_TO * (self.plan.traits.guess or 1)
        up = (
            [] if rose or top.step_size >= far else self._beyond(UP, 8 if misuse.alike(runs) else 4)
        )
        # A dead network is flat too, so only a loss that did not move at all rules out less.
        unmoved = abs(lowest.progress) <= lowest.rounding and lowest.step_size <= misuse.GENTLE
        deep = lowest.step_size <= min(FLAT_FROM, self.plan.origin / 16)
        down = [] if unmoved or deep else self._beyond(DOWN, 4, grow=False)
        came_up = top.step_size / self.plan.origin >= self.plan.origin / lowest.step_size
        hint = max(runs, key=lambda run: run.progress - 2 * run.losses.tail_error)
        promising = hint is top and top.progress > 2 * top.losses.tail_error
        return _in_turn(within, *((down, up) if came_up and not promising else (up, down)))

    def _walk(self) -> list[float]:
        """Go towards a better score, until the best run has worse ones close on both sides."""
        evidence, leader = self.evidence, self.evidence.leader
        if leader is None:
            return self._beyond(DOWN, 3)
        lower, upper = self._neighbours(leader)
        if misuse.alike(evidence.told):
            gentle = evidence.told[0].step_size <= misuse.GENTLE
            return self._beyond(UP if gentle else DOWN, 8)
        series = evidence.series(leader)
        overfits = bool(series and series is not leader.losses and series.turned_up)
        up = self._beyond(UP, 3 if _slow(leader) else 2) if upper is None else []
        up = [size for size in up if size <= evidence.reach and not leader.losses.saturated]
        down = []
        if self._may_lie_below(leader):
            lowest = evidence.told[0]
            down = self._beyond(DOWN, 3 if lowest.flat or lowest.rose else 2)
            down = down[: (self.width + 3) // 4]
            if not self.plan.traits.cheap and not (lowest.rose or lowest.flat):
                down = [typed(size) if size != self.plan.search.low else size for size in down]
        gaps = [
            self._between(leader.step_size, run.step_size, self.plan.gap)
            for run in (upper, lower)
            if run and not (evidence.ties(run, leader) and run.arrival == leader.arrival)
        ]
        if window := self._fresh(self._below_the_plateau()):
            return window
        return _in_turn(*((down, up) if overfits or leader.flat else (up, down)), *gaps)

    def _may_lie_below(self, leader: Run) -> bool:
        """Whether a step size below all those tried could do better, or change a verdict."""
        evidence, lowest = self.evidence, self.evidence.told[0]
        best = evidence.best
        assert best is not None
        if lowest is leader:
            return leader.progress > NEAR_BEST * best.progress
        if not lowest.finished or self.plan.traits.quadratic:
            return False
        # Chaos can hide a calm valley below it.
        wild = lowest.rose or lowest.rise(lowest.losses.peak) > best.progress
        return wild or self._may_be_dead(lowest)

    def _below_the_plateau(self) -> list[float]:
        """A collapse looks like convergence: training may work just below where runs go flat."""
        flat = list(filter(self._may_be_dead, self.evidence.below_edge))
        if len(flat) < 2 or self.plan.traits.sharp:
            return []
        lower, _ = self._neighbours(flat[0])
        return self._between(lower.step_size, flat[0].step_size, 2) if lower else []

    def _may_be_dead(self, run: Run) -> bool:
        best = self.evidence.best or run
        return (
            run.flat
            and run.clear
            and self.evidence.near_best(run)
            and run.progress > best.progress / 2
        )

    def _vertex(self) -> list[float]:
        """The bottom of the parabola through the best run, once, if it promises enough."""
        evidence, leader = self.evidence, self.evidence.leader
        if leader is None or leader.flat or self._fresh(self._walk()):
            return []
        if any(entry.proposal.purpose == "below" for entry in self.ledger.entries):
            return []
        size, gain = valley.vertex(evidence, leader)
        size = self.lattice.shift(size, 0) if self.plan.traits.cheap else typed(size)
        apart = all(abs(math.log2(size / run.step_size)) > 0.3 for run in evidence.told)
        worthwhile = gain > WORTH_A_RUN * evidence.scale(leader)
        allowed = size <= (evidence.gamma_div or math.inf) / 2
        return [size] if apart and worthwhile and allowed else []

    def _find_edge(self) -> list[float]:
        evidence = self.evidence
        if evidence.edge or any(run.losses.saturated for run in evidence.stable):
            return []
        top, reach = evidence.stable[-1], math.inf if self.plan.traits.sharp else evidence.reach
        if top.step_size >= reach / 2:
            # One far run tells a method that never diverges from one with a distant edge.
            tried = max([top.step_size, *self._settled]) > FAR * reach / 16
            return [] if tried else [self.lattice.shift(reach, math.log2(FAR))]
        # A run that diverges is stopped early, so too high costs less than too low.
        further = self._beyond(UP, 4 if self._stops_early and evidence.near_best(top) else 2)
        last = self.lattice.shift(reach, 0) / 2 if math.isfinite(reach) else reach
        return [size if size <= reach else max(last, reach / 2) for size in further]

    def _narrow(self) -> list[float]:
        edge, stable = self.evidence.edge, self.evidence.largest_stable
        if edge is None or stable is None:
            return []
        even = self._between(stable, edge.step_size, 1 + self.plan.tolerance)
        early = self._stops_early or edge.losses.steps < CHEAP * (self.ledger.length or 0)
        if self.width > 1 or not even or not (early or not edge.primary):
            return even
        inside = self._fresh(self.lattice.inside(stable, edge.step_size))
        # If a further seed set the edge, the study's own will most likely hold just below it.
        return [inside[-max((len(inside) + 1) // 4, 1) if edge.primary else -1]]

    def _confirm(self) -> list[Proposal]:
        """Run the choice on further seeds, unless the code turns out to ignore them."""
        choice, seeds = self.evidence.choice, self.plan.seeds
        if choice is None or not seeds:
            return []
        if not self.plan.traits.takes_seed:
            glances = (
                (entry.task.step_size, losses.head)
                for entry, losses in self.ledger.ended
                if entry.proposal.purpose == "check" and entry.task.seed == seeds[0]
            )
            if (glance := next(glances, None)) is None:
                return [Proposal("check", choice.step_size, seeds[0], max_losses=HEAD)]
            if glance in [(run.step_size, run.losses.head) for run in self.evidence.stable]:
                return []
        done = self.evidence.seeds(choice.step_size)
        return [Proposal("confirm", choice.step_size, s) for s in seeds[len(done) :]][: self.width]

    def _beyond(self, direction: int, octaves: int, *, grow: bool = True) -> list[float]:
        """Step sizes past all those tried, in strides that grow as the search goes on that way."""
        known = [run.step_size for run in self.evidence.told]
        end = (max if direction == UP else min)(known, default=self.plan.origin * 2**-direction)
        failed = sorted(size for size in self._failures if (size - end) * direction > 0)
        if failed and not self._given_up.intersection(failed):
            return failed[::direction][:1]
        if len(failed) > TRIES and direction == UP:
            return []
        end = failed[::direction][-1] if failed else end
        gone = math.log2(end / self.plan.origin) * direction
        if grow and gone >= NEARBY:
            octaves = max(octaves, round(gone / 2 / math.sqrt(self.width)))
        octaves = 2 if failed and direction == UP else octaves
        strides = (min(octaves * k, 256) for k in range(1, self.width + 1))
        return [self.lattice.shift(end, direction * stride) for stride in strides]

    def _between(self, one: float, other: float, ratio: float) -> list[float]:
        """The fewest step sizes that cut a gap down to `ratio` in the fewest rounds."""
        low, high = sorted((one, other))
        # Rounding a step size to two digits must not ask for another run.
        if high <= low * ratio * (1.06 if ratio > 2 else 1 + 1e-12):
            return []
        if sum(low < size < high for size in self._given_up) > 1:
            return []
        inside = self._fresh(self.lattice.inside(low, high))
        stride = max(math.floor(math.log2(ratio) * self.lattice.per_octave + 1e-9), 1)
        parts = max(math.ceil((len(inside) + 1) / stride), 2)
        rounds = math.ceil(math.log(parts, self.plan.cuts + 1) - 1e-9)
        count = min(math.ceil(parts ** (1 / rounds) - 1e-9) - 1, len(inside))
        return [inside[(len(inside) + 1) * k // (count + 1) - 1] for k in range(1, count + 1)]


def _in_turn(*lists: list[float]) -> list[float]:
    """The first of each list, then the second of each, and so on."""
    return [items[k] for k in range(max(map(len, lists))) for items in lists if k < len(items)]


def _slow(run: Run) -> bool:
    """Whether most of its progress was still to come after a third of its steps."""
    return run.losses.count > 2 and run.to_come(1 / 3) > 0.4 * run.progress


def _differ(one: Run, other: Run) -> bool:
    """Whether two runs without clear progress ended at plainly different losses."""
    noise = CLEAR * math.hypot(one.error, other.error) + one.rounding
    return other.rose or abs(one.progress - other.progress) > noise
