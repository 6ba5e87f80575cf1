"""Searches a built-in problem's settings with Optuna's samplers, with a study for each."""

import json
import math
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from optuna import samplers

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds import fits
from halfstep.studies.results import EndedBy, Progress, StudyResult
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.search.samplers import GridSampler, quiet_study
from halfstep.studies.search.space import Axis, Choices, Interval, Space, key
from halfstep.studies.settings.space import Hyperparameters, Range
from halfstep.studies.spec import Spec

PENALTIES = {"l2", "l1", "radius"}
"""Less of these always lowers the training loss, so only held-out rows can choose them."""
OF_THE_PROBLEM = {"l2", "l1", "hidden", "activation", "standardize", "intercept"}
"""Any other setting of a problem changes what its loss means."""
IN_THE_RANKING = {"recommended", "gamma_div", "largest_stable", "cause", "optuna_study"}


class Tried(NamedTuple):
    """One setting, its study, and the loss that it is ranked by."""

    setting: dict[str, Any]
    result: StudyResult
    score: float
    solver: LaneRunner | None
    """What finds the fit's minimum, where penalties are compared and it can be found."""


def check_space(runner: LaneRunner, settings: Hyperparameters) -> None:
    """Refuse names that the spec lacks, values that it cannot take, and unvalidated penalties."""
    if settings.on_grid:
        settings.check_grid("hyperparameters.")
    for name, allowed in settings.space.items():
        place = f"hyperparameters.space.{name}"
        if allowed.current is not None:
            raise InputError("is for your own code", f"{place}.current")
        if _path(runner.spec, name)[-1] in PENALTIES and runner.spec.validation is None:
            rule = "the training loss always prefers the weakest penalty; set validation, say 0.2"
            raise InputError(rule, place)
        for value in allowed.extremes:
            try:
                spec = _with(runner.spec, {name: value})
                runner.variant(spec, replace(runner.site, notes=[]))
            except InputError as error:
                raise InputError(error.faults[0].message, place) from None


def search_settings(runner: LaneRunner, settings: Hyperparameters, context: Context) -> StudyResult:
    """The study of the best setting, with the whole ranking in `details["settings"]`."""
    check_space(runner, settings)
    spec, budget = runner.spec, context.budget
    space = Space({name: _axis(spec, name, allowed) for name, allowed in settings.space.items()})
    outer = quiet_study(_sampler(settings, space, spec.seed))
    tried: dict[str, Tried] = {}
    for index in range(settings.count):
        # A study keeps within what is left, but a fit needs all its splits to compare.
        least = (
            1
            if spec.optimizer.tunable
            else max((t.result.trials for t in tried.values()), default=1)
        )
        if tried and (budget.spent(spec.search) or budget.runs_left(spec.search) < least):
            return _result(spec, tried.values(), ended_by="budget")
        trial = outer.ask(space.distributions)
        setting = space.setting(trial.params)
        if (name := key(setting)) not in tried:
            part = context.part(f"setting-{index}", index, settings.count)
            tried[name] = _try(runner, setting, part)
        trial.set_user_attr("recommended", tried[name].result.recommended)
        ended = outer.tell(trial, tried[name].score)
        if context.store:
            context.store.save(context.name, [ended])
    return _result(spec, tried.values())


def _try(base: LaneRunner, setting: dict[str, Any], context: Context) -> Tried:
    runner = base.variant(_with(base.spec, setting), context)
    if runner.spec.optimizer.tunable:
        result = run_study(runner, context)
    else:
        context.on_progress(Progress(message="fitting"))
        result = fits.fit(runner, context.name.rpartition("/")[0])
        context.budget.runs += result.trials
    penalised = any(_path(base.spec, name)[-1] in PENALTIES for name in setting)
    solver = fits.solver(runner) if penalised else None
    return Tried(setting, result, _score(result, base.spec), solver)


def _score(result: StudyResult, spec: Spec) -> float:
    score = result.details.get("held_out_loss") if spec.validation else result.loss.at_recommended
    return math.inf if score is None else score


