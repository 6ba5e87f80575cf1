"""How a size reaches the training: as a value for the user's code, or as a field of the spec."""

from dataclasses import replace
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.runners.code import CodeRunner
from halfstep.studies.runners.interface import Runner
from halfstep.studies.runners.site import Site
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.spec import Spec


def check_sizes(runner: Runner) -> None:
    """Refuse a size that can be seen not to reach the training, or not to suit it."""
    ladder = runner.spec.scale
    assert ladder is not None
    if ladder.over == "steps" and isinstance(runner, CodeRunner) and not runner.code.takes("steps"):
        rule = "the code never uses steps: write {steps} in a command, or name it in a function"
        raise InputError(rule, "scale.over")
    if runner.spec.varied:
        return
    for size in [*ladder.sizes, *[ladder.to] * ladder.check]:
        try:
            runner_at(runner, size, {}, replace(runner.site, notes=[]))
        except InputError as error:
            fault = error.faults[0]
            if fault.field == "scale.over":
                raise
            raise InputError(f"at {ladder.label(size)}, {fault}", "scale") from None


def runner_at(runner: Runner, size: float, search: dict[str, Any], site: Site) -> Runner:
    """The runner of the study at one size, with these fields of its search changed."""
    spec = runner.spec
    assert spec.scale is not None
    fields = spec.stored()
    fields["search"] |= search
    if not spec.varied:
        _place(fields, spec, size)
    sized = type(spec).parse(fields | {"kind": "study", "scale": None})
    if spec.varied:
        # The name must stay varied. No other size is kept, so stored trials serve any ladder.
        alone = spec.scale.model_copy(update={"sizes": [size], "to": size, "check": False})
        sized = sized.model_copy(update={"kind": "scale", "scale": alone})
    return runner.variant(sized, replace(site, size=size))


def _place(fields: dict[str, Any], spec: Spec, size: float) -> None:
    assert spec.scale is not None
    over, problem = spec.scale.over, fields["problem"]
    names = ["steps"] if isinstance(spec.problem, CodeProblem) else ["steps", "batch_size"]
    if over == "hidden" and over in problem:
        problem[over] = [size] * len(problem[over])
    elif over in names:
        fields[over] = size
    else:
        raise InputError(
            unknown("size", over, names + ["hidden"] * ("hidden" in problem)), "scale.over"
        )
