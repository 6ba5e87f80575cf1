"""Every search on built-in problems, against closed forms."""

import numpy as np
import pytest
from curves import holds
from hypothesis import given, settings
from hypothesis import strategies as st

from halfstep.studies import tune

SEARCHES = ["edge", "grid", "random", "hyperband"]
EDGES = {"gd": 2, "momentum": 2 * 1.9, "nesterov": 2 * 1.9 / 2.8}


def quadratic(*eigenvalues, **more):
    return {"problem": {"name": "quadratic", "eigenvalues": list(eigenvalues), **more}}


@pytest.mark.parametrize("largest", [1e-8, 3e-3, 1, 700, 1e8])
@pytest.mark.parametrize("optimizer", EDGES)
@pytest.mark.parametrize("search", SEARCHES)
def test_the_closed_form_edge_is_found(search, optimizer, largest):
    result = tune(quadratic(largest / 30, largest), optimizer=optimizer, search=search)
    assert result.outcome == "edge_found"
    assert result.gamma_div == pytest.approx(EDGES[optimizer] / largest, rel=0.02)
    assert result.gamma_div <= result.largest_stable * 1.01
    assert result.recommended <= result.gamma_half == result.gamma_div / 2
    assert not result.approximate


@given(st.lists(st.floats(-8, 8), min_size=1, max_size=5), st.sampled_from(SEARCHES[:3]))
@settings(max_examples=20)
def test_gradient_descent_on_a_quadratic_gets_half_the_edge(exponents, search):
    eigenvalues = [10**exponent for exponent in exponents]
    result = tune(quadratic(*eigenvalues), search=search)
    assert result.recommended == result.gamma_half == pytest.approx(1 / max(eigenvalues), rel=0.02)
    assert result.loss.at_half == result.loss.at_recommended < result.loss.start


@pytest.mark.parametrize("offset", [-100, 0, 100])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_constant_in_the_loss_moves_nothing(search, offset):
    result = tune(quadratic(1, offset=offset), search=search)
    assert holds(result, 2)
    assert result.recommended == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("x0", [0.01, 0.4, 1, 3, 70])
@pytest.mark.parametrize("search", SEARCHES)
def test_adagrad_has_no_edge_and_gets_an_ordinary_step_size(search, x0):
    result = tune(quadratic(2, x0=[x0]), optimizer="adagrad", search=search)
    assert (result.outcome, result.gamma_div, result.gamma_half) == ("no_edge", None, None)
    # At γ = x0 its first step lands on the minimum.
    assert x0 / 2 <= result.recommended <= 2 * x0
    assert "diverged" not in {trial.verdict for trial in result.history}


@pytest.mark.parametrize("search", SEARCHES)
def test_the_start_is_the_minimum(search):
    result = tune(quadratic(1, x0=[0]), search=search)
    assert (result.outcome, result.recommended, result.gamma_div) == ("no_progress", None, None)


@pytest.mark.parametrize("search", SEARCHES)
def test_everything_that_is_allowed_diverges(search):
    result = tune(quadratic(1), search={"name": search, "low": 3, "high": 50})
    assert (result.outcome, result.recommended) == ("all_diverged", None)


@pytest.mark.parametrize(("low", "high"), [(1e-3, 0.3), (0.01, 5), (1.5, 9), (None, 1e-7)])
@pytest.mark.parametrize("search", SEARCHES)
def test_bounds_are_never_crossed(search, low, high):
    result = tune(quadratic(1), search={"name": search, "low": low, "high": high}, steps=100)
    assert all((low or 0) <= trial.step_size <= high for trial in result.history)
    assert result.outcome == ("edge_found" if high > 2 else "no_edge")
    assert (result.recommended is None) == (low == 1.5)


def test_a_grid_without_refinement_recommends_only_what_it_ran():
    result = tune(quadratic(10), search={"name": "grid", "refine": False})
    assert [trial.step_size for trial in result.history] == [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1]
    assert (result.gamma_div, result.gamma_half, result.recommended) == (1, 0.5, 0.1)
    assert result.loss.at_half is None
    assert result.approximate


@pytest.mark.parametrize("steps", [1, 2, 5])
@pytest.mark.parametrize("search", SEARCHES)
def test_few_steps_are_called_too_few(search, steps):
    result = tune(quadratic(1), search=search, steps=steps)
    assert 1.6 < result.gamma_div < 2.1
    assert any("too few" in note for note in result.notes)


def test_the_best_step_size_can_lie_far_below_half_the_edge():
    result = tune("rosenbrock", optimizer="rmsprop")
    assert result.recommended < result.gamma_half / 2
    assert result.loss.at_recommended < result.loss.at_half
    assert f"{result.recommended:.4g} does better" in result.reason


@pytest.mark.parametrize("search", SEARCHES)
def test_one_seed_gives_the_same_trials_under_any_name(search):
    first, second = (tune("rosenbrock", search=search, steps=200, seed=7) for _ in range(2))
    assert first.optuna_study != second.optuna_study
    assert first.model_dump(exclude={"optuna_study"}) == second.model_dump(exclude={"optuna_study"})
    assert [(t.step_size, t.loss) for t in first.history] == [
        (t.step_size, t.loss) for t in second.history
    ]


def test_max_trials_returns_the_bracket_so_far():
    result = tune("rosenbrock", search={"name": "grid", "max_trials": 9})
    assert (result.trials, result.complete) == (9, False)
    assert result.largest_stable < result.gamma_div


def test_an_earlier_answer_shortens_a_serial_search():
    cold = tune("rosenbrock", optimizer="adam", search={"name": "edge", "width": 1})
    warm = tune(
        "rosenbrock",
        optimizer="adam",
        search={"name": "edge", "width": 1, "start": cold.recommended},
    )
    assert warm.history[0].step_size == cold.recommended
    assert warm.trials <= cold.trials


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("optimizer", ["gd", "momentum"])
def test_a_logistic_edge_agrees_with_a_dense_sweep(optimizer, seed):
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((200, 6)) + rng.standard_normal((200, 1))
    target = features @ rng.standard_normal(6) + 2 * rng.standard_normal(200) > 0
    spec = {"problem": {"name": "logistic", "dataset": (features, target)}, "optimizer": optimizer}
    result = tune(spec)
    verdicts = {t.step_size: t.verdict for t in result.history if t.steps == 1000}
    assert (verdicts[result.gamma_div], verdicts[result.largest_stable]) == ("diverged", "stable")
    assert verdicts[result.gamma_half] == verdicts[result.recommended] == "stable"
    values = np.geomspace(0.01, 1000, 100).tolist()
    swept = tune(spec, search={"name": "grid", "values": values})
    # Near this edge the runs are chaotic, so a denser sweep meets divergence among stable islands.
    assert 1 / 1.25 < result.gamma_div / swept.gamma_div < 1.5
    assert result.loss.at_recommended == pytest.approx(swept.loss.at_recommended, rel=1e-3)


def test_a_loss_without_a_minimum_gets_no_step_size_unless_a_bound_gives_one():
    spec = {"problem": {"name": "formula", "expression": "x1", "x0": [1]}}
    result = tune(spec)
    assert (result.outcome, result.recommended) == ("no_edge", None)
    assert result.loss.at_recommended is None
    assert "no minimum" in result.reason
    assert tune(spec, search={"name": "edge", "high": 4}).recommended == 4
