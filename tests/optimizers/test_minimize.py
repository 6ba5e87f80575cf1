"""Single runs: what they return, why they stop, and what they refuse."""

import json
import math
import tracemalloc

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from halfstep.optimizers import minimize
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.problems.models import Linear
from halfstep.optimizers.problems.row_losses import Logistic
from halfstep.optimizers.problems.table import Table


def test_a_function_of_your_own_needs_no_gradient():
    start = np.zeros((2, 2))
    result = minimize(lambda x: ((x - np.eye(2)) ** 2).sum(), start, optimizer="bfgs")
    assert np.reshape(result.x, result.shape) == pytest.approx(np.eye(2), abs=1e-8)
    assert result.stop_reason == "converged"
    assert not start.any()


def test_a_function_may_overwrite_its_argument_and_reuse_its_answer():
    kept = np.empty(2)

    def gradient(x):
        kept[:] = 2 * x * [1, 5]
        x[:] = np.nan
        return kept

    result = minimize(
        lambda x: x**2 @ [1, 5], [1, 2], gradient=gradient, optimizer="bfgs", steps=20
    )
    assert result.loss < 1e-20


def test_an_overflow_in_plain_python_is_divergence():
    assert minimize(lambda x: math.cosh(x[0]), [3], step_size=1).stop_reason == "diverged"


def test_a_wrong_gradient_stalls_and_says_so():
    result = minimize(lambda x: x @ x, [1, 2], gradient=lambda x: -x, optimizer="bfgs")
    assert (result.stop_reason, result.x) == ("stalled", [1, 2])
    assert "wrong gradient" in result.notes[0]


@pytest.mark.parametrize("optimizer", ["armijo", "line_search", "newton", "bfgs", "polyak"])
def test_a_start_at_the_minimum_has_converged(optimizer):
    result = minimize("rosenbrock", [1, 1], optimizer=optimizer)
    assert (result.stop_reason, result.steps, result.notes) == ("converged", 0, [])


@pytest.mark.parametrize("step_size", [0.21, 1, 1e300])
@pytest.mark.parametrize("optimizer", ["gd", "nesterov"])
def test_divergence_is_a_result_in_strict_json(optimizer, step_size):
    result = minimize("quadratic", optimizer=optimizer, step_size=step_size)
    assert result.stop_reason == "diverged"
    assert result.best.loss <= 5.5
    json.dumps(result.model_dump(), allow_nan=False)


@pytest.mark.parametrize("optimizer", ["line_search", "newton", "bfgs"])
def test_a_loss_with_no_floor_is_not_called_converged(optimizer):
    result = minimize({"name": "formula", "expression": "-x1^2"}, optimizer=optimizer)
    assert result.stop_reason == "diverged"
    json.dumps(result.model_dump(), allow_nan=False)


def test_a_run_on_a_kink_returns_its_best_iterate_too():
    result = minimize("kink", [1, 0], step_size=0.3, steps=10)
    assert result.x == pytest.approx([-0.2, 0])
    assert [*result.best.x, result.best.loss] == pytest.approx([0.1, 0, 0.1])
    assert result.trace.loss[result.best.step] == result.best.loss


@pytest.mark.parametrize("steps", [1, 1000, 1023, 1024, 1025, 5001])
def test_a_trace_is_thinned_evenly_and_keeps_both_ends(steps):
    result = minimize({"name": "quadratic", "eigenvalues": [1]}, step_size=1e-3, steps=steps)
    trace = result.trace
    assert (trace.step[0], trace.step[-1], result.steps) == (0, steps, steps)
    assert min(steps, 511) < len(trace.step) <= 1024
    assert len(set(np.diff(trace.step[:-1]))) <= 1
    assert trace.loss == pytest.approx(0.999 ** (2 * np.array(trace.step)) / 2)
    assert trace.seconds == sorted(trace.seconds)
    assert result.seconds == trace.seconds[-1] > 0


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        minimize("quadratic", step_size=1e-3, steps=steps)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(8184) < 1.2 * peak(1023) + 50_000