def _result(spec: Spec, tried: Collection[Tried], ended_by: EndedBy | None = None) -> StudyResult:
    ranking = sorted(tried, key=lambda entry: entry.score)
    best = ranking[0]
    rows = [
        {
            "setting": entry.setting,
            "loss": entry.result.loss.at_recommended,
            "held_out_loss": entry.result.details.get("held_out_loss"),
            **entry.result.model_dump(include=IN_THE_RANKING),
        }
        for entry in ranking
    ]
    measure = "held-out" if spec.validation else "training"
    lead = f"Of {len(ranking)} settings, {_shown(best.setting)} has the lowest {measure} loss. "
    caveat = _unconverged(spec, ranking)
    space = spec.stored()["hyperparameters"]["space"]
    details: dict[str, Any] = {"setting": best.setting, "settings": rows, "space": space}
    if caveat:
        details["unconverged"] = True
    return best.result.model_copy(
        update={
            "reason": caveat + lead * (best.score < math.inf) + best.result.reason,
            "trials": sum(entry.result.trials for entry in ranking),
            "total_steps": sum(entry.result.total_steps for entry in ranking),
            "runs": sum(entry.result.runs or 0.0 for entry in ranking),
            "complete": best.result.complete and not ended_by,
            "ended_by": best.result.ended_by or ended_by,
            "details": best.result.details | details,
        }
    )


def _unconverged(spec: Spec, ranking: list[Tried]) -> str:
    """Stopping early is a penalty too, and one that may drown those that are compared."""
    solvable = [(entry, entry.solver) for entry in ranking if entry.solver]
    far = [fits.far_from(solver, entry.result.loss.at_recommended) for entry, solver in solvable]
    if not (far and (far[0] or 2 * sum(far) > len(far))):
        return ""
    best, _ = min(solvable, key=lambda pair: _score(fits.fit(pair[1]), spec))
    remedy = f"the optimizer {solvable[0][1].spec.optimizer.name}" if spec.optimizer.tunable else ""
    return (
        f"The fits are far from converged, so this ranking holds only for {spec.steps:,} steps of"
        f" {spec.optimizer.name}. Fitted to their minimum, {_shown(best.setting)} does best: "
        f"use more steps{remedy and f', or {remedy}'}. "
    )


def _shown(setting: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} = {f'{value:.4g}' if isinstance(value, float) else json.dumps(value)}"
        for name, value in setting.items()
    )


def _path(spec: Spec, name: str) -> tuple[str, ...]:
    """Where a hyperparameter sits in the spec. `beta` is short for `optimizer.beta`."""
    stored = spec.stored()
    fields = {
        "problem": OF_THE_PROBLEM & set(stored["problem"]),
        "constraint": set(stored["constraint"] or ()) - {"name"},
        "optimizer": set(stored["optimizer"]) - {"name", "step_size"},
    }
    paths: dict[str, tuple[str, ...]] = {"batch_size": ("batch_size",)}
    for part, names in fields.items():
        for field in sorted(names):
            paths[field] = paths[f"{part}.{field}"] = (part, field)
    if name not in paths:
        known = [short for short in paths if "." not in short]
        raise InputError(unknown("hyperparameter", name, known), "hyperparameters.space")
    return paths[name]


def _with(spec: Spec, setting: dict[str, Any]) -> Spec:
    fields: dict[str, Any] = {**spec.stored(), "hyperparameters": None}
    if not spec.optimizer.tunable:
        fields["kind"] = "run"
        del fields["search"]
    for name, value in setting.items():
        *part, field = _path(spec, name)
        (fields[part[0]] if part else fields)[field] = value
    return Spec.parse(fields)


def _axis(spec: Spec, name: str, allowed: Range) -> Axis:
    """The spec's own field says whether it takes whole numbers."""
    if allowed.low is None or allowed.high is None:
        return Choices(allowed.extremes)
    low = reduce(getitem, _path(spec, name), _with(spec, {name: allowed.low}).stored())
    return Interval(allowed.low, allowed.high, log=allowed.log, whole=isinstance(low, int))


def _sampler(settings: Hyperparameters, space: Space, seed: int) -> samplers.BaseSampler:
    if settings.on_grid:
        return GridSampler(space.grid, seed=seed)
    if settings.sampler == "random":
        return samplers.RandomSampler(seed)
    return samplers.TPESampler(n_startup_trials=max(settings.count // 3, 3), seed=seed)
