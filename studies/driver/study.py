"""One study, driven by ask and tell. It runs nothing, and goes on from its stored trials."""

import hashlib
import json
import math
import statistics
import time
from dataclasses import replace
from threading import RLock

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.answer import answer
from halfstep.studies.driver.context import Context
from halfstep.studies.results import Progress, Purpose, StudyResult, Trial
from halfstep.studies.search.edge import recommendation_stands
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.searcher import Searcher
from halfstep.studies.search.space import key
from halfstep.studies.search.tasks import Setting, Task, Traits
from halfstep.studies.spec import Spec
from halfstep.studies.storage.recorder import Recorder

STAGES: dict[Purpose, tuple[float, str]] = {
    "baseline": (0.05, "measuring the loss at the start"),
    "check": (0.05, "checking that runs compare"),
    "search": (0.05, "searching"),
    "below": (0.4, "refining the best step size"),
    "widen": (0.3, "looking for both sides of the edge"),
    "narrow": (0.6, "narrowing the edge"),
    "half": (0.8, "running half the edge"),
    "explore": (0.3, "trying other settings"),
    "confirm": (0.9, "confirming on further seeds"),
}
MOST_SHOWN = 16
USUAL_RUNS = {False: 6, True: 12}
"""What a study usually costs, without and with `thorough`."""
FEWEST_ROUNDS = 3
BUDGETS = {"budget", "max_runs", "max_trials"}
AFRESH = (
    "The spec, the code or halfstep itself has changed since this study's earlier trials, so it"
    " started afresh. Those trials are kept apart."
)