def test_a_start_outside_the_set_is_projected_and_the_result_says_so():
    outside = minimize("quadratic", [3, 4], step_size=0.01, constraint="l2_ball")
    assert outside.trace.x[0] == pytest.approx([0.6, 0.8])
    assert "was projected" in outside.notes[0]
    assert minimize("quadratic", [0.3, 0.7], step_size=0.01, constraint="simplex").notes == []


def test_threads_change_no_bit_of_a_result_and_are_given_back():
    rng = np.random.default_rng(0)
    table = Table.of(rng.normal(size=(30_000, 40)), rng.choice([-1.0, 1.0], 30_000))
    answers = []
    for threads in 1, 3:
        with threadpool_limits(threads):
            before = threadpool_info()
            answers.append(minimize(Linear(table, Logistic()), step_size=1e6, steps=5).x)
            assert threadpool_info() == before
    assert answers[0] == answers[1]


@pytest.mark.parametrize(
    ("arguments", "field", "words"),
    [
        ({}, "optimizer.step_size", "a study finds it"),
        ({"step_size": -1}, "step_size", "greater than 0"),
        ({"step_size": float("nan")}, "step_size", "finite"),
        ({"optimizer": "adamm"}, "optimizer.name", "did you mean 'adam'"),
        ({"optimizer": {"name": "momentum", "beta": 1.5}}, "optimizer.beta", "got 1.5"),
        ({"optimizer": "bfgs", "step_size": 1}, "step_size", "picks its own"),
        ({"optimizer": {"name": "bfgs", "step_size": 1}}, "optimizer.step_size", "picks its own"),
        ({"x0": [1, 2, 3], "problem": "kink"}, "problem.x0", "at most 2"),
        ({"optimizer": {"name": "polyak", "f_star": "guess"}}, "optimizer.f_star", "or 'estimate'"),
        ({"constraint": {"name": "box", "low": "a"}}, "constraint.low", "a finite number"),
        ({"batch_size": 8}, "batch_size", "no rows"),
        ({"optimizer": "frank_wolfe"}, "constraint", "bounded"),
        ({"optimizer": "frank_wolfe", "constraint": {"name": "box", "low": 0}}, "constraint", "gd"),
        ({"optimizer": "frank_wolfe", "problem": "nearest_psd"}, "constraint", "spectrahedron"),
        ({"optimizer": "adam", "constraint": "l2_ball"}, "constraint", "wrong point"),
        ({"optimizer": "newton", "constraint": "l1_ball"}, "constraint", "use armijo"),
        ({"optimizer": "newton", "problem": "kink"}, "optimizer", "use bfgs"),
        ({"optimizer": "newton", "x0": np.ones(1001)}, "optimizer", "up to 1,000 variables"),
        ({"constraint": "psd_cone"}, "constraint", "a vector of 2"),
        ({"constraint": "box"}, "constraint", "give low, high or both"),
        ({"constraint": {"name": "box", "low": 2, "high": 1}}, "constraint.low", "above high"),
        ({"constraint": {"name": "box", "low": [0, 0, 0]}}, "constraint.low", "2 variables"),
        ({"problem": {"name": "nearest_psd", "matrix": [[1, 2]]}}, "problem.matrix", "square"),
        ({"problem": sum}, "x0", "start point"),
        ({"problem": abs, "x0": [1, 2]}, "problem", "must return 1 number; got shape (2,)"),
        ({"problem": sum, "x0": [1, 2], "gradient": sum}, "gradient", "must return 2 numbers"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_reason(arguments, field, words):
    with pytest.raises(InputError) as refusal:
        minimize(**{"problem": "rosenbrock", **arguments})
    assert refusal.value.faults[0].field == field
    assert words in str(refusal.value)
