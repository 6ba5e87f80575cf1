"""A whole search: Optuna's samplers draw each step size, and its pruners stop runs."""

from optuna.distributions import FloatDistribution
from optuna.pruners import BasePruner
from optuna.trial import Trial

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.search.aimed import aimed_round
from halfstep.studies.search.draws import Draws
from halfstep.studies.search.edge import next_round
from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.opening import first_round
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.probes import broken, probes
from halfstep.studies.search.pruners import LOSSES, EdgePruner, looks
from halfstep.studies.search.samplers import EdgeSampler, quiet_study
from halfstep.studies.search.settings import Aimed, Edge, Hyperband
from halfstep.studies.search.tasks import Task


class Searcher:
    """Goes on from whatever trials the ledger holds, as it would have had it run them itself."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._sampler = EdgeSampler()
        self._study = quiet_study(self._sampler)
        if ledger.entries:
            self._study.pruner = self._pruner(ledger.entries[-1].proposal)
        self._space = FloatDistribution(*ledger.plan.search.bounds, log=True)
        self._trials: dict[int, Trial] = {}
        self._draws: Draws | None = None
        self._draw()

    def propose(self, room: float) -> list[Proposal]:
        """The next round; none when the search is done. The budgets allow `room` more runs."""
        return self._of_step_size(self._ledger)

    def _of_step_size(self, ledger: Ledger) -> list[Proposal]:
        if broken(ledger):
            return []
        if needed := probes(ledger) if ledger.ended else first_round(ledger.plan):
            return needed
        if again := _current_again(ledger):
            return again
        self._draw()
        if self._draws and (drawn := self._draws.next_round()):
            return drawn
        if isinstance(ledger.plan.search, Aimed):
            return aimed_round(ledger)
        # Hyperband's rungs are shares of a full run, so until there is one, look for it.
        waiting = isinstance(ledger.plan.search, Hyperband) and not self._draws
        return next_round(ledger) if ledger.plan.search.refine or waiting else []

    def begin(self, proposals: list[Proposal]) -> list[Task]:
        """Enter a round's trials in the ledger."""
        self._study.pruner = self._pruner(proposals[0])
        tasks = []
        for proposal in proposals:
            ledger = self._ledger.at(proposal.setting)
            plan = ledger.plan
            checkpoints: tuple[int, ...] = ()
            if proposal.bracket is not None and self._draws and self._draws.hyperband:
                checkpoints = self._draws.hyperband.checkpoints(proposal.bracket)
            elif proposal.prunable and ledger.length:
                checkpoints = looks(ledger.length)
            step_size = proposal.step_size
            if not (self._draws and proposal in self._draws):
                step_size = self._ask(len(ledger.entries), proposal).params["step_size"]
            task = Task(
                len(ledger.entries),
                step_size,
                seed=plan.seed if proposal.seed is None else proposal.seed,
                steps=plan.steps,
                ceiling=None if proposal.probes else ledger.evidence.ceiling(step_size),
                max_losses=proposal.max_losses,
                checkpoints=checkpoints,
                judged_by=ledger.judged_by,
                sources=ledger.sources,
                current=plan.traits.current,
                setting=plan.setting,
            )
            ledger.entries.append(Entry(proposal, task))
            tasks.append(task)
        return tasks

    def goes_on(self, entry: Entry, losses: Losses) -> bool:
        """Report a trial's losses for each checkpoint that it has newly passed."""
        passed = sum(checkpoint <= losses.steps for checkpoint in entry.task.checkpoints)
        value = (losses.score if losses.score and losses.score.count else losses).tail
        while losses.count and not entry.told_to_stop and len(entry.reports) < passed:
            entry.reports.append(value)
            if self._prunes(entry, losses):
                entry.told_to_stop = True
        # A trial that is run again, after a kill, is stopped where it was before.
        return not (entry.told_to_stop and passed >= len(entry.reports))

    def _pruner(self, proposal: Proposal) -> BasePruner:
        """The pruner of the round that holds this proposal."""
        return EdgePruner(self._ledger.at(proposal.setting).evidence)

    def _prunes(self, entry: Entry, losses: Losses) -> bool:
        number, rung, value = entry.task.number, len(entry.reports) - 1, entry.reports[-1]
        if entry.proposal.bracket is not None and self._draws:
            return self._draws.outranked(entry.proposal, rung, value)
        trial = self._trials.get(number) or self._ask(number, entry.proposal)
        trial.report(value, entry.task.checkpoints[rung])
        trial.set_user_attr(LOSSES, losses)
        return trial.should_prune()

    def _ask(self, number: int, proposal: Proposal) -> Trial:
        self._sampler.proposal = proposal
        self._trials[number] = self._study.ask({"step_size": self._space})
        return self._trials[number]

    def _draw(self) -> None:
        search, length = self._ledger.plan.search, self._ledger.length
        ready = length if isinstance(search, Hyperband) else not isinstance(search, Edge)
        if ready and self._draws is None:
            self._draws = Draws(self._ledger)


def _current_again(ledger: Ledger) -> list[Proposal]:
    """The answer is compared with the current step size, so one failure must not lose it."""
    current, evidence = ledger.plan.current, ledger.evidence
    runs = [run for run in evidence.runs if run.step_size == current and run.primary]
    failed = len(runs) == 1 and runs[0] in evidence.failed
    return [Proposal("search", current)] if current and failed else []
