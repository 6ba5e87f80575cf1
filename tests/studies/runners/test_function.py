import functools
import gc
import itertools
import weakref

import numpy as np
import pytest

from halfstep.optimizers.errors import InputError
from halfstep.studies import tune


def descend(step_size, count=200):
    """Gradient descent on 5x², whose edge is 0.2."""
    x = np.float64(1)
    for _ in range(count) if count else itertools.count():
        yield 5 * x**2
        x -= step_size * 10 * x


def overflows(step_size):
    x = 1.0
    for _ in range(2000):
        yield 5 * x**2
        x -= step_size * 10 * x


class Trainer:
    def __call__(self, rate, *, verbose=False):
        return {"loss": list(descend(rate))}


@pytest.mark.parametrize(
    "train",
    [
        descend,
        overflows,
        Trainer(),
        functools.partial(descend, count=100),
        lambda rate: list(descend(rate))[-1],
        lambda rate: np.array(list(descend(rate))),
        lambda rate: ({"loss": np.array([loss]), "accuracy": 1} for loss in descend(rate)),
    ],
)
def test_losses_may_be_yielded_or_returned(train):
    result = tune(train)
    assert result.largest_stable <= 0.2 <= result.gamma_div <= 0.4
    assert result.recommended <= result.gamma_div / 2


def test_seed_and_steps_go_to_a_function_that_names_them():
    seen = set()

    def train(step_size, *, seed, steps):
        seen.add((seed, steps))
        noise = np.random.default_rng(seed).normal(0, 1e-3, steps)
        return noise + list(descend(step_size, steps))

    assert tune(train, steps=150, seed=5, search={"thorough": True}).outcome == "edge_found"
    assert seen == {(5, 150), (6, 150), (7, 150)}


def test_a_run_goes_to_its_own_end_unless_steps_are_given():
    assert max(t.steps for t in tune(lambda rate: descend(rate, 3000)).history) == 3000
    assert max(t.steps for t in tune(lambda rate: descend(rate, None), steps=70).history) == 70


def test_hyperband_gives_code_without_steps_the_same_share_of_its_losses():
    search = {"name": "hyperband", "rungs": 3, "refine": False, "high": 0.1}
    result = tune(lambda rate: descend(rate, 90), search=search)
    assert {trial.steps for trial in result.history if trial.purpose == "search"} == {10, 30, 90}


def test_a_stopped_generator_is_closed_and_nothing_outlives_its_trial():
    models, closed = [], []

    def train(step_size):
        model = np.ones(1000)
        models.append(weakref.ref(model))
        try:
            yield from descend(step_size)
            assert not 0.005 < step_size < 0.02, "flaky"
        finally:
            closed.append(sum(ref() is not None for ref in models))

    gc.disable()
    try:
        result = tune(train)
    finally:
        gc.enable()
    assert closed == [1] * result.trials
    assert "train raised AssertionError: flaky" in " ".join(result.notes)
    assert result.gamma_div >= 0.2


def test_a_model_that_is_not_built_afresh_is_noticed():
    weights = np.ones(1)

    def train(step_size):
        for _ in range(100):
            yield 5 * weights[0] ** 2
            weights[:] -= step_size * 10 * weights

    with pytest.raises(InputError, match="started where an earlier one ended"):
        tune(train)


def test_ctrl_c_is_not_taken_for_a_failed_trial():
    def train(step_size):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(train)


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (lambda rate: None, "got none"),
        (lambda rate: [], "got none"),
        (lambda rate: "done", "each a number; got 'done'"),
        (lambda rate: [(1, 0.5)], r"each a number; got \(1, 0.5\)"),
        (lambda: 1.0, "must take the step size first"),
        (lambda rate, model: 1.0, "model"),
        (lambda rate: 1 / 0, "ZeroDivisionError"),
        (lambda rate: descend(0.001), "ignores the step size"),
    ],
)
def test_a_function_that_cannot_be_tuned_says_why(train, message):
    with pytest.raises(InputError, match=message):
        tune(train)


def test_a_loss_with_an_accuracy_is_not_read_as_two_losses():
    with pytest.raises(InputError, match=r"no tuple such as \(loss, score\)"):
        tune(lambda step_size: ((1 - step_size) ** 2, 0.9))
