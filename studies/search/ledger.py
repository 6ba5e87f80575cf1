"""A study's trials as they come in, and the evidence that they give."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from halfstep.studies.analysis import baseline
from halfstep.studies.analysis.baseline import Baseline
from halfstep.studies.analysis.evidence import Evidence, weigh
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.analysis.verdict import Run
from halfstep.studies.results import Trial, Verdict
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.tasks import Task


@dataclass
class Entry:
    """One trial: its latest task, and the losses of each task that has ended."""

    proposal: Proposal
    task: Task
    rungs: list[Losses] = field(default_factory=list)
    running: bool = True
    paused: bool = False
    """Whether Hyperband may still let it go on."""
    first_verdict: Verdict | None = None
    asked: datetime = field(default_factory=datetime.now)
    told: datetime | None = None


class Ledger:
    """The trials of one study, by number."""

    def __init__(self, plan: Plan, entries: Iterable[Entry] = ()) -> None:
        self.plan = plan
        self.entries = list(entries)
        self._probes: dict[int, list[Losses]] = {}

    def record(self, number: int, losses: Losses) -> None:
        """Enter the losses of a trial's latest task."""
        entry = self.entries[number]
        entry.rungs.append(losses)
        entry.running, entry.told = False, datetime.now()
        if entry.proposal.purpose == "baseline":
            self._probes.setdefault(entry.task.seed, []).append(losses)
        self.__dict__.pop("_judged", None)

    def probes(self, seed: int) -> list[Losses]:
        """The runs made to measure this seed's baseline."""
        return self._probes.get(seed, [])

    @property
    def evidence(self) -> Evidence:
        """What the trials that have ended say."""
        return self._judged[0]

    @property
    def start(self) -> float | None:
        """The loss at the start, if it is known."""
        measured = baseline.from_probes(self.probes(self.plan.seed))
        starts = (entry.rungs[0].start for entry in self.entries if entry.rungs)
        return measured.value if measured else next(starts, None)

    @property
    def total_steps(self) -> int:
        """The training steps so far. Lanes go on from rung to rung; users' code starts again."""
        counted = slice(-1 if self.plan.traits.cheap else 0, None)
        return sum(losses.steps for entry in self.entries for losses in entry.rungs[counted])

    def verdict(self, entry: Entry) -> Verdict | None:
        """The verdict on a trial as of now, or None while it is open."""
        if entry.running or entry.paused:
            return None
        return self.standing(entry)

    def standing(self, entry: Entry) -> Verdict:
        """The verdict on a trial's latest losses."""
        if entry.proposal.purpose != "baseline":
            return self._judged[1][entry.task.number]
        endings: dict[str, Verdict] = {
            "failed": "failed",
            "not_finite": "diverged",
            "abandoned": "pruned",
        }
        return endings.get(entry.rungs[-1].ending, "stable")

    def trial(self, entry: Entry, study: str) -> Trial:
        """A trial as users see it."""
        last = entry.rungs[-1] if entry.rungs else Losses("complete")
        in_bracket = entry.proposal.bracket is not None
        return Trial(
            study=study,
            number=entry.task.number,
            step_size=entry.task.step_size,
            seed=entry.task.seed,
            purpose=entry.proposal.purpose,
            verdict=self.verdict(entry),
            loss=None if last.ending == "not_finite" else last.final,
            steps=last.steps,
            curve=list(last.curve),
            bracket=entry.proposal.bracket,
            rung=max(len(entry.rungs) - 1, 0) if in_bracket else None,
            message=last.message,
        )

    @cached_property
    def _judged(self) -> tuple[Evidence, dict[int, Verdict]]:
        measured = {seed: baseline.from_probes(probes) for seed, probes in self._probes.items()}
        fallback = measured.get(self.plan.seed) or Baseline(self.start or 0.0)
        runs = {
            entry.task.number: self._run(entry, measured.get(entry.task.seed) or fallback)
            for entry in self.entries
            if entry.rungs and entry.proposal.purpose != "baseline"
        }
        if fallback.spread:
            runs = _beside_neighbours(runs)
        evidence = weigh(list(runs.values()), edge_exists=self.plan.traits.sharp)
        return evidence, dict(zip(runs, evidence.verdicts, strict=True))

    def _run(self, entry: Entry, measured: Baseline) -> Run:
        losses, task = entry.rungs[-1], entry.task
        return Run(
            task.step_size,
            losses,
            measured if losses.start is None else Baseline(losses.start),
            full=task.steps == self.plan.steps and not entry.running,
            primary=task.seed == self.plan.seed,
        )


def _beside_neighbours(runs: dict[int, Run]) -> dict[int, Run]:
    """Tell each finished run how close to it the nearer of its neighbours ended."""
    ordered = sorted((n for n in runs if runs[n].finished), key=lambda n: runs[n].step_size)
    runs = dict(runs)
    for pair in pairwise(ordered):
        gap = abs(runs[pair[0]].progress - runs[pair[1]].progress)
        runs |= {n: replace(runs[n], apart=min(runs[n].apart, gap)) for n in pair}
    return runs
