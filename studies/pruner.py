"""A pruner for people's own Optuna studies."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from optuna import Study, pruners
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.analysis.baseline import CLEAR, estimate
from halfstep.studies.analysis.losses import LEAST_FOR_NOISE, Losses
from halfstep.studies.analysis.run import Run
from halfstep.studies.analysis.verdict import BLOW_UP, GUARDED, SLIGHT, doomed, judge
from halfstep.studies.runners.series import Series
from halfstep.studies.search.joint.standing import pace
from halfstep.studies.search.pruners import SHARES
from halfstep.studies.settings.notation import is_number

Params = Mapping[str, Any]

STILL, SLOWED = 0.02, 0.25
"""A run stands still once its latest half made at most these shares: of a good run's progress, and
of its own."""
_RATE = re.compile(r"(.*[^a-z])?(lr|lrate|learning.?rate|step.?size|eta0?)(.init)?", re.IGNORECASE)


class DivergencePruner(pruners.BasePruner):
    """Stops the trials that blow up or collapse, and lets slow and overfitting ones run.

    >>> import optuna
    >>> study = optuna.create_study(pruner=DivergencePruner())

    The objective calls `trial.report(value, step)` and `trial.should_prune()` as usual, with a
    training loss, a validation loss or a score, in the study's direction.

    A trial has blown up once it keeps reporting values that are not finite, or vastly worse than
    at the start. It has collapsed if it has stopped improving, far behind finished trials with a
    smaller learning rate and the same choices of text, such as the optimizer's name.

    `rate` names the learning rate's parameter, if that is not like `lr` or `learning_rate`. With
    no rate, a trial that stands still may only be slow: it must also be worse than at the start.
    """

    def __init__(self, rate: str | None = None) -> None:
        self._rate = rate
        self._summaries: dict[object, Losses] = {}

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        series = _series(study, trial)
        if series.lost:
            return True
        finished = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        if self._rate and finished and all(self._rate not in t.params for t in [trial, *finished]):
            raise InputError(unknown("parameter", self._rate, trial.params), "rate")
        losses = replace(series.summary("pruned", under_way=True), held_out=True)
        peers = self._peers(study, finished)
        if not (peers and losses.count):
            return False
        best = max(peers, key=lambda peer: peer.progress)
        run = Run(math.inf, losses, best.baseline)
        if run.rise(losses.final) > BLOW_UP * best.progress:
            return True
        good = [peer for peer in peers if peer.progress >= SLIGHT * best.progress]
        if not _rose(losses):
            good = [peer for peer in good if self._gentler(peers[peer], trial.params)]
        if not good or losses.steps < max(SHARES[0] * best.losses.steps, 3):
            return False
        good.sort(key=lambda peer: peer.progress)
        return _blown_up(run, best) or _collapsed(run, good[len(good) // 2], good[-1])

    def _peers(self, study: Study, finished: list[FrozenTrial]) -> dict[Run, Params]:
        """The finished trials that clearly trained, with their parameters."""
        whole = [(self._summary(study, trial), trial.params) for trial in finished]
        whole = [pair for pair in whole if pair[0].count and pair[0].ending == "complete"]
        if not whole:
            return {}
        # The first report often follows an epoch, so the gentlest run is nearest to the start.
        gentlest, _ = min(
            whole,
            key=lambda pair: (min(self._rates(pair[1]).values(), default=math.inf), pair[0].lowest),
        )
        baseline = estimate([gentlest], [])
        assert baseline
        runs = {Run(0.0, losses, baseline): params for losses, params in whole}
        return {run: params for run, params in runs.items() if run.clear}

    def _summary(self, study: Study, trial: FrozenTrial) -> Losses:
        key = study.study_name, trial.number, trial.datetime_start
        if key not in self._summaries:
            self._summaries[key] = replace(_series(study, trial).summary(), held_out=True)
        return self._summaries[key]

    def _rates(self, params: Params) -> dict[str, float]:
        if self._rate:
            return {name: value for name, value in params.items() if name == self._rate}
        # A whole number is rather a scheduler's `step_size`.
        return {k: v for k, v in params.items() if isinstance(v, float) and _RATE.fullmatch(k)}

    def _gentler(self, theirs: Params, ours: Params) -> bool:
        """Whether `theirs` is the same kind of training, at a smaller rate."""
        rates = self._rates(ours)
        smaller = all(theirs.get(name, math.inf) < rate for name, rate in rates.items())
        alike = all(is_number(value) or theirs.get(name) == value for name, value in ours.items())
        return bool(rates) and smaller and alike


def _series(study: Study, trial: FrozenTrial) -> Series:
    series = Series(maximize=study.direction == StudyDirection.MAXIMIZE)
    for _, value in sorted(trial.intermediate_values.items()):
        series.add(value)
    return series


def _rose(losses: Losses) -> bool:
    """Whether it is clearly worse than at its own first report."""
    gap = losses.tail - losses.opening
    noise = math.hypot(losses.opening_error, losses.tail_error)
    return losses.count >= LEAST_FOR_NOISE and gap > CLEAR * noise


def _blown_up(run: Run, best: Run) -> bool:
    """Whether it has stayed further above the start than overfitting or a spike would take it."""
    return run.rise(run.losses.lately) > GUARDED * best.progress


def _collapsed(run: Run, usual: Run, best: Run) -> bool:
    """Whether it stands still, and would count as diverged if it ended now.

    The best may owe its lead to other parameters, such as a larger model, so beside that one a run
    must lack most of the progress, even if it went on to fall as far.
    """
    losses = run.losses
    crawl = min(STILL * best.progress, SLOWED * max(losses.head[0] - losses.tail, 0))
    if losses.level(losses.steps / 2) - losses.tail > 2 * losses.tail_error + crawl:
        return False
    hope = max(best.to_come(losses.steps / best.losses.steps), pace(losses, best.losses))
    if run.progress + hope < best.progress / 2:
        return True
    ended = replace(run, losses=replace(losses, ending="complete"))
    return doomed(run, usual) and judge([usual, ended])[ended].verdict == "diverged"
