"""The use cases that every interface calls: check a spec, and carry it out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from halfstep.optimizers import RunResult
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds.compare import CompareResult, compare, entrants
from halfstep.studies.kinds.hyperparameters import check_space, search_settings
from halfstep.studies.results import StudyResult
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.cluster.connection import check_cluster
from halfstep.studies.settings.code import CodeProblem, External
from halfstep.studies.spec import Spec

Result = StudyResult | RunResult | CompareResult


def check(spec: Spec, context: Context) -> None:
    """Raise an `InputError` for all that can be seen to be wrong before anything runs."""
    if context.cluster:
        check_cluster(context.cluster)
    context = replace(context, notes=[])
    if isinstance(spec.problem, CodeProblem):
        if not isinstance(spec.problem, External):
            spec.problem.runner(spec, context)
        return
    runner = LaneRunner(spec, context)
    if spec.kind == "compare":
        entrants(runner)
    if spec.hyperparameters:
        check_space(runner, spec.hyperparameters)


def execute(spec: Spec, context: Context) -> Result:
    """Carry out a job of any kind."""
    if isinstance(spec.problem, CodeProblem):
        return run_study(spec, spec.problem.runner(spec, context), context)
    runner = LaneRunner(spec, context)
    if spec.kind == "run":
        return runner.run_once()
    if spec.kind == "compare":
        return compare(runner)
    if spec.hyperparameters:
        return search_settings(runner, spec.hyperparameters)
    return run_study(spec, runner, context)


def has_answer(result: Mapping[str, Any]) -> bool:
    """Whether a job's result, as JSON, is one that can be used."""
    if result["kind"] == "run":
        return bool(result["stop_reason"] != "diverged")
    return result.get("recommended" if result["kind"] == "study" else "best") is not None
