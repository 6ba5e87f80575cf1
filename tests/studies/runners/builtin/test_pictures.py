"""What results carry to be drawn: the progress parabola and the contour map."""

import json

import numpy as np
import pytest
from engine_cases import run, runner, table
from scipy import optimize


def test_the_parabola_is_what_one_step_gains():
    problem = {"name": "quadratic", "eigenvalues": [1, 4], "x0": [3, 1]}
    curve = runner(problem).details(None)["parabola"]
    assert curve["gamma_opt"] == pytest.approx(13 / 25)
    for size, gain in zip(curve["step_size"], curve["progress"], strict=True):
        assert gain == pytest.approx(10 - (3 - 3 * size) ** 2 - (1 - 4 * size) ** 2)


@pytest.mark.parametrize("batch_size", [None, 1])
def test_the_parabola_of_a_model_uses_its_solution_and_its_batches(batch_size):
    features, target = table("sign", rows=64, seed=3)
    rows = np.column_stack([features, np.ones(64)]) * target[:, None]
    solution = optimize.minimize(lambda x: np.logaddexp(0, -rows @ x).mean(), np.zeros(5)).x
    gradients = -rows / 2
    square = (gradients**2).sum(axis=1).mean() if batch_size else sum(gradients.mean(axis=0) ** 2)
    curve = runner("logistic", (features, target), batch_size=batch_size).details(None)["parabola"]
    assert curve["gamma_opt"] == pytest.approx(
        -gradients.mean(axis=0) @ solution / square, rel=1e-3
    )


def test_there_is_no_parabola_without_a_solution():
    features, _ = table("sign")
    assert "parabola" not in runner("logistic", (features, np.sign(features[:, 0]))).details(None)
    assert "parabola" not in runner({"name": "quadratic", "x0": [0, 0]}).details(None)
    assert "parabola" not in runner("quadratic", constraint="simplex").details(None)


def test_the_map_holds_the_path_and_the_loss():
    result = run("rosenbrock", optimizer="bfgs")
    x1, x2 = np.meshgrid(result.landscape.x1, result.landscape.x2)
    assert result.landscape.loss == pytest.approx((1 - x1) ** 2 + 100 * (x2 - x1**2) ** 2)
    path = np.array(result.trace.x)
    assert ((path > [x1.min(), x2.min()]) & (path < [x1.max(), x2.max()])).all()
    assert run({"name": "quadratic", "eigenvalues": [1, 2, 3]}, optimizer="bfgs").landscape is None


def test_the_map_outlines_the_set():
    diamond = run("quadratic", optimizer="armijo", constraint="l1_ball").landscape.outline
    assert diamond[0] == diamond[-1]
    assert sorted(diamond[1:]) == [[-1, 0], [0, -1], [0, 1], [1, 0]]
    corner = run("quadratic", optimizer="armijo", constraint={"name": "box", "low": 0.5})
    assert np.min(corner.landscape.outline, axis=0).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "problem", ["rosenbrock", {"name": "formula", "expression": "x2^2-log(x1)"}]
)
def test_the_map_of_a_blow_up_or_a_partial_domain_is_strict_json(problem):
    result = run(problem, optimizer={"name": "gd", "step_size": 5})
    assert result.stop_reason == "diverged"
    json.dumps(result.model_dump(), allow_nan=False)
