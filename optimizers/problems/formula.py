"""A formula as a list of operations, with its exact gradient by reverse-mode differentiation."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.problems.base import Problem, Rows


class Operation(NamedTuple):
    value: Callable[..., Any]
    slopes: tuple[Callable[..., Any], ...]
    """For each argument, the derivative by it: a function of the result and the arguments."""


FUNCTIONS = {
    "abs": Operation(np.abs, (lambda y, a: np.sign(a),)),
    "sqrt": Operation(np.sqrt, (lambda y, a: 0.5 / y,)),
    "exp": Operation(np.exp, (lambda y, a: y,)),
    "log": Operation(np.log, (lambda y, a: 1.0 / a,)),
    "sin": Operation(np.sin, (lambda y, a: np.cos(a),)),
    "cos": Operation(np.cos, (lambda y, a: -np.sin(a),)),
    "tan": Operation(np.tan, (lambda y, a: 1.0 + y * y,)),
    "atan": Operation(np.arctan, (lambda y, a: 1.0 / (1.0 + a * a),)),
    "sinh": Operation(np.sinh, (lambda y, a: np.cosh(a),)),
    "cosh": Operation(np.cosh, (lambda y, a: np.sinh(a),)),
    "tanh": Operation(np.tanh, (lambda y, a: 1.0 - y * y,)),
    "max": Operation(np.maximum, (lambda y, a, b: 1.0 * (a >= b), lambda y, a, b: 1.0 * (a < b))),
    "min": Operation(np.minimum, (lambda y, a, b: 1.0 * (a <= b), lambda y, a, b: 1.0 * (a > b))),
}
OPERATIONS = FUNCTIONS | {
    "+": Operation(np.add, (lambda y, a, b: 1.0, lambda y, a, b: 1.0)),
    "-": Operation(np.subtract, (lambda y, a, b: 1.0, lambda y, a, b: -1.0)),
    "*": Operation(np.multiply, (lambda y, a, b: b, lambda y, a, b: a)),
    "/": Operation(np.divide, (lambda y, a, b: 1.0 / b, lambda y, a, b: -y / b)),
    "^": Operation(np.power, (lambda y, a, b: b * a ** (b - 1.0), lambda y, a, b: y * np.log(a))),
    "square": Operation(np.square, (lambda y, a: a + a,)),
    "logaddexp": Operation(
        np.logaddexp, (lambda y, a, b: np.exp(a - y), lambda y, a, b: np.exp(b - y))
    ),
}
KINKED = {"abs", "max", "min"}


class Term(NamedTuple):
    """One line of a formula. Its arguments are the positions of earlier lines."""

    operation: str
    """A key of `OPERATIONS`, or `constant` or `variable`."""
    arguments: tuple[int, ...] = ()
    number: float = 0.0
    """A constant's value, or a variable's index from 0."""


class Formula(Problem):
    """The value of the last of `terms`."""

    def __init__(self, start: Array, terms: Sequence[Term]) -> None:
        super().__init__(start, cost=len(terms))
        self._constants = [np.float64(n) if kind == "constant" else None for kind, _, n in terms]
        self._variables = {
            line: int(term.number)
            for line, term in enumerate(terms)
            if term.operation == "variable"
        }
        self._steps = [(line, term) for line, term in enumerate(terms) if term.arguments]
        self.smooth = not any(term.operation in KINKED for term in terms)
        degree = _degree(terms)
        self.sharp, self.quadratic = 2 <= degree < math.inf, degree == 2

    def loss(self, x: Array, rows: Rows = None) -> Array:
        return np.array(self._values(x)[-1])

    def gradient(self, x: Array, rows: Rows = None) -> Array:
        values = self._values(x)
        gradient = self._pull_back(x, values, np.multiply)
        if math.isnan(gradient.sum()):
            gradient = self._pull_back(x, values, _zero_wins)
        return gradient

    def _values(self, x: Array) -> list[Any]:
        values: list[Any] = self._constants.copy()
        for line, index in self._variables.items():
            values[line] = x[:, index]
        for line, (operation, arguments, _) in self._steps:
            values[line] = OPERATIONS[operation].value(*[values[at] for at in arguments])
        return values

    def _pull_back(self, x: Array, values: list[Any], chain: Callable[..., Any]) -> Array:
        pulls: dict[int, Any] = {len(values) - 1: 1.0}
        for line, (operation, arguments, _) in reversed(self._steps):
            pull, inputs = pulls.pop(line), [values[at] for at in arguments]
            for at, slope in zip(arguments, OPERATIONS[operation].slopes, strict=True):
                if self._constants[at] is None:
                    local = slope(values[line], *inputs)
                    share = pull * local if type(local) is float else chain(pull, local)
                    pulls[at] = pulls[at] + share if at in pulls else share
        gradient = np.zeros(x.shape)
        for line, index in self._variables.items():
            gradient[:, index] = pulls[line]
        return gradient


def _zero_wins(pull: Any, slope: Any) -> Array:
    """A product in which 0 × ∞ is 0, as at the tip of sqrt(x1^2 + x2^2), or past an overflow."""
    return np.where((pull == 0) | (slope == 0), 0.0, pull * slope)


def _degree(terms: Sequence[Term]) -> float:
    """The degree of a polynomial as it is written, or infinity for any other formula."""
    degrees: list[float] = []
    for operation, arguments, _ in terms:
        of = [degrees[at] for at in arguments]
        power = terms[arguments[-1]].number if arguments and not of[-1] else math.nan
        match operation:
            case "constant" | "variable":
                degrees.append(operation == "variable")
            case "+" | "-":
                degrees.append(max(of))
            case "*":
                degrees.append(sum(of))
            case "/" if not of[1]:
                degrees.append(of[0])
            case "square":
                degrees.append(2 * of[0])
            case "^" if power >= 1 and power.is_integer():
                degrees.append(of[0] * power)
            case _:
                degrees.append(math.inf)
    return degrees[-1]
