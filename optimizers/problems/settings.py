"""The problems that need no data, as a spec names them."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from halfstep.optimizers.constraints import Constraint, PsdCone
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.problems import formula, functions
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.problems.parsing import parse
from halfstep.optimizers.settings import Named

MAX_VARIABLES = 100_000
MAX_MATRIX_SIDE = 2_000
START = "The start point."

Point = Annotated[tuple[float, ...], Field(min_length=1, max_length=MAX_VARIABLES)]
Pair = Annotated[tuple[float, ...], Field(min_length=2, max_length=2)]


class Function(Named):
    """A problem that its settings describe in full."""

    @abstractmethod
    def build(self) -> Problem: ...

    def own_constraint(self) -> Constraint | None:
        """The set to keep to when the spec names none."""
        return None


class Quadratic(Function):
    """½ Σ λᵢxᵢ² + offset. Gradient descent diverges above 2 over the largest λ."""

    name: Literal["quadratic"] = "quadratic"
    eigenvalues: tuple[Annotated[float, Field(ge=0)], ...] = Field(
        (1.0, 10.0), min_length=1, max_length=MAX_VARIABLES, description="The curvatures λᵢ."
    )
    offset: float = Field(0.0, description="A constant added to the loss.")
    x0: Point | None = Field(None, description=f"{START} By default all ones.")

    @model_validator(mode="before")
    @classmethod
    def _one_curvature_a_variable(cls, value: object) -> object:
        if isinstance(value, dict) and "eigenvalues" not in value:
            start = value.get("x0")
            if isinstance(start, list | tuple) and start:
                return {**value, "eigenvalues": np.linspace(1, 10, len(start)).tolist()}
        return value

    @model_validator(mode="after")
    def _same_length(self) -> Self:
        if self.x0 is not None and len(self.x0) != len(self.eigenvalues):
            wanted = len(self.eigenvalues)
            raise InputError(f"must have {wanted} values, as eigenvalues; got {len(self.x0)}", "x0")
        return self

    def build(self) -> Problem:
        start = np.array(self.x0) if self.x0 else np.ones(len(self.eigenvalues))
        return functions.Quadratic(start, np.array(self.eigenvalues), self.offset)


class Rosenbrock(Function):
    """(1 − x₁)² + 100(x₂ − x₁²)²: a curved valley. A longer x0 chains more variables."""

    name: Literal["rosenbrock"] = "rosenbrock"
    x0: tuple[float, ...] = Field(
        (-1.2, 1.0), min_length=2, max_length=MAX_VARIABLES, description=START
    )

    def build(self) -> Problem:
        return functions.Rosenbrock(np.array(self.x0))


class Kink(Function):
    """|x₁| + x₂²: a constant step chatters across the kink at x₁ = 0."""

    name: Literal["kink"] = "kink"
    x0: Pair = Field((1.0, 1.0), description=START)

    def build(self) -> Problem:
        return functions.Kink(np.array(self.x0))


class ToyNet(Function):
    """A network of two weights, x₂·tanh(x₁t), fitted to 1.5·tanh(t), so its loss can be drawn."""

    name: Literal["toy_net"] = "toy_net"
    x0: Pair = Field((2.0, -0.5), description=START)

    def build(self) -> Problem:
        return functions.ToyNet(np.array(self.x0))


class Formula(Function):
    """A formula of your own in x1, x2, …, such as abs(x1) + x2^2. Its gradient is exact."""

    name: Literal["formula"] = "formula"
    expression: str = Field(
        description=f"Numbers, pi, e, x1, x2, …, + - * / ^, and {', '.join(formula.FUNCTIONS)}."
    )
    x0: Point | None = Field(None, description=f"{START} By default all ones.")

    @model_validator(mode="after")
    def _readable(self) -> Self:
        self.build()
        return self

    def build(self) -> Problem:
        terms = parse(self.expression)
        size = 1 + int(max(term.number for term in terms if term.operation == "variable"))
        if self.x0 is not None and len(self.x0) != size:
            rule = f"must have one value for each variable up to x{size}; got {len(self.x0)}"
            raise InputError(rule, "x0")
        return formula.Formula(np.array(self.x0) if self.x0 else np.ones(size), terms)


class NearestPsd(Function):
    """½‖X − M‖² over positive semidefinite matrices X, or over the constraint that is named."""

    name: Literal["nearest_psd"] = "nearest_psd"
    matrix: tuple[tuple[float, ...], ...] = Field(
        ((1.0, 0.9, -0.8), (0.9, 1.0, 0.7), (-0.8, 0.7, 1.0)),
        min_length=1,
        max_length=MAX_MATRIX_SIDE,
        description="The square matrix M, as a list of rows.",
    )

    @model_validator(mode="after")
    def _square(self) -> Self:
        for number, row in enumerate(self.matrix, 1):
            if len(row) != len(self.matrix):
                found = f"it has {len(self.matrix)} rows, and row {number} has length {len(row)}"
                raise InputError(f"must be square; {found}", "matrix")
        return self

    def build(self) -> Problem:
        matrix = np.array(self.matrix)
        return functions.Quadratic(np.zeros(matrix.shape), np.ones(1), centre=matrix.ravel())

    def own_constraint(self) -> Constraint:
        return PsdCone()


FUNCTIONS: tuple[type[Function], ...] = (Quadratic, Rosenbrock, Kink, ToyNet, Formula, NearestPsd)
