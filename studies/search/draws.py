"""The trials with which the grid, random and Hyperband searches open, as Optuna draws them."""

import math

from optuna.distributions import FloatDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import Trial

from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.pruners import HyperbandPruner
from halfstep.studies.search.samplers import GridSampler, quiet_study
from halfstep.studies.search.settings import Grid, Hyperband, Random

ROUNDS_AHEAD = 4
"""Parallel slots get this many trials each at once, so that few stand idle between rounds."""


class Draws:
    """They depend on no result, so all are asked for at once. Hyperband needs a run's length."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, search = ledger, ledger.plan.search
        self.hyperband: HyperbandPruner | None = None
        sampler: BaseSampler = RandomSampler(ledger.plan.seed)
        span, count = search.span, search.trials if isinstance(search, Random) else 0
        if isinstance(search, Grid):
            values = sorted(set(search.values or _decades(*span)))
            sampler, span, count = GridSampler({"step_size": values}), search.bounds, len(values)
        elif isinstance(search, Hyperband):
            self.hyperband = HyperbandPruner(search, ledger.length or 1)
            count = self.hyperband.trials
        # Hyperband picks brackets by the study's name, so that must follow from the spec.
        study = quiet_study(sampler, f"halfstep-{ledger.plan.seed}")
        trials = [
            study.ask({"step_size": FloatDistribution(*span, log=True)}) for _ in range(count)
        ]
        self._trials: dict[Proposal, Trial] = {}
        for trial, drawn in zip(trials, study.get_trials(deepcopy=False), strict=True):
            bracket = self.hyperband.bracket(study, drawn) if self.hyperband else None
            self._trials[Proposal("search", drawn.params["step_size"], bracket=bracket)] = trial
        self._order = list(self._trials)
        if isinstance(search, Grid):
            # A run is judged beside smaller step sizes, which also set its ceiling.
            self._order.sort(key=lambda proposal: proposal.step_size)
        study.pruner = self.hyperband or study.pruner
        for entry in ledger.entries if self.hyperband else ():
            for rung, value in enumerate(entry.reports if entry.proposal in self._trials else ()):
                self.outranked(entry.proposal, rung, value)

    def next_round(self) -> list[Proposal]:
        """Some of those that have not begun."""
        plan, entries = self._ledger.plan, self._ledger.entries
        begun = {entry.task.step_size for entry in entries if not entry.proposal.probes}
        left = [proposal for proposal in self._order if proposal.step_size not in begun]
        if self.hyperband and plan.traits.cheap:
            return left
        return left[: plan.width * (ROUNDS_AHEAD if plan.width > 1 else 1)]

    def __contains__(self, proposal: Proposal) -> bool:
        return proposal in self._trials

    def outranked(self, proposal: Proposal, rung: int, value: float) -> bool:
        """Report a trial's value at a rung of its bracket, and hear whether it is pruned."""
        assert self.hyperband is not None
        trial = self._trials[proposal]
        trial.report(value, self.hyperband.resource((proposal.bracket or 0) + rung))
        return trial.should_prune()


def _decades(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [low, *(value for k in powers if low < (value := float(f"1e{k}")) < high), high]
