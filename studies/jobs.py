"""The use cases that every interface calls: check a spec, and carry it out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from halfstep.optimizers import RunResult
from halfstep.optimizers.errors import InputError
from halfstep.studies.builtin.runner import LaneRunner
from halfstep.studies.code.runner import CodeRunner
from halfstep.studies.code.settings import External
from halfstep.studies.conduct import conduct
from halfstep.studies.context import Context
from halfstep.studies.results import StudyResult
from halfstep.studies.runners import runner_for
from halfstep.studies.spec import Spec
from halfstep.studies.study import Study
from halfstep.studies.trials import Runner

Result = StudyResult | RunResult


def check(spec: Spec, context: Context) -> None:
    """Raise an `InputError` for all that can be seen to be wrong before anything runs."""
    if not isinstance(spec.problem, External):
        runner_for(spec, replace(context, notes=[]))


def execute(spec: Spec, context: Context) -> Result:
    """Carry out a job of any kind."""
    if spec.kind == "run":
        return LaneRunner(spec, context).run_once()
    return run_study(spec, runner_for(spec, context), context)


def run_study(spec: Spec, runner: Runner, context: Context) -> StudyResult:
    """Find the edge and the recommendation with trials from `runner`."""
    study = Study(spec, runner.traits, context)
    try:
        conduct(study, runner)
    except InputError as error:
        printed = runner.last_output if isinstance(runner, CodeRunner) else ""
        if printed in str(error):
            raise
        raise InputError(f"{error}\n{printed}") from None
    return study.result(details=runner.details() if isinstance(runner, LaneRunner) else {})


def has_answer(result: Mapping[str, Any]) -> bool:
    """Whether a job's result, as JSON, is one that can be used."""
    if result["kind"] == "run":
        return result["loss"] is not None and result["stop_reason"] != "diverged"
    return result.get("recommended" if result["kind"] == "study" else "best") is not None
