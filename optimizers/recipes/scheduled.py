"""Optimizers that step by γ: gradient descent, momentum, and the adaptive methods."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import Field

from halfstep.optimizers import directions, step_rules
from halfstep.optimizers.arrays import Array
from halfstep.optimizers.constraints import Constraint
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.lanes import Direction
from halfstep.optimizers.loop import Method
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.recipes.base import Optimizer
from halfstep.optimizers.regions import Region


class Scheduled(Optimizer):
    """A method that steps by γ, or by a schedule that γ scales."""

    blows_up = True

    decay: step_rules.Decay = Field(
        "none", description="Divide γ by nothing, by √k (sqrt) or by k (inverse) at step k."
    )
    warmup: int = Field(0, ge=0, description="Raise γ evenly from 0 over this many steps first.")
    average: bool = Field(False, description="Return the mean of the iterates, not the last.")

    @abstractmethod
    def direction(self) -> Direction: ...

    def method(self, problem: Problem, region: Region | None) -> Method:
        rule = step_rules.Schedule(step_rules.POWERS[self.decay], self.warmup)
        return Method(problem, self.direction(), rule, region, self.average)

    @property
    def steady(self) -> bool:
        return self.decay == "none" and not self.warmup and not self.average


class Gd(Scheduled):
    """Gradient descent, x − γg. With a batch size it is SGD, and on kinks subgradient descent."""

    name: Literal["gd"] = "gd"

    def direction(self) -> Direction:
        return directions.Gradient()


class Momentum(Scheduled):
    """Heavy-ball momentum: v = βv + g, then x − γv."""

    name: Literal["momentum"] = "momentum"
    beta: float = Field(0.9, ge=0, lt=1, description="The share of the velocity that is kept.")

    def direction(self) -> Direction:
        return directions.Momentum(self.beta)

    def edge(self, length: float, gradient: Array) -> float:
        return 2 * length * (1 + self.beta)


class Nesterov(Scheduled):
    """Nesterov's momentum: v = βv + g, then x − γ(g + βv)."""

    name: Literal["nesterov"] = "nesterov"
    beta: float = Field(0.9, ge=0, lt=1, description="The share of the velocity that is kept.")

    def direction(self) -> Direction:
        return directions.Momentum(self.beta, look_ahead=True)

    def edge(self, length: float, gradient: Array) -> float:
        return 2 * length * (1 + self.beta) / (1 + 2 * self.beta)


class Adaptive(Scheduled):
    """A method that divides each coordinate's step by the size of its past gradients."""

    blows_up = False

    epsilon: float = Field(1e-8, gt=0, description="Added to the divisor, to keep it above 0.")

    def check(self, constraint: Constraint | None, mini_batches: bool) -> None:
        if constraint is not None and not constraint.separable:
            raise InputError(
                f"{self.name} scales each coordinate on its own, so projecting onto the "
                f"{constraint.name} can settle on a wrong point; use gd, momentum or armijo, or "
                "a box",
                "constraint",
            )

    def edge(self, length: float, gradient: Array) -> float:
        # Its γ is a distance: each coordinate moves by about γ, whatever its gradient.
        return 2 * length * float(np.abs(gradient).max())


class Adagrad(Adaptive):
    """Adagrad: s += g², then x − γg/(√s + ε), per coordinate. Its steps only shrink."""

    name: Literal["adagrad"] = "adagrad"
    epsilon: float = Field(1e-10, gt=0, description="Added to the divisor, to keep it above 0.")

    def direction(self) -> Direction:
        return directions.Scaled(1.0, 1.0, self.epsilon)


class Rmsprop(Adaptive):
    """RMSprop: s = βs + (1 − β)g², then x − γg/(√s + ε), per coordinate."""

    name: Literal["rmsprop"] = "rmsprop"
    beta: float = Field(0.9, ge=0, lt=1, description="The share of the mean square that is kept.")

    def direction(self) -> Direction:
        return directions.Scaled(self.beta, 1 - self.beta, self.epsilon)


class Adam(Adaptive):
    """Adam: RMSprop on a running mean of the gradients, with both corrected for their start."""

    name: Literal["adam"] = "adam"
    beta1: float = Field(0.9, ge=0, lt=1, description="The share of the mean that is kept.")
    beta2: float = Field(
        0.999, ge=0, lt=1, description="The share of the mean square that is kept."
    )

    def direction(self) -> Direction:
        momentum = directions.Momentum(self.beta1)
        return directions.ScaledMomentum(self.beta2, 1 - self.beta2, self.epsilon, momentum)
