"""Searches on training functions, whose loss at the start must be measured."""

import itertools
import json
import math

import numpy as np
import pytest
from curves import decay, descent, holds, noisy, sgd

from halfstep.studies import HalfstepError, tune

SEARCHES = ["edge", "grid", "random", "hyperband"]


@pytest.mark.parametrize("curvature", [1e-8, 1, 1e8])
@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("thorough", "ratio"), [(False, 2), (True, 1.25)])
def test_the_edge_is_bracketed(search, curvature, thorough, ratio):
    result = tune(descent(curvature), search={"name": search, "thorough": thorough})
    assert holds(result, 2 / curvature, slack=0.01)
    assert result.gamma_div <= ratio * result.largest_stable
    assert result.gamma_half / 2 <= result.recommended <= result.gamma_half
    assert result.loss.start == pytest.approx(curvature / 2, rel=0.02)
    assert result.approximate


def test_a_long_run_whose_edge_is_far_above_its_best():
    assert holds(tune(descent(steps=100_000)), 2)


@pytest.mark.parametrize("search", SEARCHES)
def test_nan_above_a_step_size_is_divergence(search):
    result = tune(lambda size: [math.nan] if size > 0.1 else decay(size), search=search)
    assert holds(result, 0.1)
    assert "failed" not in {trial.verdict for trial in result.history}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("search", ["edge", "grid"])
def test_noise_leaves_the_answer_about_the_same(search, seed):
    result = tune(noisy(descent(offset=0.1), 0.05, seed), search=search)
    assert holds(result, 2, slack=0.02)
    assert 0.03 < result.recommended <= 1.2
    assert all(trial.verdict == "stable" for trial in result.history if trial.step_size < 1.9)


@pytest.mark.parametrize("seed", range(10))
def test_one_noisy_final_loss_is_enough(seed):
    train = noisy(descent(offset=0.1), 0.05, seed)
    assert holds(tune(lambda size: list(train(size))[-1]), 2, slack=0.02)


def test_a_spike_that_converges_is_stable():
    def train(step_size):
        for step, loss in enumerate(descent()(step_size)):
            yield 150 if step == 3 and step_size > 0.5 else loss

    result = tune(train)
    assert holds(result, 2)
    assert result.recommended <= 0.5
    assert "never rise" in result.reason


def test_nothing_diverges():
    result = tune(decay)
    assert (result.outcome, result.gamma_div) == ("no_edge", None)
    # From 7 on, its first loss is within 0.1% of its last.
    assert 3 < result.recommended < 30


def test_everything_diverges():
    assert tune(lambda size: [math.nan]).outcome == "all_diverged"
    assert tune(lambda size: [1.1**k for k in range(200)]).outcome == "all_diverged"


def test_nothing_moves():
    result = tune(lambda size: [1.0] * 20)
    assert (result.outcome, result.recommended) == ("no_progress", None)
    assert result.trials < 12


@pytest.mark.parametrize("share", [0, 0.02])
def test_a_loss_that_ignores_the_step_size_is_refused(share):
    with pytest.raises(HalfstepError, match="ignores the step size"):
        tune(noisy(lambda size: decay(0.03), share))


def test_a_step_size_at_which_one_seed_diverges_is_not_recommended():
    def train(step_size, seed):
        return descent(4 if seed == 2 else 1)(step_size)

    result = tune(train, search={"thorough": True})
    assert result.recommended < 0.5
    confirmed = [t for t in result.history if t.step_size == result.recommended]
    assert {t.verdict for t in confirmed} == {"stable"}
    assert {t.seed for t in confirmed} == {0, 1, 2}


def test_a_seed_with_a_higher_loss_throughout_has_not_diverged():
    def train(step_size, seed):
        return descent(offset=5 * seed)(step_size)

    assert tune(train, search={"thorough": True}).recommended == pytest.approx(1, rel=0.05)


def test_a_crash_at_a_safe_step_size_does_not_move_the_bracket():
    def train(step_size):
        if 0.005 < step_size < 0.1:
            raise RuntimeError("out of memory")
        return descent()(step_size)

    result = tune(train)
    assert holds(result, 2)
    assert any("out of memory" in note for note in result.notes)


