"""Copies of the caller's optimizer and scheduler, set to a trial's step size."""

import copy
import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor, optim
from torch.optim import Optimizer
from torch.optim.lr_scheduler import CyclicLR, LRScheduler, ReduceLROnPlateau

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.pytorch.options import set_options
from halfstep.studies.runners.pytorch.schedules import calls_left, parts
from halfstep.studies.search.tasks import Setting


class Rates:
    """What a step size means for each parameter group at each step.

    It stands for the first group's base rate. All other rates keep their ratio to that one.
    """

    def __init__(self, optimizer: Optimizer, scheduler: LRScheduler | None, every: int) -> None:
        optimizer, scheduler = (
            _unprepared(optimizer, "optimizer"),
            _unprepared(scheduler, "scheduler"),
        )
        _check(optimizer, scheduler)
        self.optimizer, self.scheduler, self.every = optimizer, scheduler, every
        self.parameters: list[Tensor] = [p for g in optimizer.param_groups for p in g["params"]]
        self._cyclic = next((p for p in parts(scheduler) if isinstance(p, CyclicLR)), None)
        bases = [_base_rate(group) for group in optimizer.param_groups]
        if self._cyclic:
            bases = [float(rate) for rate in self._cyclic.max_lrs]
        if scheduler is not None and not any(bases):
            raise InputError("has a learning rate of 0, which no schedule can scale", "optimizer")
        self.current = next(filter(None, bases), None)
        self.unit = self.current or 1.0
        self.bases = bases if any(bases) else [1.0] * len(bases)
        closure = inspect.signature(type(optimizer).step).parameters.get("closure")
        self.needs_closure = closure is not None and closure.default is closure.empty

    def of_groups(self, step_size: float) -> list[float]:
        """Each parameter group's base rate at `step_size`."""
        return [step_size * (base / self.unit) for base in self.bases]

    def scheduled_steps(self) -> int | None:
        """The steps that are left of the schedule, if it has an end."""
        calls = calls_left(self.scheduler)
        return calls and calls * self.every

    def check_schedule(self, steps: int) -> None:
        """Refuse a schedule that ends before a trial does."""
        if self.scheduler is None:
            return
        stepper = Stepper(self, 1.0, self.parameters)
        for step in range(steps):
            try:
                stepper.follow_schedule()
            except (LookupError, ValueError) as error:
                rule = f"lasts for {step:,} of a trial's {steps:,} steps"
                raise InputError(f"{rule}: {error}", "scheduler") from None

    def notes(self) -> list[str]:
        """What the caller must know to use the answer."""
        notes, first = [], self.optimizer.param_groups[0]
        if len(set(self.bases)) > 1:
            ratios = " : ".join(f"{rate:.3g}" for rate in self.of_groups(1.0))
            notes.append(
                f"The parameter groups kept their ratio, {ratios}, in which γ stands for 1."
                " Each group's rate is in details['learning_rates']."
            )
        if self._cyclic:
            floor = float(self._cyclic.base_lrs[0]) / self.unit
            notes.append(
                f"γ stands for max_lr, and base_lr was {floor:.3g} times γ."
                " Build the optimizer and scheduler anew with both."
            )
        elif self.scheduler is not None:
            name = "max_lr" if "max_lr" in first else "the optimizer's lr"
            notes.append(
                f"γ stands for {name}, and the whole schedule was scaled with it."
                " Build the optimizer and scheduler anew with it."
            )
        elif "initial_lr" in first:
            notes.append(
                "The optimizer has a scheduler, which the trials did not follow: γ was constant."
                " Pass it as scheduler= to tune the schedule's base rate."
            )
        return notes


class Stepper:
    """A copy of the optimizer, with its state, that moves `parameters` in place of its own."""

    def __init__(
        self,
        rates: Rates,
        step_size: float,
        parameters: Sequence[Tensor],
        setting: Setting | None = None,
    ) -> None:
        self._rates, self._step_size, self._steps = rates, step_size, 0
        memo: dict[int, Any] = dict(zip(map(id, rates.parameters), parameters, strict=True))
        self.optimizer = memo[id(rates.optimizer)] = object.__new__(type(rates.optimizer))
        if rates.scheduler is not None:
            memo[id(rates.scheduler.optimizer)] = self.optimizer
        # An optimizer's own deep copy drops attributes, such as those that LBFGS needs. A
        # scheduler leaves a `step` among them, which is bound to the original.
        attributes = {key: value for key, value in vars(rates.optimizer).items() if key != "step"}
        vars(self.optimizer).update(copy.deepcopy(attributes, memo))
        set_options(self.optimizer.param_groups, setting or {})
        self._scheduler = copy.deepcopy(rates.scheduler, memo)
        if self._scheduler is None:
            for group, base in zip(self.optimizer.param_groups, rates.bases, strict=True):
                group["lr"] = base

    def step(self, take: Callable[[Any], Any] = lambda optimizer: optimizer.step()) -> Any:
        """Have `take` make one step with the optimizer, at this step's rates."""
        self.follow_schedule()
        groups = self.optimizer.param_groups
        # The scheduler must find its own rates again: most work from the previous one.
        scheduled = [group["lr"] for group in groups]
        for group in groups:
            group["lr"] = self._step_size * (float(group["lr"]) / self._rates.unit)
        loss = take(self.optimizer)
        for group, rate in zip(groups, scheduled, strict=True):
            group["lr"] = rate
        return loss

    def follow_schedule(self) -> None:
        """Move the schedule to the next step."""
        if self._scheduler is not None and self._steps and not self._steps % self._rates.every:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", r".*`optimizer\.step\(\)`")
                self._scheduler.step()
        self._steps += 1


def _unprepared(given: Any, name: str) -> Any:
    """What Accelerate has wrapped. Its wrappers share state with the caller's own loop."""
    return (
        getattr(given, name, given) if type(given).__module__.startswith("accelerate.") else given
    )


def _check(optimizer: Optimizer, scheduler: LRScheduler | None) -> None:
    if not isinstance(optimizer, Optimizer):
        raise InputError(f"must be a torch.optim optimizer; got {optimizer!r}", "optimizer")
    if any(group.get("lr") is None for group in optimizer.param_groups):
        raise InputError("has no learning rate to tune", "optimizer")
    if isinstance(optimizer, optim.Rprop) and any(optimizer.state.values()):
        rule = "Rprop reads its learning rate only at its first step, which this one has taken"
        raise InputError(f"{rule}; give a new one", "optimizer")
    if isinstance(scheduler, ReduceLROnPlateau):
        rule = "ReduceLROnPlateau cannot be followed; leave it out, to tune the rate it starts at"
        raise InputError(rule, "scheduler")
    owner = _unprepared(getattr(scheduler, "optimizer", None), "optimizer")
    if scheduler is not None and owner is not optimizer:
        raise InputError("must be a scheduler of this optimizer", "scheduler")


def _base_rate(group: dict[str, Any]) -> float:
    """The rate that the caller wrote. A scheduler may since have changed `lr`, even to 0."""
    return float(group.get("max_lr", group.get("initial_lr", group["lr"])))
