"""What the loop relies on, checked for every built-in problem."""

import numpy as np
import pytest
from engine_cases import NOT_CONVEX, PROBLEMS, runner, sparse_table, table
from scipy import special

from halfstep.optimizers.problems import row_losses
from halfstep.optimizers.problems.least_squares import LeastSquares
from halfstep.optimizers.problems.models import Linear
from halfstep.optimizers.problems.table import Table
from halfstep.studies.settings.problems import BUILTIN


@pytest.fixture(params=PROBLEMS, scope="module")
def case(request):
    return request.param, runner(*PROBLEMS[request.param]).training.problem


def points(problem, count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, problem.start.size))


def row_choices(problem):
    return [None, np.array([7, 3, 11]), np.arange(problem.rows)[::-1]] if problem.rows else [None]


def test_the_cases_cover_the_catalog():
    covered = {settings["name"] for settings, _ in PROBLEMS.values()}
    assert covered == {part.model_fields["name"].default for part in BUILTIN}


def test_gradients_match_finite_differences(case):
    _, problem = case
    steps = 1e-6 * np.eye(problem.start.size)
    for rows in row_choices(problem):
        for x in points(problem, 3):
            slopes = (problem.loss(x + steps, rows) - problem.loss(x - steps, rows)) / 2e-6
            assert problem.gradient(x[None], rows)[0] == pytest.approx(slopes, rel=1e-6, abs=1e-7)


def test_a_step_in_place_follows_the_gradient(case):
    _, problem = case
    lengths = np.array([[0.1], [2.0], [0.0]])
    for rows in row_choices(problem):
        x = points(problem, 3)
        expected = x - lengths * problem.gradient(x, rows)
        problem.descend(x, lengths, rows)
        assert x == pytest.approx(expected, rel=1e-12, abs=1e-12)


def test_curvature_matches_finite_differences(case):
    _, problem = case
    x, *vectors = points(problem, 4)
    vectors = np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)
    for rows in row_choices(problem):
        ahead, behind = (problem.gradient(x + h * vectors, rows) for h in (1e-6, -1e-6))
        expected = (ahead - behind) / 2e-6
        assert problem.curvature(x, vectors, rows) == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("name", sorted(set(PROBLEMS) - NOT_CONVEX))
def test_the_subgradient_inequality_holds_on_and_off_kinks(name):
    problem = runner(*PROBLEMS[name]).training.problem
    others = points(problem, 200, seed=1) * np.geomspace(1e-3, 10, 200)[:, None]
    for x in np.vstack([points(problem, 5), points(problem, 10).round(), 0 * problem.start]):
        floor = problem.loss(x[None]) + others @ problem.gradient(x[None])[0]
        assert (problem.loss(x + others) >= floor - 1e-10).all()


def test_lanes_are_independent_and_left_unchanged(case):
    _, problem = case
    x = points(problem, 7)
    x[2] = np.nan
    x.flags.writeable = False
    with np.errstate(all="ignore"):
        losses, gradients = problem.loss(x), problem.gradient(x)
    for lane in 0, 1, 6:
        assert losses[lane] == pytest.approx(problem.loss(x[[lane]])[0], rel=1e-12)
        assert gradients[lane] == pytest.approx(problem.gradient(x[[lane]])[0], abs=1e-12)


@pytest.mark.parametrize("name", ["quadratic", "rosenbrock", "kink", "toy_net", "nearest_psd"])
def test_a_known_solution_is_the_lowest_point(name):
    problem = runner(*PROBLEMS[name]).training.problem
    around = problem.solution + 1e-3 * points(problem, 50)
    assert problem.loss(problem.solution[None]) < problem.loss(around).min()


FORMULAS = {
    "least_squares": ("number", lambda z, y: (z - y) ** 2 / 2),
    "absolute": ("number", lambda z, y: abs(z - y)),
    "logistic": ("sign", lambda z, y: -special.log_expit(y * z)),
    "hinge": ("sign", lambda z, y: np.maximum(0, 1 - y * z)),
}


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("size", [1, 1000])
def test_a_loss_is_the_mean_over_rows_with_an_unpenalised_intercept(name, size):
    kind, formula = FORMULAS[name]
    features, target = table(kind, rows=9000, columns=20)
    problem = runner({"name": name, "l2": 0.3, "l1": 0.2}, (features, target)).training.problem
    x = size * points(problem, 7)
    w, b = x[:, :-1], x[:, -1:]
    penalties = 0.15 * (w**2).sum(axis=1) + 0.2 * abs(w).sum(axis=1)
    expected = formula(w @ features.T + b, target).mean(axis=1) + penalties
    assert problem.loss(x) == pytest.approx(expected, rel=1e-12)


