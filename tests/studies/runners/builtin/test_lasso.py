"""Fits with an ℓ1 penalty, against scikit-learn and SciPy."""

import numpy as np
import pytest
from engine_cases import run, sparse_table, table
from scipy import optimize, special
from sklearn import datasets, linear_model

from halfstep.optimizers.errors import InputError
from halfstep.studies import tune
from halfstep.studies.spec import Spec


def standardized(features):
    return (features - features.mean(axis=0)) / features.std(axis=0)


def elastic_net(features, target, l1, l2=0.0):
    """scikit-learn's weights, and their loss."""
    model = linear_model.ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-13, max_iter=10**6)
    w = model.fit(features, target).coef_
    errors = model.predict(features) - target
    return w, np.mean(errors**2) / 2 + l1 * abs(w).sum() + l2 / 2 * w @ w


@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_diabetes])
@pytest.mark.parametrize(("l1", "l2"), [(0.001, 0), (0.01, 0), (0.1, 0.05), (3, 0)])
def test_a_lasso_with_no_method_named_is_scikit_learns(load, l1, l2):
    features, target = load(return_X_y=True)
    w, loss = elastic_net(standardized(features), target, l1, l2)
    problem = {"name": "least_squares", "l1": l1, "l2": l2, "standardize": True}
    result = run(problem, (features, target))
    assert result.loss == pytest.approx(loss, rel=1e-9)
    assert np.array_equal(np.array(result.x[:-1]) == 0, w == 0)
    assert (result.stop_reason, result.notes) == ("converged", [])


@pytest.mark.parametrize("l1", [0.003, 0.01, 0.1])
def test_l1_logistic_regression_is_scikit_learns(l1):
    features, target = datasets.load_breast_cancer(return_X_y=True)
    features = standardized(features)
    # liblinear penalises the intercept, by less the more that it is scaled.
    model = linear_model.LogisticRegression(
        C=1 / (l1 * len(target)),
        l1_ratio=1,
        solver="liblinear",
        intercept_scaling=1e4,
        tol=1e-9,
        max_iter=10**4,
        random_state=0,
    ).fit(features, target)
    margins, w = (2 * target - 1) * model.decision_function(features), model.coef_[0]
    result = run({"name": "logistic", "l1": l1}, (features, target))
    loss = -special.log_expit(margins).mean() + l1 * abs(w).sum()
    assert result.loss == pytest.approx(loss, rel=1e-7)
    assert np.array_equal(np.array(result.x[:-1]) == 0, w == 0)


@pytest.mark.parametrize("l2", [0, 0.1])
def test_features_in_unlike_units_need_no_standardizing(l2):
    features, target = datasets.load_breast_cancer(return_X_y=True)
    features = np.column_stack([features, np.full(len(target), 0.3), np.zeros(len(target))])
    w, loss = elastic_net(features, target, 0.01, l2)
    result = run({"name": "least_squares", "l1": 0.01, "l2": l2}, (features, target))
    assert result.loss == pytest.approx(loss, rel=1e-8)
    assert np.array_equal(np.array(result.x[:-1]) == 0, w == 0)


@pytest.mark.parametrize("intercept", [True, False])
def test_softmax_meets_the_conditions_of_an_l1_minimum(intercept):
    features, target = table("class", columns=6)
    features = (features + 1) * np.geomspace(0.01, 100, 6)
    result = run({"name": "softmax", "l1": 0.05, "intercept": intercept}, (features, target))
    x = np.reshape(result.x, result.shape).T
    w, b = x[:6], x[6:].sum(axis=0)
    errors = special.softmax(features @ w + b, axis=1) - np.eye(3)[target.astype(int)]
    pull = -features.T @ errors / len(target)
    assert 0 < np.count_nonzero(w) < w.size
    assert pull[w != 0] == pytest.approx(0.05 * np.sign(w[w != 0]), abs=1e-5)
    assert abs(pull).max() < 0.05 + 1e-5


def test_a_sparse_lasso_is_scikit_learns():
    features, target = sparse_table()
    w, loss = elastic_net(features.toarray(), target, 0.005)
    result = run({"name": "least_squares", "l1": 0.005}, (features, target))
    assert result.loss == pytest.approx(loss, rel=1e-9)
    assert np.array_equal(np.array(result.x[:-1]) == 0, w == 0)


