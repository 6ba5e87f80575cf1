"""Chooses what runs a spec's trials."""

from halfstep.studies.builtin.runner import LaneRunner
from halfstep.studies.code.settings import CodeProblem
from halfstep.studies.context import Context
from halfstep.studies.spec import Spec
from halfstep.studies.trials import Runner


def runner_for(spec: Spec, context: Context) -> Runner:
    """The runner of this spec's problem. Making it reads the data and refuses bad pairings."""
    if isinstance(spec.problem, CodeProblem):
        return spec.problem.runner(spec, context)
    return LaneRunner(spec, context)
