"""What a scheduler says about the run that it was built for."""

from collections.abc import Iterator
from typing import Any

from torch.optim import lr_scheduler

LONGEST_SEARCHED = 100_000


def parts(scheduler: Any) -> Iterator[Any]:
    """The scheduler, and those that it chains."""
    yield scheduler
    for part in getattr(scheduler, "_schedulers", ()):
        yield from parts(part)


def calls_left(scheduler: Any) -> int | None:
    """How often it has yet to be called, if it has an end."""
    made = next((part.last_epoch for part in parts(scheduler) if hasattr(part, "last_epoch")), 0)
    calls = _calls(scheduler)
    return calls - made if calls and calls > made else None


def _calls(scheduler: Any) -> int | None:
    match scheduler:
        case lr_scheduler.OneCycleLR():
            return int(scheduler.total_steps)
        case lr_scheduler.CosineAnnealingLR():
            return int(scheduler.T_max)
        case lr_scheduler.PolynomialLR():
            return int(scheduler.total_iters)
        case lr_scheduler.LinearLR() if scheduler.end_factor < scheduler.start_factor:
            return int(scheduler.total_iters)
        case lr_scheduler.SequentialLR():
            last = _calls(scheduler._schedulers[-1])
            return last and max([0, *scheduler._milestones]) + last
        case lr_scheduler.ChainedScheduler():
            return max(filter(None, map(_calls, scheduler._schedulers)), default=None)
        case lr_scheduler.LambdaLR():
            return _calls_of_function(scheduler.lr_lambdas[0])
    return None


def _calls_of_function(factor: Any) -> int | None:
    """Hugging Face's schedules name their length. Any other ends where it comes down to 0."""
    if named := getattr(factor, "keywords", {}).get("num_training_steps"):
        return int(named)
    begun = False
    for call in range(LONGEST_SEARCHED):
        try:
            positive = factor(call) > 0
        except (LookupError, ValueError, AssertionError):
            positive = False
        if begun and not positive:
            return call
        begun = positive
    return None