def test_softmax_and_a_network_compute_cross_entropy():
    features, target = table("class")

    def cross_entropy(scores):
        return -special.log_softmax(scores, axis=1)[np.arange(60), target.astype(int)].mean()

    def layer(inputs, weights):
        return inputs @ weights[:, :-1].T + weights[:, -1]

    x = 30 * np.random.default_rng(0).normal(size=51)
    softmax = runner("softmax", (features, target)).training.problem
    assert softmax.loss(x[None, :15]) == pytest.approx(
        cross_entropy(layer(features, x[:15].reshape(3, 5)))
    )
    network = runner({"name": "mlp", "hidden": [6], "l2": 2}, (features, target)).training.problem
    first, second = x[:30].reshape(6, 5), x[30:].reshape(3, 7)
    scores = layer(np.maximum(layer(features, first), 0), second)
    penalty = (first[:, :-1] ** 2).sum() + (second[:, :-1] ** 2).sum()
    assert network.loss(x[None]) == pytest.approx(cross_entropy(scores) + penalty, rel=1e-12)


@pytest.mark.parametrize("batch", [None, 1, 40, 5000, 19_000])
@pytest.mark.parametrize("lanes", [1, 6])
def test_sparse_features_give_what_dense_ones_do(batch, lanes):
    features, target = sparse_table(rows=20_000, columns=300, density=0.03)
    thin, full = (
        Linear(Table.of(each, target, intercept=False), row_losses.Logistic())
        for each in (features, features.toarray())
    )
    assert thin.table.cells == features.nnz
    rows = batch and np.random.default_rng(0).permutation(20_000)[:batch]
    x = points(thin, lanes)
    assert thin.loss(x, rows) == pytest.approx(full.loss(x, rows), rel=1e-12)
    assert thin.gradient(x, rows) == pytest.approx(full.gradient(x, rows), abs=1e-14)
    moved, lengths = x.copy(), np.arange(1.0, lanes + 1)[:, None]
    thin.descend(moved, lengths, rows)
    assert moved == pytest.approx(x - lengths * full.gradient(x, rows), abs=1e-13)


def test_a_sparse_batch_of_empty_rows_has_no_gradient():
    features, target = sparse_table(density=0.01)
    problem = Linear(Table.of(features, target, intercept=False), row_losses.Logistic())
    empty = np.flatnonzero(np.diff(features.indptr) == 0)[:3]
    assert not problem.gradient(points(problem, 2), empty).any()


def test_empty_rows_anywhere_in_a_sparse_batch_are_zeros():
    features, target = sparse_table(density=0.01)
    thin, full = (
        Linear(Table(each, target, intercept=False), row_losses.Logistic())
        for each in (features, features.toarray())
    )
    empty, filled = (np.flatnonzero((np.diff(features.indptr) > 0) == k) for k in (0, 1))
    rows, x = np.array([empty[0], filled[0], empty[1], filled[1], empty[2]]), points(thin, 2)
    assert thin.loss(x, rows) == pytest.approx(full.loss(x, rows), rel=1e-12)


def test_the_logistic_slope_keeps_its_digits_at_any_margin():
    outputs, target = np.linspace(-800, 800, 321), np.resize([1.0, -1.0], 321)
    slopes = row_losses.Logistic().slope(outputs[None, None].copy(), target)[0, 0]
    assert slopes == pytest.approx(-target * special.expit(-target * outputs), 1e-14, 1e-100)


@pytest.mark.parametrize("noise", [1, 1e-3, 1e-8])
def test_least_squares_keeps_its_digits_near_a_close_fit(noise):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(5000, 8)) + 100
    features[:, 0] = features[:, 1]
    x = rng.normal(size=(1, 9))
    errors = noise * rng.normal(size=5000)
    problem = LeastSquares(Table.of(features, features @ x[0, :-1] + x[0, -1] + errors))
    assert problem.cost == 81
    assert problem.loss(x)[0] == pytest.approx(np.mean(errors**2) / 2, rel=1e-12 / noise, abs=0)
