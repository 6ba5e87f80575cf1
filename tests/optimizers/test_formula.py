import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.optimizers import minimize
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.problems.formula import FUNCTIONS
from halfstep.optimizers.problems.settings import Formula


def build(expression, x0=None):
    return Formula.parse({"expression": expression, "x0": x0}).build()


def at(expression, *x):
    problem = build(expression, x)
    with np.errstate(all="ignore"):
        return problem.loss(np.array([x], float))[0], problem.gradient(np.array([x], float))[0]


def of_product(name):
    return f"{name}(x1 * x2)", lambda a, b: getattr(math, name)(a * b)


@pytest.mark.parametrize(
    ("expression", "truth"),
    [
        *(of_product(name) for name in FUNCTIONS if hasattr(math, name)),
        ("abs(x1 - x2)", lambda a, b: abs(a - b)),
        ("max(x1, x2, 0.1) + min(x1, x2^2)", lambda a, b: max(a, b, 0.1) + min(a, b**2)),
        ("-x1^2 + 2^x2^2", lambda a, b: -(a**2) + 2 ** (b**2)),
        ("x1**x2 / (x1 - x2 - 3) / 2", lambda a, b: a**b / (a - b - 3) / 2),
        (" +pi *\n e * (-x1)^3 * x2^-1.5", lambda a, b: math.pi * math.e * (-a) ** 3 * b**-1.5),
        ("log(2 + exp(x1) + e^x2)", lambda a, b: math.log(2 + math.exp(a) + math.exp(b))),
        ("x2", lambda a, b: b),
    ],
)
def test_values_and_gradients_match_python(expression, truth):
    loss, gradient = at(expression, 0.7, 1.3)
    assert loss == pytest.approx(truth(0.7, 1.3), rel=1e-14)
    moves = [(1e-6, 0), (0, 1e-6)]
    slopes = [(truth(0.7 + h, 1.3 + k) - truth(0.7 - h, 1.3 - k)) / 2e-6 for h, k in moves]
    assert gradient == pytest.approx(slopes, abs=1e-8)


@pytest.mark.parametrize(
    ("expression", "x", "loss", "gradient"),
    [
        ("sqrt(x1^2 + x2^2)", (0, 0), 0, [0, 0]),
        ("log(1 + exp(x1))", (800,), 800, [1]),
        ("log(exp(x1) + exp(x2))", (-900, -900), -900 + math.log(2), [0.5, 0.5]),
        ("1 / (1 + exp(x1))", (800,), 0, [0]),
        ("abs(x1)", (0,), 0, [0]),
        ("max(x1, x2)", (1, 1), 1, [1, 0]),
        ("max(x1, 0)^1.5", (-1,), 0, [0]),
    ],
)
def test_tips_and_overflows_give_finite_subgradients(expression, x, loss, gradient):
    found = at(expression, *x)
    assert [found[0], *found[1]] == pytest.approx([loss, *gradient])


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x1^2 + y", "at character 8, 'y': unknown name 'y'"),
        ("x1^2^2 + sinn(x1)", "at character 10, 'sinn(x1)': unknown function 'sinn'; did you mean"),
        ("x0", "the variables are x1, x2"),
        ("x99999", "the last variable allowed is x1000"),
        ("2x1", "write * for a product"),
        ("x1 +", "at its end"),
        ("(x1", "never closed"),
        ("max(x1)", "two or more arguments"),
        ("exp + x1", "exp needs an argument"),
        ("x1 + 9^9^9", "at character 6, '9^9^9': this is not a finite number"),
        ("x1 + True", "at character 6"),
        ("x1 ≤ 2", "'≤' has no meaning"),
        ("3 + 4", "has no variable"),
        ("x1.real", "only numbers"),
        ("x1 if x2 else x3", "only numbers"),
        ("x1+" * 2000 + "1", "at most 4,000 characters"),
        ("abs(" * 60 + "x1" + ")" * 60, "at character 205"),
        ("-" * 3990 + "x1", "nests deeper than 50"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_formula_is_refused_naming_the_place(expression, message):
    with pytest.raises(InputError) as refusal:
        Formula.parse({"expression": expression})
    assert refusal.value.faults[0].field == "expression"
    assert message in str(refusal.value)


def test_a_formula_is_never_executed(tmp_path):
    mark = tmp_path / "mark"
    for expression in f"open('{mark}', 'w') and x1", "exit(x1)", "__import__(x1)":
        with pytest.raises(InputError):
            build(expression)
    assert not mark.exists()


@given(st.lists(st.sampled_from([*"()+-*/^,. 2", "x1", "x2", "max", "log", "exp", "1e308", "or"])))
def test_any_text_is_read_or_refused(pieces):
    try:
        problem = build("".join(pieces))
    except InputError:
        return
    with np.errstate(all="ignore"):
        assert problem.gradient(problem.start[None]).shape == (1, problem.start.size)


def test_a_long_sum_is_not_deep():
    loss, gradient = at("+".join(f"x{k}^2" for k in range(1, 501)), *[1] * 500)
    assert (loss, gradient.tolist()) == (500, [2] * 500)


@pytest.mark.parametrize(
    ("expression", "start", "message"),
    [
        ("x1 + x3", [1, 2], "up to x3; got 2"),
        ("log(x1)", [-1], "the loss at the start is not finite"),
        ("sqrt(x1)", [0], "the gradient at the start is not finite"),
    ],
)
def test_a_bad_start_is_refused(expression, start, message):
    with pytest.raises(InputError, match=message):
        minimize({"name": "formula", "expression": expression}, start, optimizer="bfgs")
