"""Edges and minima of public data files, against values worked out independently."""

import pytest

from halfstep.studies import tune

LEAST_SQUARES = [
    ("heart_scale", {}, 0.556748, 0.224568986),
    ("a1a", {}, 0.275665, 0.212304317),
    ("winequality-red.csv", {}, 5.44973e-4, 0.208383584),
    ("winequality-red.csv", {"standardize": True}, 0.645342, 0.208383584),
    ("Norris.dat", {"target": 1}, 6.81587e-6, 0.369686091),
    ("Longley.dat", {"target": 1}, 1.15616e-11, 26138.2517),
]


@pytest.mark.parametrize(("file", "more", "edge", "lowest"), LEAST_SQUARES)
def test_least_squares_edges_and_minima(shared_data, file, more, edge, lowest):
    problem = {"name": "least_squares", "dataset": shared_data / file, **more}
    study = tune({"problem": problem, "search": {"name": "edge", "tolerance": 0.001}})
    assert study.gamma_div == pytest.approx(edge, rel=0.004, abs=0)
    for optimizer in "newton", "bfgs":
        result = tune({"problem": problem, "kind": "run", "optimizer": optimizer})
        assert result.loss == pytest.approx(lowest, rel=5e-9)
        assert result.stop_reason == "converged"


@pytest.mark.parametrize(("file", "lowest"), [("heart_scale", 0.369595638), ("a1a", 0.371782059)])
@pytest.mark.parametrize("optimizer", ["newton", "bfgs", {"name": "nesterov", "step_size": 0.5}])
def test_logistic_minima(shared_data, file, lowest, optimizer):
    problem = {"name": "logistic", "dataset": shared_data / file, "l2": 0.01}
    result = tune({"problem": problem, "kind": "run", "optimizer": optimizer})
    assert result.loss == pytest.approx(lowest, abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("optimizer", "standardize"),
    [
        ({"name": "gd", "step_size": 0.5, "decay": "sqrt"}, True),
        ({"name": "polyak", "f_star": "estimate"}, True),
        ("bfgs", False),
    ],
)
def test_the_absolute_loss_minimum(shared_data, optimizer, standardize):
    file = shared_data / "winequality-red.csv"
    problem = {"name": "absolute", "dataset": file, "standardize": standardize}
    result = tune({"problem": problem, "kind": "run", "optimizer": optimizer})
    assert 0.493748733 - 1e-9 <= result.best.loss <= 0.493748733 * 1.005