def test_crashes_that_persist_above_a_step_size_mark_the_edge():
    def train(step_size):
        assert step_size < 0.1
        return descent()(step_size)

    result = tune(train)
    assert (result.outcome, result.cause, result.complete) == ("edge_found", "crashed", True)
    assert holds(result, 0.1)
    assert 0.025 < result.recommended < 0.1


def test_losses_that_are_not_finite_leave_strict_json():
    def train(step_size):
        ends = [math.inf, -math.inf, math.nan]
        return [0.5, ends[int(step_size) % 3]] if step_size >= 1 else decay(step_size)

    result = tune(train, search={"name": "grid", "values": [0.1, 1, 2, 3]})
    json.dumps([m.model_dump() for m in (result, *result.history)], allow_nan=False)
    assert holds(result, 1)


def test_a_budget_of_time_ends_the_search():
    result = tune(descent(), search={"name": "edge", "budget": 1e-9})
    assert (result.complete, result.recommended) == (False, None)


def test_the_lower_bound_holds_for_the_baseline_too():
    seen = []

    def train(step_size):
        seen.append(step_size)
        return descent()(step_size)

    assert holds(tune(train, search={"name": "edge", "low": 0.01}), 2)
    assert min(seen) == 0.01


def test_a_large_constant_does_not_change_adams_answer(shared_data):
    rows = [line.split() for line in (shared_data / "heart_scale").read_text().splitlines()]
    y, features = np.array([float(row[0]) for row in rows]), np.zeros((len(rows), 14))
    features[:, -1] = 1
    for i, row in enumerate(rows):
        for index, value in (cell.split(":") for cell in row[1:]):
            features[i, int(index) - 1] = float(value)

    def adam(offset):
        def train(step_size):
            x = m = v = np.zeros(14)
            for k in range(1, 1001):
                g = features.T @ (features @ x - y) / len(y)
                m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
                x = x - step_size * m / (1 - 0.9**k) / (np.sqrt(v / (1 - 0.999**k)) + 1e-8)
                yield np.mean((features @ x - y) ** 2) / 2 + offset

        result = tune(train)
        return result.outcome, result.gamma_div, result.recommended

    assert adam(1e6) == adam(0)


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
@pytest.mark.parametrize("start", ["zero", "trained", "random"])
@pytest.mark.parametrize("report", ["step", "epoch", "end"])
def test_sgd_has_about_one_edge_however_it_starts_and_reports(report, start, seed):
    seeds = None if seed is None else np.random.default_rng(seed)
    result = tune(sgd(report, start, seeds), search={"tolerance": 0.25})
    # The full batch's edge is 2/L = 0.5. A trained start has less progress to lose.
    assert result.outcome == "edge_found"
    assert (0.125 if start == "trained" else 0.4) <= result.gamma_div <= 0.75


def test_batches_of_two_are_not_too_noisy():
    assert 0.1 < tune(sgd("step", batch=2)).gamma_div < 0.3


@pytest.mark.parametrize("count", [1, 8, 200])
@pytest.mark.parametrize("seed", range(8))
def test_random_starts_that_never_train_are_no_progress(count, seed):
    rng = np.random.default_rng(seed)

    def train(step_size):
        losses = rng.chisquare(10) * (1 + 0.1 * rng.standard_normal(count))
        return losses if step_size < 1 else [math.nan]

    assert tune(train).recommended is None


@pytest.mark.parametrize(("shared", "expected"), [(True, 0.25), (False, 0.5)])
def test_noise_makes_a_tie_only_if_runs_do_not_share_it(shared, expected):
    calls = itertools.count()

    def train(step_size):
        if step_size > 0.9:
            return [math.nan]
        # Whatever its size, the noise sums to nothing over the last tenth.
        noise = 0.05 + (0 if shared else 1e-4 * next(calls))
        floor = 0.1 + 0.01 * step_size
        return [floor + math.exp(-step_size * k) + noise * (-1) ** k for k in range(1, 101)]

    search = {"name": "grid", "values": [0.25, 0.5, 1], "refine": False}
    assert tune(train, search=search).recommended == expected


def test_a_guard_that_ends_a_rising_run_marks_the_edge():
    def train(step_size):
        for loss in descent()(step_size):
            yield loss
            if loss > 100:
                raise RuntimeError("the loss is too high")

    assert holds(tune(train), 2, slack=0.01)
