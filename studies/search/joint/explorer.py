"""Asks an Optuna sampler for other settings, and tells it how they did."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from optuna import Study
from optuna.samplers import BaseSampler
from optuna.trial import Trial, TrialState

from halfstep.studies.search.joint.ledger import JointLedger
from halfstep.studies.search.joint.sampler import GUESSED
from halfstep.studies.search.joint.standing import Standing, with_step_size
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.samplers import quiet_study
from halfstep.studies.search.space import STEP_SIZE, Space, key
from halfstep.studies.search.tasks import Setting

REPEATS = 10
"""Further draws of runs that were made already, after which a sampler has nothing new."""


class Explorer:
    """Its study in memory lasts, since some samplers keep their state there."""

    def __init__(self, ledger: JointLedger, sampler: Callable[[Space], BaseSampler]) -> None:
        self._ledger, self._sampler = ledger, sampler
        self._asked: dict[str, Trial] = {}
        self._values: dict[str, float | None] = {}

    def propose(self, count: int) -> list[Proposal]:
        """Up to `count` runs that have not been made."""
        self._tell()
        proposals: list[Proposal] = []
        for _ in range(count + len(self._values) + REPEATS):
            trial = self._study.ask(self._space.distributions)
            setting = self._space.setting(trial.params)
            if (name := key(setting)) in self._values or name in self._asked:
                self._end(trial, self._values.get(name))
                continue
            self._asked[name], step_size = trial, setting.pop(STEP_SIZE)
            prunable = _lasts_as_long(self._ledger, setting)
            proposals.append(Proposal("explore", step_size, prunable=prunable, setting=setting))
            if len(proposals) == count:
                break
        return proposals

    @cached_property
    def _space(self) -> Space:
        return with_step_size(self._ledger)

    @cached_property
    def _study(self) -> Study:
        return quiet_study(self._sampler(self._space))

    def _tell(self) -> None:
        standing = Standing(self._ledger)
        for tried in standing.tried:
            task = tried.entry.task
            if (name := key({STEP_SIZE: task.step_size, **task.setting})) in self._values:
                continue
            ended = standing.trial(tried)
            self._values[name] = ended.value
            if trial := self._asked.pop(name, None):
                trial.set_user_attr(GUESSED, ended.user_attrs[GUESSED])
                self._end(trial, ended.value)
            else:
                self._study.add_trial(ended)

    def _end(self, trial: Trial, value: float | None) -> None:
        # A sampler that has run out of points tries to stop `study.optimize`, which is not running.
        with suppress(RuntimeError):
            self._study.tell(trial, value, TrialState.FAIL if value is None else None)


def _lasts_as_long(ledger: JointLedger, setting: Setting) -> bool:
    """Whether a run of this setting is known to have as many steps, so that curves compare."""
    whole, space = ledger.whole, ledger.plan.space
    assert space is not None
    if any(abs(losses.steps / (ledger.length or 1) - 1) > 0.1 for _, losses in whole):
        return False
    seen = {name: {key({name: e.task.setting[name]}) for e, _ in whole} for name in setting}
    return all(
        key({name: value}) in seen[name] or (space.axes[name].ordered and len(seen[name]) > 1)
        for name, value in setting.items()
    )