@pytest.mark.parametrize(
    "optimizer",
    [
        {"name": "gd", "step_size": 0.2},
        {"name": "gd", "step_size": 0.5, "clip_norm": 0.1},
        {"name": "momentum", "step_size": 0.05},
        {"name": "nesterov", "step_size": 0.05},
        {"name": "adagrad", "step_size": 0.3},
        {"name": "rmsprop", "step_size": 0.02, "decay": "cosine"},
        {"name": "adam", "step_size": 0.02},
        {"name": "adamw", "step_size": 0.02, "weight_decay": 0},
        {"name": "armijo"},
        {"name": "fista", "step_size": 0.2},
    ],
    ids=str,
)
def test_every_method_that_takes_l1_comes_to_rest_at_the_same_zeros(optimizer):
    data = table("number", rows=100, columns=12)
    w, loss = elastic_net(*data, 0.4)
    assert 2 < np.count_nonzero(w) < 10
    result = run({"name": "least_squares", "l1": 0.4}, data, optimizer=optimizer)
    assert result.loss == pytest.approx(loss, rel=1e-9)
    assert np.array_equal(np.array(result.x[:-1]) == 0, w == 0)
    assert not [note for note in result.notes if "l1" in note]


@pytest.mark.parametrize("optimizer", ["polyak", "line_search", "newton", "bfgs", "frank_wolfe"])
@pytest.mark.parametrize(("name", "better"), [("logistic", "fista"), ("hinge", "gd with a decay")])
def test_the_other_methods_are_refused_with_one_that_will_do(optimizer, name, better):
    with pytest.raises(InputError, match=f"{optimizer} cannot set a weight .*; use {better}"):
        run({"name": name, "l1": 0.1}, table("sign"), optimizer=optimizer)


@pytest.mark.parametrize(
    "fields",
    [
        {"steps": 3},
        {"optimizer": {"step_size": 0.1, "average": True}},
        {"optimizer": {"step_size": 0.1}, "batch_size": 4},
    ],
)
def test_a_run_that_ends_short_of_the_solution_says_so(fields):
    result = run({"name": "least_squares", "l1": 0.4}, table("number", columns=12), **fields)
    assert "ended short of the l1 solution" in result.notes[-1]


@pytest.mark.parametrize(
    ("constraint", "slack"),
    [
        ({"name": "box", "low": -0.2, "high": 0.5}, lambda w: np.append(w + 0.2, 0.5 - w)),
        ({"name": "l2_ball", "radius": 0.8}, lambda w: 0.64 - w @ w),
    ],
)
def test_l1_within_a_set_is_scipys(constraint, slack):
    features, target = data = table("number", rows=100, columns=6)

    def loss(p):
        return np.mean((features @ (p[:6] - p[6:12]) + p[12] - target) ** 2) / 2 + 0.3 * sum(p[:12])

    truth = optimize.minimize(
        loss,
        np.zeros(13),
        method="SLSQP",
        bounds=[(0, None)] * 12 + [(None, None)],
        constraints={"type": "ineq", "fun": lambda p: slack(p[:6] - p[6:12])},
        options={"ftol": 1e-14},
    )
    result = run({"name": "least_squares", "l1": 0.3}, data, constraint=constraint)
    assert result.loss == pytest.approx(truth.fun, rel=1e-8)
    with pytest.raises(InputError, match="l1 has no exact step within the simplex"):
        run({"name": "least_squares", "l1": 0.3}, data, constraint="simplex")


@pytest.mark.parametrize(
    ("problem", "fields", "chosen"),
    [
        ({"name": "softmax", "l1": 0.1}, {}, "fista"),
        ({"name": "softmax"}, {}, "gd"),
        ({"name": "hinge", "l1": 0.1}, {}, "gd"),
        ({"name": "softmax", "l1": 0.1}, {"batch_size": 8}, "gd"),
        ({"name": "softmax", "l1": 0.1}, {"optimizer": "gd"}, "gd"),
    ],
)
def test_l1_picks_fista_where_it_applies_and_none_is_named(problem, fields, chosen):
    spec = Spec.parse({"problem": {**problem, "dataset": "data"}, **fields})
    assert spec.optimizer.name == Spec.parse(spec.stored()).optimizer.name == chosen


def test_a_study_of_a_lasso_recommends_a_step_size_that_solves_it():
    data = table("number", rows=100, columns=12)
    study = tune({"problem": {"name": "least_squares", "l1": 0.4, "dataset": data}})
    optimizer = {"name": "fista", "step_size": study.recommended}
    result = run({"name": "least_squares", "l1": 0.4}, data, optimizer=optimizer)
    assert result.loss == pytest.approx(elastic_net(*data, 0.4)[1], rel=1e-9)
