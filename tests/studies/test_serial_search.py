"""The search that runs one trial at a time keeps its promises in few runs."""

import math

import numpy as np
import pytest
from curves import descent, holds
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies import tune

SERIAL = {"name": "edge", "width": 1}


def valley(best, edge):
    """Training that ends lowest at `best`, and at a NaN above `edge`."""

    def train(step_size):
        if step_size > edge:
            return [1 + step_size, math.nan]
        speed, floor = 4 * step_size / best, 0.07 * min(step_size / best, 3)
        return [1 + (1 - floor) * math.expm1(-speed * k / 100) for k in range(100)]

    return train


@given(st.floats(-4.5, -1), st.floats(1.2, 4))
def test_the_edge_and_the_best_step_size_are_found_wherever_they_lie(exponent, octaves):
    best = 10**exponent
    train = valley(best, best * 2**octaves)
    result = tune(train, steps=100, search={"thorough": True})
    assert holds(result, best * 2**octaves)
    assert result.gamma_div <= 1.25 * result.largest_stable
    assert result.gamma_half in {trial.step_size for trial in result.history}
    assert "confirm" not in {trial.purpose for trial in result.history}
    least = min(train(size)[-1] for size in np.geomspace(best / 8, result.gamma_half))
    assert result.loss.at_recommended <= least + 0.02
    assert result.total_steps <= 13 * 100


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "rmsprop", "adam"])
def test_it_does_as_well_as_a_dense_grid_on_mini_batches(optimizer):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((200, 5)) * [0.3, 1, 1, 2, 4]
    data = features, features.sum(axis=1) + rng.standard_normal(200)
    spec = {"problem": {"name": "least_squares", "dataset": data}, "optimizer": optimizer}
    spec |= {"batch_size": 16, "steps": 300}
    grid = {"name": "grid", "values": np.geomspace(1e-4, 1, 60).tolist()}
    serial, dense = tune(spec, search=SERIAL), tune(spec, search=grid)
    progress = [r.loss.start - r.loss.at_recommended for r in (serial, dense)]
    assert progress[0] >= 0.99 * progress[1]
    # Adam's edge lies fifteen octaves above its best step size here.
    assert serial.total_steps <= (16 if optimizer == "adam" else 14) * 300


@pytest.mark.parametrize("problem", ["rosenbrock", {"name": "quadratic", "eigenvalues": [1, 50]}])
def test_an_edge_is_approached_from_above_where_runs_blow_up_at_once(problem):
    search = SERIAL | {"tolerance": 0.25}
    result = tune({"problem": problem, "optimizer": "momentum"}, search=search)
    assert result.gamma_div <= 1.25 * result.largest_stable
    narrowing = [trial for trial in result.history if trial.purpose == "narrow"]
    assert sum(trial.verdict == "stable" for trial in narrowing) <= 2


def test_one_run_closes_the_bracket_after_a_further_seed_diverges():
    def train(step_size, seed):
        if seed == 2 and step_size > 0.9:
            return [0.5] * 300
        return descent()(step_size)

    result = tune(train, search={"thorough": True})
    failed = next(t for t in result.history if t.seed == 2 and t.verdict == "diverged")
    later = [t.step_size for t in result.history[failed.number :] if t.purpose == "narrow"]
    assert result.gamma_div == failed.step_size
    assert later == [result.largest_stable]
    assert result.recommended < 0.9
