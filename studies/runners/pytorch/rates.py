"""Copies of the caller's optimizer and scheduler, set to a trial's step size."""

import copy
import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor, optim
from torch.nn.parameter import is_lazy
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from halfstep.optimizers.errors import InputError


class Rates:
    """What a step size means for each parameter group at each step.

    It stands for the first group's base rate. All other rates keep their ratio to that one.
    """

    def __init__(self, optimizer: Optimizer, scheduler: LRScheduler | None, every: int) -> None:
        if not isinstance(optimizer, Optimizer):
            raise InputError(f"must be a torch.optim optimizer; got {optimizer!r}", "optimizer")
        if any(group.get("lr") is None for group in optimizer.param_groups):
            raise InputError("has no learning rate to tune", "optimizer")
        if isinstance(scheduler, ReduceLROnPlateau):
            raise InputError("ReduceLROnPlateau needs a validation loss; leave it out", "scheduler")
        if scheduler is not None and getattr(scheduler, "optimizer", None) is not optimizer:
            raise InputError("must be a scheduler of this optimizer", "scheduler")
        self.optimizer, self.scheduler, self.every = optimizer, scheduler, every
        self.parameters: list[Tensor] = [p for g in optimizer.param_groups for p in g["params"]]
        bases = [_base_rate(group) for group in optimizer.param_groups]
        if scheduler is not None and not any(bases):
            raise InputError("has a learning rate of 0, which no schedule can scale", "optimizer")
        self.unit = next(filter(None, bases), 1.0)
        self.bases = bases if any(bases) else [1.0] * len(bases)
        closure = inspect.signature(type(optimizer).step).parameters.get("closure")
        self.needs_closure = closure is not None and closure.default is closure.empty

    def of_groups(self, step_size: float) -> list[float]:
        """Each parameter group's base rate at `step_size`."""
        return [step_size * (base / self.unit) for base in self.bases]

    def guess_edge(self) -> float | None:
        """Where this kind of optimizer usually diverges. It decides only where a search starts."""
        if isinstance(self.optimizer, optim.SGD):
            return 2 * max(1 - float(self.optimizer.param_groups[0]["momentum"]), 0.01)
        if not isinstance(self.optimizer, optim.Adam | optim.NAdam | optim.RAdam | optim.RMSprop):
            return None
        # These move every weight about equally, so a unit's output moves with its count of inputs.
        inputs = [math.prod(p.shape[1:]) for p in self.parameters if not is_lazy(p)]
        return 4 / max([64, *inputs])

    def check_schedule(self, steps: int) -> None:
        """Refuse a schedule that ends before a trial does."""
        if self.scheduler is None:
            return
        stepper = Stepper(self, 1.0, self.parameters)
        for step in range(steps):
            try:
                stepper.follow_schedule()
            except ValueError as error:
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
        if self.scheduler is not None:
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

    def __init__(self, rates: Rates, step_size: float, parameters: Sequence[Tensor]) -> None:
        self._rates, self._step_size, self._steps = rates, step_size, 0
        memo: dict[int, Any] = dict(zip(map(id, rates.parameters), parameters, strict=True))
        self.optimizer = memo[id(rates.optimizer)] = object.__new__(type(rates.optimizer))
        # An optimizer's own deep copy drops attributes, such as those that LBFGS needs. A
        # scheduler leaves a `step` among them, which is bound to the original.
        attributes = {key: value for key, value in vars(rates.optimizer).items() if key != "step"}
        vars(self.optimizer).update(copy.deepcopy(attributes, memo))
        self._scheduler = copy.deepcopy(rates.scheduler, memo)
        if self._scheduler is None:
            for group, base in zip(self.optimizer.param_groups, rates.bases, strict=True):
                group["lr"] = base

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Take one step."""
        self.follow_schedule()
        groups = self.optimizer.param_groups
        # The scheduler must find its own rates again: most work from the previous one.
        scheduled = [group["lr"] for group in groups]
        for group in groups:
            group["lr"] = self._step_size * (float(group["lr"]) / self._rates.unit)
        loss = self.optimizer.step(closure) if closure else self.optimizer.step()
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


def _base_rate(group: dict[str, Any]) -> float:
    """The rate that the caller wrote. A scheduler may since have changed `lr`, even to 0."""
    return float(group.get("max_lr", group.get("initial_lr", group["lr"])))