class Study:
    """Hands out tasks and takes their losses. Any thread may report on a task."""

    def __init__(
        self,
        spec: Spec,
        traits: Traits,
        context: Context,
        source: str = "",
        setting: Setting | None = None,
    ) -> None:
        """`source` identifies the code or data, whose trials are never mixed with another's.

        Every task carries `setting`.
        """
        self.spec, self.traits, self.context = spec, traits, context
        self._ledger = self._new_ledger(
            Plan(spec.search, traits, spec.steps, spec.seed, setting or {})
        )
        source += key(setting) if setting else ""
        self._recorder = Recorder(context.store, context.name, self._ledger, _origin(spec, source))
        self.started_afresh = not self._recorder.restore()
        self._searcher = self._new_searcher()
        self._open = {e.task.number: e.task for e in self._ledger.entries if e.losses is None}
        self._running: dict[int, Losses] = {}
        self._lock = RLock()
        self._done = self._out_of_budget = False
        self._stage = Progress()
        self._round_began = time.time()
        self._run_seconds: list[float] = []

    def pending(self) -> list[Task]:
        """The tasks that await their losses: none once the study is done."""
        if not self._open and not self._done:
            self._next_round()
        return list(self._open.values())

    def report(self, task: Task, losses: Losses) -> bool:
        """Take a pending task's losses so far, and say whether it should go on."""
        with self._lock:
            self.show(task, losses)
            return self._searcher.goes_on(self._ledger.entries[task.number], losses)

    def show(self, task: Task, losses: Losses) -> None:
        """Note how far a pending task has come."""
        with self._lock:
            if task.number in self._open:
                self._running[task.number] = losses

    def tell(self, task: Task, losses: Losses) -> None:
        """Take the losses of a pending task."""
        with self._lock:
            del self._open[task.number]
            self._running.pop(task.number, None)
            self._ledger.record(task.number, losses)
            if losses.steps == self._ledger.length:
                self._run_seconds.append(time.time() - self._round_began)

    def spent(self) -> bool:
        """Whether the job's budget of time is used up."""
        return self.context.budget.seconds_left(self.spec.search) < 0

    def stop(self) -> None:
        """End the study with the trials that it has."""
        for task in list(self._open.values()):
            so_far = self._running.get(task.number, Losses("abandoned"))
            self.tell(task, replace(so_far, ending="abandoned"))
        self._out_of_budget = self._done = True

    def save(self) -> None:
        """Store the trials that are new or changed."""
        with self._lock:
            self._recorder.save()

    def progress(self) -> Progress:
        """How far the study has come."""
        with self._lock:
            ledger = self._ledger
            counts = {
                "trials": len(ledger.ended),
                "total_steps": ledger.total_steps,
                "runs": ledger.runs,
                "length": ledger.length,
                "outlook": self._outlook(),
                "running": [
                    self._under_way(number, losses)
                    for number, losses in list(self._running.items())[:MOST_SHOWN]
                ],
            }
            return self._stage.model_copy(update=counts)

    def result(self) -> StudyResult:
        """The answer, which is also stored beside the trials."""
        result = self._answer()
        notes = [*result.notes, *[AFRESH] * self._recorder.set_aside, *self.context.notes]
        result = result.model_copy(update={"notes": notes, "holds_for": self.spec.holds_for()})
        self.context.budget.runs += result.runs or 0.0
        self._recorder.save(result)
        return result

    def _new_ledger(self, plan: Plan) -> Ledger:
        return Ledger(plan)

    def _new_searcher(self) -> Searcher:
        return Searcher(self._ledger)

    def _answer(self) -> StudyResult:
        return answer(self._ledger, self.context.name, out_of_budget=self._out_of_budget)

    def _usual_runs(self) -> float:
        return USUAL_RUNS[self.spec.search.thorough]

    def _under_way(self, number: int, losses: Losses) -> Trial:
        trial = self._ledger.trial(self._ledger.entries[number], self.context.name, losses)
        return trial.model_copy(update={"step_size": losses.own_step_size or trial.step_size})

    def _outlook(self) -> str:
        """It follows from the first full run alone, so that it is said once."""
        first = next((entry for entry, _ in self._ledger.whole), None)
        if not (self.context.reading and first and first.told):
            return ""
        search, seconds = self.spec.search, (first.told - first.asked).total_seconds()
        outlook = f"Reading {self.context.reading[0]}. A run takes {_duration(seconds)}"
        if search.name != "edge":
            return f"{outlook}."
        rounds = max(self._usual_runs() / self._ledger.plan.width, FEWEST_ROUNDS)
        total = min(min(rounds, search.max_runs or rounds) * seconds, search.budget or math.inf)
        return f"{outlook}, so the study should take about {_duration(total)}."

    def _next_round(self) -> None:
        ledger = self._ledger
        for entry, _ in ledger.ended:
            entry.first_verdict = entry.first_verdict or ledger.verdict(entry)
        wanted = self._searcher.propose(self._room())
        proposals = self._affordable(wanted)
        if not proposals:
            self._done, self._out_of_budget = True, bool(wanted)
            return
        self._stage = self._stage_of(proposals[0])
        self._round_began = time.time()
        self._open = {task.number: task for task in self._searcher.begin(proposals)}

    def _stage_of(self, proposal: Proposal) -> Progress:
        evidence, (fraction, message) = self._ledger.evidence, STAGES[proposal.purpose]
        stands = not self.traits.cheap and recommendation_stands(self._ledger)
        return Progress(
            message=message,
            fraction=max(fraction, self._stage.fraction),
            recommended=evidence.choice.step_size if stands and evidence.choice else None,
            gamma_div=evidence.gamma_div,
            largest_stable=evidence.largest_stable,
        )

    def _room(self) -> float:
        """How many more full runs the budgets allow."""
        ledger, search, budget = self._ledger, self.spec.search, self.context.budget
        timed = self._run_seconds and not self.traits.cheap
        a_run = statistics.median_low(self._run_seconds) if timed else 0.0
        rounds = budget.seconds_left(search) / max(a_run, 1e-9)
        # A round of parallel runs may be cut off: some of them can still tell something.
        in_time = (
            rounds if ledger.plan.width == 1 else math.ceil(min(rounds, 1e9)) * ledger.plan.width
        )
        # A probe's few losses must not cost a whole run of the budget.
        return min(budget.runs_left(search) - ledger.runs + 0.05, in_time)

    def _affordable(self, wanted: list[Proposal]) -> list[Proposal]:
        """Those that the budgets let run to their end: a run that is cut off tells nothing."""
        ledger, runs, length = self._ledger, self._room(), self._ledger.length
        taken: list[Proposal] = []
        trials = self.spec.search.max_trials - sum(
            not entry.proposal.probes for entry in ledger.entries
        )
        for proposal in wanted:
            trials -= not proposal.probes
            share = min((proposal.max_losses or math.inf) / (length or 1), 1.0)
            if trials < 0 or share > runs:
                break
            runs -= share
            taken.append(proposal)
        return taken


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _origin(spec: Spec, source: str) -> str:
    """A digest of all that gives trials their meaning. A study may go on with a larger budget."""
    fields = spec.model_dump(mode="json", exclude_defaults=True, exclude={"name", "problem"})
    fields["search"] = spec.search.model_dump(mode="json", exclude_defaults=True, exclude=BUDGETS)
    # A command's words may hold secrets, and its runner's `source` covers them.
    problem = spec.problem.model_dump(mode="json", exclude_defaults=True, exclude={"argv", "env"})
    optimizer = spec.optimizer.model_dump(mode="json", exclude_defaults=True)
    constraint = spec.constraint and spec.constraint.model_dump(mode="json")
    names = [part.name for part in (spec.problem, spec.optimizer, spec.search)]
    parts = [fields, problem, optimizer, constraint, names, source]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
