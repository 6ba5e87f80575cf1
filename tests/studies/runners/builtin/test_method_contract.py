"""Every optimizer on every problem and set: it either works, or is refused with a reason."""

import json

import numpy as np
import pytest
from engine_cases import CONSTRAINTS, PROBLEMS, run, runner, table
from scipy import optimize

from halfstep.optimizers.catalog import OPTIMIZERS
from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.builtin.single_run import run_once
from halfstep.studies.search.tasks import Task

TUNABLE = [name for name, part in OPTIMIZERS.parts.items() if part.tunable]
NOT_PROXIMAL = ["polyak", "line_search", "newton", "bfgs", "frank_wolfe"]
MATRIX = {"name": "nearest_psd", "matrix": [[1, 2, -1], [0.5, -1, 0], [2, 0.3, 0.6]]}


def settings(name, step_size):
    return {"name": name, "step_size": step_size if name in TUNABLE else None}


@pytest.mark.parametrize("optimizer", OPTIMIZERS.parts)
def test_every_optimizer_descends_on_every_problem_that_it_takes(optimizer):
    constraint = {"name": "l2_ball", "radius": 20} if optimizer == "frank_wolfe" else None
    for name, (problem, data) in PROBLEMS.items():
        base = runner(problem, data, constraint=constraint)
        if refusal := base.refusal(OPTIMIZERS.parse(optimizer)):
            smooth = base.training.problem.without_l1().smooth
            kinked = not smooth and optimizer in ("newton", "fista")
            lasso = "l1" in problem and optimizer in NOT_PROXIMAL
            assert kinked or lasso or name == "nearest_psd", (name, refusal)
            continue
        chosen = settings(optimizer, 1e-4) | ({"line_search": True} if constraint else {})
        result = run(problem, data, optimizer=chosen, constraint=constraint, steps=12)
        assert result.loss < result.trace.loss[0], name
        json.dumps(result.model_dump(), allow_nan=False)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("optimizer", OPTIMIZERS.parts)
def test_every_optimizer_reaches_the_nearest_point_of_every_set_that_it_takes(
    optimizer, constraint
):
    limit = {"name": constraint, **CONSTRAINTS[constraint]}
    base = runner(MATRIX, constraint=limit)
    refused = {
        "frank_wolfe": constraint == "psd_cone",
        **dict.fromkeys(["line_search", "newton", "bfgs"], True),
        **dict.fromkeys(
            ["adagrad", "rmsprop", "adam", "adamw"], constraint not in ("box", "linf_ball")
        ),
    }.get(optimizer, False)
    assert bool(base.refusal(OPTIMIZERS.parse(optimizer))) == refused
    if not refused:
        chosen = settings(optimizer, 0.01 if optimizer == "rmsprop" else 0.2)
        result = run(MATRIX, optimizer=chosen, constraint=limit, steps=200)
        nearest = base.training.method.region.project(np.reshape(MATRIX["matrix"], (1, 9)))[0]
        assert result.x == pytest.approx(nearest, abs=0.02)


@pytest.mark.parametrize("optimizer", TUNABLE)
@pytest.mark.parametrize(
    "case", ["rosenbrock", "logistic", "mlp", "softmax, sparse", "least_squares, penalised"]
)
def test_a_lane_does_not_depend_on_the_lanes_beside_it(optimizer, case):
    problem, data = PROBLEMS[case]
    batch_size = 16 if data and optimizer not in ("armijo", "fista") else None
    if optimizer == "fista" and case == "mlp":
        problem = {**problem, "activation": "tanh"}
    if optimizer == "polyak" and "l1" in problem:
        problem = {**problem, "l1": 0}
    if optimizer == "adamw":
        optimizer = {"name": "adamw", "decay": "cosine", "clip_norm": 0.5}
    lanes = runner(problem, data, optimizer=optimizer, batch_size=batch_size, steps=40)
    sizes = [1e-5, 1e30, 1e-4, 3.0, 2e-4, 1e4, 0.5]
    tasks = [Task(k, size, 0, 40, ceiling=1e9) for k, size in enumerate(sizes)]
    together = dict(lanes.run(tasks))
    for task in tasks[0], tasks[2], tasks[4]:
        [(_, alone)] = lanes.run([task])
        assert np.array(together[task].curve) == pytest.approx(np.array(alone.curve), rel=1e-11)
        assert alone.final == pytest.approx(run_once(lanes, task.step_size).loss, rel=1e-11)


