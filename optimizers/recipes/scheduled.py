"""Optimizers that step by γ: gradient descent, momentum, and the adaptive methods."""

from abc import abstractmethod
from typing import Literal, Self

import numpy as np
from pydantic import Field

from halfstep.optimizers import directions, step_rules
from halfstep.optimizers.arrays import Array
from halfstep.optimizers.constraints import Constraint
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.lanes import Direction
from halfstep.optimizers.loop import Method, PlainDescent
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.recipes.base import Optimizer
from halfstep.optimizers.regions import Region


class Scheduled(Optimizer):
    """A method that steps by γ, or by a schedule that γ scales."""

    proximal = True

    decay: step_rules.Decay = Field(
        "none",
        description="Divide γ by √k (sqrt) or k (inverse) at step k, or take it to 0 (cosine).",
    )
    warmup: int = Field(0, ge=0, description="Raise γ evenly from 0 over this many steps first.")
    average: bool = Field(False, description="Return the mean of the iterates, not the last.")
    clip_norm: float | None = Field(
        None, gt=0, description="Gradient clipping: scale a longer gradient down to this length."
    )
    _steps: int = 0

    @abstractmethod
    def direction(self) -> Direction: ...

    def method(self, problem: Problem, region: Region | None) -> Method:
        assert self._steps or self.decay != "cosine", "a cosine needs `lasting`"
        direction = self.direction()
        if self.clip_norm:
            direction = directions.Clipped(direction, self.clip_norm)
        rule = step_rules.Schedule(self.decay, self.warmup, self._steps)
        plain = isinstance(direction, directions.Gradient) and problem.l1 is None
        if plain and not (region or self.average):
            return PlainDescent(problem, direction, rule)
        return Method(problem, direction, rule, region, self.average)

    def lasting(self, steps: int) -> Self:
        if self.decay != "cosine":
            return self
        settings = self.model_copy()
        settings._steps = steps
        return settings

    @property
    def blows_up(self) -> bool:
        return self.clip_norm is None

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

    epsilon: float = Field(1e-8, gt=0, description="Added to the divisor, to keep it above 0.")

    def check(self, constraint: Constraint | None, mini_batches: bool) -> None:
        if constraint is not None and not constraint.separable:
            raise InputError(
                f"{self.name} scales each coordinate on its own, so projecting onto the "
                f"{constraint.name} can settle on a wrong point; use gd, momentum or armijo, or "
                "a box",
                "constraint",
            )

    @property
    def blows_up(self) -> bool:
        return False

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


class TwoMoments(Adaptive):
    """A method that keeps running means of the gradients and of their squares."""

    beta1: float = Field(0.9, ge=0, lt=1, description="The share of the mean that is kept.")
    beta2: float = Field(
        0.999, ge=0, lt=1, description="The share of the mean square that is kept."
    )

    def _direction(self, weight_decay: float) -> Direction:
        momentum = directions.Momentum(self.beta1)
        return directions.ScaledMomentum(
            self.beta2, 1 - self.beta2, self.epsilon, momentum, weight_decay
        )


class Adam(TwoMoments):
    """Adam: RMSprop on a running mean of the gradients, with both corrected for their start."""

    name: Literal["adam"] = "adam"

    def direction(self) -> Direction:
        return self._direction(0.0)


class AdamW(TwoMoments):
    """AdamW: Adam, with every variable also multiplied by 1 − γ·weight_decay at each step."""

    name: Literal["adamw"] = "adamw"
    weight_decay: float = Field(
        0.01, ge=0, description="The decay for each unit of γ. It is no part of the loss."
    )

    def direction(self) -> Direction:
        return self._direction(self.weight_decay)
