"""Projections and linear minimisers, checked for every set against SciPy's solver."""

import numpy as np
import pytest
from engine_cases import CONSTRAINTS as CASES
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize

from halfstep.optimizers.catalog import CONSTRAINTS
from halfstep.optimizers.lanczos import top_eigenpair

BOUNDED = [name for name in CASES if name != "psd_cone"]
POINTS = arrays(np.float64, (2, 9), elements=st.floats(-10, 10, width=32))


def region(name, shape=(3, 3)):
    return CONSTRAINTS.parse({"name": name, **CASES[name]}).region(shape)


def gram(p):
    return (p.reshape(3, 3) @ p.reshape(3, 3).T).ravel()


def at_most(rule):
    return {"type": "ineq", "fun": rule}


def exactly(rule):
    return {"type": "eq", "fun": rule}


# Each set as smooth rules on parameters: their number, the point that they give, and the rules.
DESCRIPTIONS = {
    "l2_ball": (9, lambda p: p, [at_most(lambda p: 1.5**2 - p @ p)]),
    "linf_ball": (9, lambda p: p, [at_most(lambda p: np.append(0.4 - p, 0.4 + p))]),
    "box": (9, lambda p: p, [at_most(lambda p: np.append(0.1 * np.arange(9) - p, 0.5 + p))]),
    "simplex": (9, lambda p: p, [at_most(lambda p: p), exactly(lambda p: p.sum() - 2)]),
    "l1_ball": (18, lambda p: p[:9] - p[9:], [at_most(lambda p: np.append(p, 2 - p.sum()))]),
    "psd_cone": (9, gram, []),
    "spectrahedron": (9, gram, [exactly(lambda p: p @ p - 2)]),
    "nuclear_ball": (
        18,
        lambda p: (p[:9].reshape(3, 3) @ p[9:].reshape(3, 3)).ravel(),
        [at_most(lambda p: 1.5 - p @ p / 2)],
    ),
}


def solve(name, objective):
    size, point, rules = DESCRIPTIONS[name]
    start = np.random.default_rng(0).uniform(0.05, 0.3, size)
    options = {"ftol": 1e-14, "maxiter": 500}
    found = optimize.minimize(
        lambda p: objective(point(p)), start, method="SLSQP", constraints=rules, options=options
    )
    return point(found.x)


def test_the_cases_cover_the_catalog():
    assert set(CASES) == set(DESCRIPTIONS) == set(CONSTRAINTS.parts)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("scale", [0.1, 1.0])
def test_a_projection_agrees_with_an_independent_solver(name, scale):
    points = scale * np.random.default_rng(3).normal(size=(3, 9))
    for x, nearest in zip(points, region(name).project(points), strict=True):
        assert nearest == pytest.approx(solve(name, lambda y, x=x: (y - x) @ (y - x)), abs=2e-5)


@pytest.mark.parametrize("name", BOUNDED)
def test_a_vertex_is_in_the_set_and_as_low_as_an_independent_solvers(name):
    gradients = np.random.default_rng(4).normal(size=(3, 9))
    vertices = region(name).vertex(gradients)
    assert region(name).project(vertices) == pytest.approx(vertices, abs=1e-12)
    for gradient, vertex in zip(gradients, vertices, strict=True):
        assert gradient @ vertex == pytest.approx(gradient @ solve(name, gradient.dot), abs=1e-5)


@pytest.mark.parametrize("name", CASES)
@given(POINTS)
def test_a_projection_is_idempotent_and_non_expansive(name, points):
    points.flags.writeable = False
    nearest = region(name).project(points)
    assert region(name).project(nearest) == pytest.approx(nearest, abs=1e-12)
    apart = np.linalg.norm(nearest[0] - nearest[1])
    assert apart <= np.linalg.norm(points[0] - points[1]) + 1e-12


@pytest.mark.parametrize("name", ["l2_ball", "linf_ball", "l1_ball", "nuclear_ball"])
def test_a_point_inside_a_ball_stays_exactly_where_it_is(name):
    points = np.random.default_rng(5).normal(size=(2, 9)) * [[0.05], [50]]
    assert (region(name).project(points)[0] == points[0]).all()


@pytest.mark.parametrize("name", BOUNDED)
def test_far_broken_and_flat_lanes_do_no_harm(name):
    points = np.random.default_rng(6).normal(size=(4, 9)) * [[1], [1e30], [np.nan], [np.inf]]
    with np.errstate(all="ignore"):
        nearest = region(name).project(points)
    assert nearest[:1] == pytest.approx(region(name).project(points[:1]))
    assert region(name).project(nearest[:2]) == pytest.approx(nearest[:2], abs=1e-12)
    idle = region(name).vertex(np.zeros((1, 9)))
    assert region(name).project(idle) == pytest.approx(idle, abs=1e-12)


@pytest.mark.parametrize("shape", [(150, 90), (90, 150), (1, 40)])
def test_a_large_nuclear_vertex_attains_the_top_singular_value(shape):
    gradient = np.random.default_rng(7).normal(size=shape)
    vertex = region("nuclear_ball", shape).vertex(gradient.reshape(1, -1))[0]
    assert vertex @ gradient.ravel() == pytest.approx(-1.5 * np.linalg.norm(gradient, 2), rel=1e-8)


@pytest.mark.parametrize("shift", [-100, 0, 100])
def test_lanczos_finds_the_largest_eigenvalue_whatever_its_sign(shift):
    rng = np.random.default_rng(8)
    half = rng.normal(size=(200, 200))
    matrix = half + half.T + shift * np.eye(200)
    value, vector = top_eigenpair(matrix.dot, rng.normal(size=200), 1e-8, 200)
    assert value == pytest.approx(np.linalg.eigvalsh(matrix)[-1], rel=1e-10)
    assert matrix @ vector == pytest.approx(value * vector, abs=1e-5)
