"""One study, driven by ask and tell. It runs nothing, so it can be replayed from its trials."""

import optuna
from optuna.distributions import FloatDistribution

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.answer import answer
from halfstep.studies.driver.budget import Budget
from halfstep.studies.driver.context import Context
from halfstep.studies.results import Progress, Purpose, StudyResult
from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.rounds import rounds
from halfstep.studies.search.sampler import SearchSampler
from halfstep.studies.search.tasks import Task, Traits
from halfstep.studies.spec import Spec
from halfstep.studies.storage.recorder import Recorder, state_of, value_of

STAGES: dict[Purpose, tuple[float, str]] = {
    "baseline": (0.0, "measuring the loss at the start"),
    "search": (0.05, "searching"),
    "widen": (0.3, "looking for both sides of the edge"),
    "narrow": (0.5, "narrowing the edge"),
    "half": (0.75, "running half the edge"),
    "below": (0.8, "looking below the edge"),
    "confirm": (0.9, "confirming on further seeds"),
}


class Study:
    """Hands out tasks and takes their losses. Trials that are stored already are not handed out."""

    def __init__(
        self, spec: Spec, traits: Traits, context: Context, budget: Budget | None = None
    ) -> None:
        self.spec, self.traits, self.context = spec, traits, context
        plan = Plan(spec.search, traits, spec.steps, spec.seed)
        self._ledger = Ledger(plan)
        self._rounds = rounds(self._ledger)
        self._sampler = SearchSampler(plan)
        self._space = FloatDistribution(*spec.search.bounds, log=True)
        self._optuna = quiet_study(self._sampler)
        self._recorder = Recorder(context.store, context.name, self._ledger, self._space)
        self._open: dict[int, Task] = {}
        self._untold: list[Entry] = []
        self._done = self._cut_short = False
        self._stage = Progress()
        self._budget = budget or Budget()

    def pending(self) -> list[Task]:
        """The tasks that await their losses: none once the study is done."""
        while not self._open and not self._done:
            self._next_round()
        return list(self._open.values())

    def tell(self, task: Task, losses: Losses) -> None:
        """Take the losses of a pending task."""
        del self._open[task.number]
        self._ledger.record(task.number, losses)

    def spent(self) -> bool:
        """Whether the study's budget of time is used up."""
        return self._budget.seconds_left(self.spec.search) < 0

    def stop(self) -> None:
        """End the study with the trials that it has."""
        for task in list(self._open.values()):
            self.tell(task, Losses("abandoned"))
        self._cut_short = self._done = True
        self._close_trials(going_on=set())

    def save(self) -> None:
        """Store the trials that are new or changed."""
        self._recorder.save()

    def progress(self) -> Progress:
        """How far the study has come."""
        ended = len(self._ledger.entries) - len(self._open)
        counts = {"trials": ended, "total_steps": self._ledger.total_steps}
        return self._stage.model_copy(update=counts)

    def result(self) -> StudyResult:
        """The answer, which is also stored beside the trials."""
        result = answer(self._ledger, self.context.name, complete=not self._cut_short)
        notes = [*result.notes, *self.context.notes]
        result = result.model_copy(update={"notes": notes, "holds_for": self.spec.holds_for()})
        self._recorder.save(result)
        return result

    def _next_round(self) -> None:
        proposals = next(self._rounds, None)
        if proposals is None:
            self._done = True
            self._close_trials(going_on=set())
            return
        self._close_trials(going_on={p.resumes for p in proposals if p.resumes is not None})
        room = self.spec.search.max_trials - len(self._ledger.entries)
        fresh = [p for p in proposals if p.resumes is None]
        if fresh and (room <= 0 or self._cut_short):
            self.stop()
            return
        self._cut_short |= len(fresh) > room
        evidence = self._ledger.evidence
        tasks = [self._ask(p) for p in (fresh[:room] or proposals)]
        self._open = {task.number: task for task in tasks}
        for task in tasks:
            if (losses := self._recorder.stored(task)) is not None:
                self.tell(task, losses)
        if proposals:
            fraction, message = STAGES[proposals[0].purpose]
            self._stage = Progress(
                message=message,
                fraction=max(fraction, self._stage.fraction),
                gamma_div=evidence.gamma_div,
                largest_stable=evidence.largest_stable,
            )

    def _ask(self, proposal: Proposal) -> Task:
        ledger = self._ledger
        if proposal.resumes is None:
            self._sampler.proposal = proposal
            trial = self._optuna.ask({"step_size": self._space})
            number, step_size = trial.number, trial.params["step_size"]
        else:
            number = proposal.resumes
            step_size = ledger.entries[number].task.step_size
        task = Task(
            number,
            step_size,
            seed=self.spec.seed if proposal.seed is None else proposal.seed,
            steps=proposal.steps or self.spec.steps,
            ceiling=None if proposal.max_losses else ledger.evidence.ceiling(step_size),
            max_losses=proposal.max_losses,
        )
        if proposal.resumes is None:
            ledger.entries.append(Entry(proposal, task))
            self._untold.append(ledger.entries[number])
        entry = ledger.entries[number]
        entry.task, entry.running, entry.paused = task, True, task.steps < self.spec.steps
        return task

    def _close_trials(self, going_on: set[int]) -> None:
        """Tell Optuna of each trial that will run no further."""
        for entry in self._untold:
            if entry.task.number not in going_on:
                entry.paused = False
                verdict = entry.first_verdict = self._ledger.standing(entry)
                value = value_of(verdict, entry.rungs[-1].final)
                told = None if verdict == "pruned" else value
                self._optuna.tell(entry.task.number, told, state_of(verdict))
        self._untold = [entry for entry in self._untold if entry.task.number in going_on]


def quiet_study(sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    """A new Optuna study in memory, without the line that Optuna logs for it."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(level, optuna.logging.WARNING))
    try:
        return optuna.create_study(sampler=sampler, direction="minimize")
    finally:
        optuna.logging.set_verbosity(level)
