"""Who takes part in a comparison, and under which label."""

from typing import NamedTuple

from halfstep.optimizers.catalog import OPTIMIZERS, Optimizer
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.recipes.self_scaling import Polyak
from halfstep.studies.runners.builtin.runner import LaneRunner

TUNED_CAP = "tuned cap"


class Entrant(NamedTuple):
    label: str
    optimizer: Optimizer
    tuned: bool


def entrants(runner: LaneRunner) -> tuple[list[Entrant], dict[str, str]]:
    """The optimizers to compare and those left out. One that the user listed must apply."""
    listed = runner.spec.optimizers
    optimizers, left_out = [], {}
    for index, optimizer in enumerate(listed or map(OPTIMIZERS.parse, OPTIMIZERS.parts)):
        refusal = runner.refusal(optimizer)
        if refusal and listed:
            raise InputError(refusal.faults[0].message, f"optimizers.{index}")
        if refusal:
            left_out[optimizer.name] = refusal.faults[0].message
        elif optimizer not in optimizers:
            optimizers.append(optimizer)
    return [entrant for each in optimizers for entrant in _entered(each, optimizers)], left_out


def _entered(optimizer: Optimizer, field: list[Optimizer]) -> list[Entrant]:
    apart = _differences(optimizer, [each for each in field if each.name == optimizer.name])
    tuned = optimizer.tunable and optimizer.step_size is None
    if not (tuned and isinstance(optimizer, Polyak)):
        return [Entrant(_label(optimizer, apart), optimizer, tuned)]
    # Under a cap that is tuned, Polyak's rule is often plain gradient descent.
    return [
        Entrant(_label(optimizer, apart), optimizer, tuned=False),
        Entrant(_label(optimizer, [*apart, TUNED_CAP]), optimizer, tuned=True),
    ]


def _differences(optimizer: Optimizer, namesakes: list[Optimizer]) -> list[str]:
    """Its settings that not all of its namesakes share."""
    return [
        f"{name}={str(value).lower().removesuffix('.0')}"
        for name, value in optimizer.model_dump(mode="json").items()
        if value is not None and any(getattr(each, name) != value for each in namesakes)
    ]


def _label(optimizer: Optimizer, settings: list[str]) -> str:
    return f"{optimizer.name} ({', '.join(settings)})" if settings else optimizer.name