@pytest.mark.parametrize("optimizer", ["armijo", "line_search", "newton", "bfgs", "frank_wolfe"])
def test_line_searches_are_refused_on_mini_batches(optimizer):
    with pytest.raises(InputError, match=r"batch_size: .* or use gd or polyak"):
        run("logistic", table("sign"), optimizer=optimizer, batch_size=8)


def test_polyak_on_mini_batches_solves_a_consistent_system():
    features, _ = table("number")
    data = features, features @ [1, -2, 3, 0.5] + 4
    result = run("least_squares", data, optimizer={"name": "polyak", "epsilon": 0}, batch_size=4)
    assert result.x == pytest.approx([1, -2, 3, 0.5, 4], abs=1e-6)
    with pytest.raises(InputError, match="f_star: cannot be estimated"):
        run("least_squares", data, optimizer={"name": "polyak", "f_star": "estimate"}, batch_size=4)


@pytest.mark.parametrize("line_search", [False, True])
def test_frank_wolfe_agrees_with_projection_and_its_gap_bounds_the_error(line_search):
    features, target = data = table("number", rows=200, columns=12)
    problem = {"name": "least_squares", "intercept": False}
    ball = {"name": "l1_ball", "radius": 2}
    truth = optimize.minimize(
        lambda p: np.mean((features @ (p[:12] - p[12:]) - target) ** 2) / 2,
        np.zeros(24),
        method="SLSQP",
        bounds=[(0, None)] * 24,
        constraints={"type": "ineq", "fun": lambda p: 2 - p.sum()},
        options={"ftol": 1e-14},
    )
    projected = run(problem, data, optimizer="armijo", constraint=ball)
    assert projected.loss == pytest.approx(truth.fun, rel=1e-9)
    assert np.abs(projected.x).sum() == pytest.approx(2)
    method = {"name": "frank_wolfe", "line_search": line_search}
    result = run(problem, data, optimizer=method, constraint=ball)
    assert result.loss == pytest.approx(projected.loss, rel=1e-3)
    assert result.x == pytest.approx(projected.x, abs=0.02)
    assert result.trace.step == list(range(result.steps + 1))
    errors = np.array(result.trace.loss) - projected.loss
    assert (errors <= np.array(result.trace.gap) + 1e-12).all()
    assert result.gap == result.trace.gap[-1] < 0.01


def test_frank_wolfe_stops_at_its_tolerance():
    result = run(MATRIX, optimizer={"name": "frank_wolfe", "tolerance": 0.01}, constraint="simplex")
    assert result.stop_reason == "converged"
    assert result.gap <= 0.01 < min(result.trace.gap[:-1])


def test_the_nearest_psd_matrix_clips_the_eigenvalues():
    result = run({"name": "nearest_psd", "matrix": [[1, 2], [2, 1]]}, optimizer="armijo")
    assert (result.shape, result.stop_reason) == ([2, 2], "converged")
    assert result.x == pytest.approx([1.5] * 4)


@pytest.mark.parametrize(
    ("optimizer", "error"), [({"name": "nesterov", "step_size": 200}, 1e-3), ("frank_wolfe", 0.1)]
)
def test_a_nuclear_ball_fills_in_a_matrix_of_low_rank(optimizer, error):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(25, 2)) @ rng.normal(size=(2, 20))
    rows, columns = np.nonzero(rng.random(matrix.shape) < 0.7)
    known = np.column_stack([rows, columns, matrix[rows, columns]])
    ball = {"name": "nuclear_ball", "radius": np.linalg.norm(matrix, "nuc")}
    result = run("matrix_completion", known, optimizer=optimizer, constraint=ball, steps=400)
    filled = np.reshape(result.x, result.shape)
    assert np.linalg.norm(filled - matrix) < error * np.linalg.norm(matrix)
