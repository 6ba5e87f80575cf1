"""The use cases that every interface calls: check a spec, and carry it out."""

from dataclasses import replace

from halfstep.optimizers.errors import InputError
from halfstep.studies.driver.budget import Budget
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.joint import budget_of
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds.compare.entrants import entrants
from halfstep.studies.kinds.compare.job import compare
from halfstep.studies.kinds.hyperparameters import check_space, search_settings
from halfstep.studies.kinds.result import Result
from halfstep.studies.kinds.scale.job import scale
from halfstep.studies.kinds.scale.result import ScaleResult
from halfstep.studies.kinds.scale.sizes import check_sizes
from halfstep.studies.results import StudyResult
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.builtin.single_run import run_once
from halfstep.studies.runners.cluster.connection import check_cluster
from halfstep.studies.runners.interface import Runner
from halfstep.studies.settings.code import CodeProblem, Command, External
from halfstep.studies.spec import Spec


def check(spec: Spec, context: Context) -> None:
    """Raise an `InputError` for all that can be seen to be wrong before anything runs."""
    if context.cluster:
        check_cluster(context.cluster)
    if spec.hyperparameters and isinstance(spec.problem, CodeProblem):
        budget_of(spec)
    if isinstance(spec.problem, External):
        return
    context = replace(context, notes=[])
    if spec.kind == "compare":
        entrants(LaneRunner(spec, context))
        return
    runner = runner_of(spec, context)
    if spec.hyperparameters and isinstance(runner, LaneRunner):
        check_space(runner, spec.hyperparameters)
    if spec.scale:
        check_sizes(runner)


def execute(spec: Spec, context: Context) -> Result:
    """Carry out a job of any kind."""
    context = replace(context, budget=Budget())
    if spec.kind == "run":
        return run_once(LaneRunner(spec, context))
    if spec.kind == "compare":
        return compare(LaneRunner(spec, context), context)
    return tune_with(runner_of(spec, context), context)


def tune_with(runner: Runner, context: Context) -> StudyResult | ScaleResult:
    """Carry out a job that is made of the studies of one runner."""
    spec = runner.spec
    if spec.scale:
        return scale(runner, context)
    if spec.hyperparameters and isinstance(runner, LaneRunner):
        return search_settings(runner, spec.hyperparameters, context)
    return run_study(runner, context)


def runner_of(spec: Spec, context: Context) -> Runner:
    """What runs the trials of the problem that a spec names."""
    if isinstance(spec.problem, External):
        raise InputError("its trials are run by the caller, through ask and tell", "problem")
    if isinstance(spec.problem, Command):
        from halfstep.studies.runners.command.runner import CommandRunner

        return CommandRunner(spec, context)
    return LaneRunner(spec, context)
