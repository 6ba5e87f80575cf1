"""A study of the user's code that searches other settings together with the step size."""

import copy
import math
from dataclasses import replace

from optuna import samplers

from halfstep.optimizers.errors import InputError
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.joint_answer import joint_answer, listed
from halfstep.studies.driver.study import STAGES, Study
from halfstep.studies.results import Progress, StudyResult
from halfstep.studies.search.joint.ledger import JointLedger
from halfstep.studies.search.joint.penalties import only_training_loss, refuse_penalties
from halfstep.studies.search.joint.sampler import NearbySampler
from halfstep.studies.search.joint.searcher import JointSearcher
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.samplers import GridSampler, quiet_study
from halfstep.studies.search.space import STEP_SIZE, Axis, Choices, Interval, Space
from halfstep.studies.search.tasks import Setting, Traits
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.settings.space import Hyperparameters, Range
from halfstep.studies.spec import Spec

OWN_RUNS = {False: 8, True: 14}
"""What the step size alone and the winner's check take, without and with `thorough`."""
RUNS_FOR_A_NAME = 4
FEWEST_ROUNDS = 6
SETTINGS_TO_A_RUN = 2
"""Runs that end at once cost no steps, but still a launch, so their number has a limit too."""
GIVE_VALIDATION = (
    "Have the code give or print a validation loss, named val_loss, or name its score, as in"
    " --metric val_acc. If its one loss is a validation loss, pass --metric loss"
)
BEGAN = (
    "The search began at {}, for want of a value in use that is in the range and trains. The gain,"
    " and the current step size, were measured from there."
)


def open_study(
    spec: Spec, traits: Traits, context: Context, source: str = "", setting: Setting | None = None
) -> Study:
    """The study that a spec asks for. A joint one begins at `setting`, as far as that goes."""
    joint = spec.hyperparameters and isinstance(spec.problem, CodeProblem)
    return (JointStudy if joint else Study)(spec, traits, context, source, setting)


def budget_of(spec: Spec) -> float:
    """The runs that a joint search may take. Refuses too few."""
    settings, search = spec.hyperparameters, spec.search
    assert settings is not None
    own, names = OWN_RUNS[search.thorough], len(settings.space)
    asked = settings.count if settings.trials or settings.sampler == "grid" else 0
    usual = max(own + max(RUNS_FOR_A_NAME * names, asked), FEWEST_ROUNDS * (search.width or 1))
    for field, given in ("max_runs", search.max_runs), ("max_trials", search.max_trials):
        if given and given < own + names:
            rule = f"must be at least {own + names} to search {names} more than the step size"
            raise InputError(f"{rule}, and {usual} is advised; got {given:g}", f"search.{field}")
    return search.max_runs or usual


class JointStudy(Study):
    _ledger: JointLedger

    def __init__(
        self, spec: Spec, traits: Traits, context: Context, source: str, setting: Setting | None
    ) -> None:
        assert spec.hyperparameters is not None
        self._settings: Hyperparameters = spec.hyperparameters
        ranges, self._runs = self._settings.space, budget_of(spec)
        given = {name: each.current for name, each in ranges.items() if each.current is not None}
        in_use = (setting or {}) | given
        self._space = Space({name: _axis(each, in_use.get(name)) for name, each in ranges.items()})
        if context.sampler:
            _try_out(context.sampler, self._space)
        search = spec.search.model_copy(update={"max_runs": self._runs})
        spec = spec.model_copy(update={"search": search})
        start = self._space.nearest(in_use) | given
        self._in_use = in_use
        super().__init__(spec, traits, context, source, start)

    def _new_ledger(self, plan: Plan) -> JointLedger:
        # Each round must leave the sampler others in which to use what it has learnt.
        width = max(min(plan.width, math.floor(self._runs / FEWEST_ROUNDS)), 1)
        search = plan.search.model_copy(update={"width": width})
        return JointLedger(replace(plan, search=search, space=self._space))

    def _next_round(self) -> None:
        assert isinstance(self.spec.problem, CodeProblem)
        whole = [losses for _, losses in self._ledger.whole]
        if whole and all(map(only_training_loss, whole)) and not self.spec.problem.metric:
            refuse_penalties(self._space.axes, GIVE_VALIDATION)
        super()._next_round()

    def _new_searcher(self) -> JointSearcher:
        most = self._settings.trials or SETTINGS_TO_A_RUN * self._runs
        return JointSearcher(self._ledger, self._sampler, most)

    def _sampler(self, space: Space) -> samplers.BaseSampler:
        # A study that goes on after a kill must not draw the same again.
        name, seed = self._settings.sampler, (self.spec.seed + len(self._ledger.entries)) % 2**32
        if self.context.sampler:
            return self.context.sampler
        if name == "grid" and (choice := self._ledger.opening.evidence.choice):
            return GridSampler({STEP_SIZE: [choice.step_size], **space.grid}, seed=seed)
        if name == "tpe":
            return samplers.TPESampler(n_startup_trials=0, multivariate=True, seed=seed)
        return samplers.RandomSampler(seed) if name else NearbySampler(space, self.spec.seed)

    def _answer(self) -> StudyResult:
        result = joint_answer(self._ledger, self.context.name, out_of_budget=self._out_of_budget)
        space = self._settings.model_dump(mode="json", include={"space"})
        base = self._ledger.base.plan.setting
        chosen = {name: value for name, value in base.items() if self._in_use.get(name) != value}
        notes = result.notes + [BEGAN.format(listed(chosen))] * bool(chosen)
        return result.model_copy(update={"details": result.details | space, "notes": notes})

    def _usual_runs(self) -> float:
        return self._runs

    def _stage_of(self, proposal: Proposal) -> Progress:
        """No step size is shown: until the end, another setting may win."""
        fraction = min(self._ledger.runs / self._runs, 0.99)
        return Progress(message=STAGES[proposal.purpose][1], fraction=fraction)


def _axis(allowed: Range, in_use: object) -> Axis:
    if allowed.low is None or allowed.high is None:
        return Choices(allowed.extremes)
    whole = allowed.whole and not isinstance(in_use, float)
    return Interval(allowed.low, allowed.high, log=allowed.log, whole=whole)


def _try_out(sampler: samplers.BaseSampler, space: Space) -> None:
    """Refuse a sampler that cannot draw from this space, before any run is spent."""
    step_sizes = Interval(1e-30, 1e30, log=True).distribution
    try:
        quiet_study(copy.deepcopy(sampler)).ask({STEP_SIZE: step_sizes, **space.distributions})
    except (ImportError, ValueError) as error:
        raise InputError(
            f"cannot draw {STEP_SIZE} and these settings: {error}", "sampler"
        ) from None
