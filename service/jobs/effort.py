"""A rough guess at a job's seconds, used only to let small jobs go ahead of large ones."""

from itertools import pairwise
from typing import Any

SMALL = 5.0
"""Jobs guessed below this many seconds also have a slot of their own."""
MOST_DELAY = 3600.0
"""A large job lets those pass that came up to this much later, so that it cannot starve."""

_STEP_SECONDS = 2e-5
_NUMBER_SECONDS = 5e-9
_COMMAND_SECONDS = 600.0
_LANES = 16


def effort(spec: dict[str, Any], data_bytes: int) -> float:
    """Guess from a stored spec and the size of its dataset."""
    problem = spec["problem"]
    if problem["name"] == "command":
        return _COMMAND_SECONDS
    numbers = data_bytes / 4 * _passes(problem) + _size(problem)
    step = _STEP_SECONDS + _NUMBER_SECONDS * numbers
    scale = spec.get("scale") or {}
    steps = scale["sizes"][-1] if scale.get("over") == "steps" else spec.get("steps", 1000)
    return float(steps * step * _rounds(spec))


def turn(created_at: float, seconds: float) -> float:
    """The job's place in the queue. Small jobs keep their order."""
    return created_at + (0 if seconds < SMALL else min(10 * seconds, MOST_DELAY))


def _rounds(spec: dict[str, Any]) -> float:
    if spec.get("kind") == "run":
        return 1
    search = spec.get("search", {})
    asked = search.get("trials", 0) + len(search.get("values") or ())
    studies = len(spec.get("optimizers") or [0]) * (20 if spec.get("hyperparameters") else 1)
    studies *= len((spec.get("scale") or {}).get("sizes") or [0])
    return float((4 + asked / _LANES) * studies)


def _passes(problem: dict[str, Any]) -> float:
    """How many times a step works through the data, for a table of about ten columns."""
    layers = problem.get("hidden", ())
    return float(1 + sum(inputs * units for inputs, units in pairwise([10, *layers])) / 10)


def _size(value: object) -> int:
    """The numbers and letters in a value, such as a start point or a formula."""
    if isinstance(value, dict | list):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 1
