import tracemalloc

import numpy as np
import pytest
from scipy import optimize

from halfstep.optimizers import minimize

STARTS = np.random.default_rng(0).uniform(-2, 2, (100, 2))


@pytest.mark.parametrize("optimizer", ["newton", "bfgs", {"name": "bfgs", "memory": 3}])
def test_rosenbrock_is_solved_from_a_hundred_starts(optimizer):
    for start in STARTS:
        result = minimize("rosenbrock", start, optimizer=optimizer)
        assert result.x == pytest.approx([1, 1], abs=1e-8, rel=0)
        assert result.stop_reason == "converged"
        assert (np.diff(result.trace.loss) < 0).all()


def test_bfgs_needs_about_as_many_gradients_as_scipys():
    ours, theirs = [], []
    for start in STARTS:
        calls = []

        def gradient(x, calls=calls):
            calls.append(x)
            return optimize.rosen_der(x)

        result = minimize(optimize.rosen, start, gradient=gradient, optimizer="bfgs")
        assert result.gradient_evaluations == len(calls)
        ours.append(len(calls))
        theirs.append(optimize.minimize(optimize.rosen, start, jac=optimize.rosen_der).njev)
    assert np.median(ours) <= 1.5 * np.median(theirs)


@pytest.mark.parametrize("optimizer", ["newton", "bfgs"])
@pytest.mark.parametrize(
    ("expression", "start", "lowest"),
    [
        ("x1^4 - 2*x1^2 + x2^2", [0.01, 1], -1),  # Plain Newton goes to the saddle.
        ("-exp(-x1^2 - x2^2)", [2, 1], -1),  # Concave here.
        ("sqrt(1 + x1^2)", [30], 1),  # Plain Newton overshoots more and more.
        ("x1 - log(x1)", [50], 1),  # A full step leaves the domain.
        ("(x1 + x2 - 1)^2", [3, 4], 0),  # A singular Hessian.
        ("x1^4 + x1", [0], -0.75 * 0.25 ** (1 / 3)),  # No curvature at the start.
        ("1e-9*(x1 - 1)^2 + 1e9*(x2 - 1)^2", [0, 0], 0),
    ],
)
def test_awkward_shapes_are_descended(optimizer, expression, start, lowest):
    result = minimize({"name": "formula", "expression": expression}, start, optimizer=optimizer)
    assert result.loss == pytest.approx(lowest, abs=1e-14)
    assert result.stop_reason == "converged"


@pytest.mark.parametrize("optimizer", ["bfgs", "line_search"])
@pytest.mark.parametrize(
    ("expression", "lowest"),
    [("max(x1, x2, -x1 - x2)", 0), ("max(x1, x2, x3)^2 + (x1 + x2 + x3 - 2)^2", 0.4)],
)
def test_a_start_on_a_kink_does_not_block_a_line_search(optimizer, expression, lowest):
    result = minimize({"name": "formula", "expression": expression}, optimizer=optimizer, steps=200)
    assert result.loss == pytest.approx(lowest, abs=1e-6)


def test_newton_solves_a_quadratic_in_one_step():
    problem = {"name": "quadratic", "eigenvalues": [1e-6, 1, 1e6]}
    assert minimize(problem, optimizer="newton", steps=1).loss < 1e-20


def test_bfgs_keeps_little_memory_for_many_variables():
    problem = {"name": "quadratic", "eigenvalues": np.linspace(1, 30, 3000).tolist()}
    tracemalloc.start()
    result = minimize(problem, optimizer="bfgs", steps=50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.loss < 1e-8
    assert peak < 8 * 3000**2 / 10
