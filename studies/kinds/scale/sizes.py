"""How a size reaches the training: as a value for the user's code, or as a field of the spec."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.kinds.scale.curves import whole_runs
from halfstep.studies.kinds.scale.result import SizeStudy
from halfstep.studies.results import Trial
from halfstep.studies.runners.code import CodeRunner
from halfstep.studies.runners.interface import Runner
from halfstep.studies.runners.site import Site
from halfstep.studies.search.settings import Search
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.settings.scale import FEWEST_RUNS, Scale
from halfstep.studies.spec import Spec


def check_sizes(runner: Runner) -> None:
    """Refuse a size that can be seen not to reach the training, or not to suit it or the budget."""
    ladder = runner.spec.scale
    assert ladder is not None
    if ladder.over == "steps" and isinstance(runner, CodeRunner) and not runner.code.takes("steps"):
        rule = "the code never uses steps: write {steps} in a command, or name it in a function"
        raise InputError(rule, "scale.over")
    fewest, allowed = FEWEST_RUNS * len(ladder.tuned), runner.spec.search.max_runs
    if allowed and allowed < fewest:
        rule = f"must be at least {fewest}, which is {FEWEST_RUNS} for each study; got {allowed:g}"
        raise InputError(rule, "search.max_runs")
    if runner.spec.varied:
        return
    for size in ladder.tuned:
        try:
            runner_at(runner, size, runner.spec.search, replace(runner.site, notes=[]))
        except InputError as error:
            fault = error.faults[0]
            if fault.field == "scale.over":
                raise
            raise InputError(f"at {ladder.label(size)}, {fault}", "scale") from None


def refuse_if_ignored(ladder: Scale, studies: Sequence[SizeStudy]) -> None:
    """Refuse code whose runs at the latest size are exactly those of the size before."""
    if len(studies) < 2:
        return
    smaller, larger = map(whole_runs, studies[-2:])
    ours, theirs = (
        [value for size in smaller if size in larger for value in _numbers(runs[size])]
        for runs in (smaller, larger)
    )
    # One number alone, such as an accuracy, may be the same by chance.
    if ours == theirs and len({value for _, value in ours}) > 1:
        raise InputError(
            f"the code never uses {ladder.over}, or stops before it matters: its losses are exactly"
            f" the same at {studies[-2].size} and at {studies[-1].size}. Check that the value"
            " reaches the training. If early stopping ends the runs, a longer limit changes"
            f" nothing, and the step size stays {studies[-1].recommended:.3g}",
            "scale.over",
        )


def _numbers(trial: Trial) -> list[tuple[int, float]]:
    return [*trial.curve, *trial.score_curve]


def runner_at(runner: Runner, size: float, search: Search, site: Site) -> Runner:
    """The runner of the study at one size, with its own search."""
    spec = runner.spec
    assert spec.scale is not None
    fields = spec.stored()
    fields["search"] = search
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
