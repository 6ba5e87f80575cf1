"""The public pruner, in an ordinary Optuna study."""

import math

import numpy as np
import optuna
import pytest
from sklearn.datasets import load_digits

from halfstep.studies import DivergencePruner, InputError

STEPS = np.arange(40)
NOISE = 0.003 * np.random.default_rng(0).standard_normal((7, len(STEPS)))
CURVES = {
    "good": 0.3 + 2 * np.exp(-STEPS / 3) + NOISE[0],
    "slow": 2.3 - 0.005 * STEPS + NOISE[1],
    "still": 2.3 + NOISE[2],
    "overfits": 0.3 + 2 * np.exp(-STEPS / 2) + 0.07 * STEPS + NOISE[3],
    "one bad batch": np.where(STEPS == 9, np.nan, 0.3 + 2 * np.exp(-STEPS / 3) + NOISE[4]),
    "grows": 2.3 + 0.2 * STEPS + NOISE[5],
    "explodes": 2.3 * 100.0**STEPS,
    "nan": np.where(STEPS < 3, 2.3, np.nan),
}


def reports(study, curve, sign=1, **params):
    """How many values a trial reports before it is stopped; None if it is not."""
    trial = study.ask()
    for name, value in params.items():
        trial.suggest_float(name, value, value)
    for step, value in enumerate(curve, 1):
        trial.report(sign * value, 100 * step)
        if trial.should_prune():
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            return step
    study.tell(trial, sign * curve[-1])
    return None


def stopped(study, name, sign=1, rate=1.0):
    assert reports(study, CURVES["good"], sign, **{name: 0.1}) is None
    return {key for key, curve in CURVES.items() if reports(study, curve, sign, **{name: rate})}


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
@pytest.mark.parametrize(
    ("name", "given"), [("lr", None), ("optim.Learning_Rate", None), ("g", "g")]
)
def test_only_runs_that_blow_up_or_collapse_are_stopped(direction, sign, name, given):
    study = optuna.create_study(direction=direction, pruner=DivergencePruner(given))
    assert stopped(study, name, sign) == {"still", "grows", "explodes", "nan"}


@pytest.mark.parametrize(("name", "rate"), [("lr", 1e-6), ("lr_decay", 1.0)])
def test_a_run_that_stands_still_may_only_be_slow(name, rate):
    study = optuna.create_study(pruner=DivergencePruner())
    assert stopped(study, name, rate=rate) == {"grows", "explodes", "nan"}


def test_a_dead_run_is_stopped_early_where_most_finished_runs_were_slow():
    study = optuna.create_study(pruner=DivergencePruner())
    for rate, name in (1e-4, "slow"), (2e-4, "slow"), (3e-4, "slow"), (0.1, "good"):
        assert (
            reports(study, 2.3 + (CURVES[name] - 2.3) * (2 if name == "slow" else 1), lr=rate)
            is None
        )
    assert reports(study, 2.3 - 0.1 * (1 - 0.5**STEPS) - 1e-4 * STEPS, lr=1.0) <= 10
    smaller_model = 1 + 1.3 * np.exp(-STEPS / 3)
    assert reports(study, smaller_model, lr=1.0) is None


def test_a_run_that_stays_far_above_its_start_is_stopped_and_a_spike_is_not():
    study = optuna.create_study(pruner=DivergencePruner())
    reports(study, CURVES["good"], lr=0.1)
    assert reports(study, np.where(STEPS == 15, 90, CURVES["good"]), lr=0.2) is None
    assert reports(study, np.where(STEPS < 4, CURVES["good"], 90 - STEPS), lr=1.0) <= 12


def test_another_optimizers_rates_show_nothing():
    study = optuna.create_study(pruner=DivergencePruner())
    study.add_trial(
        optuna.create_trial(
            params={"lr": 0.001, "optimizer": "adam"},
            distributions={
                "lr": optuna.distributions.FloatDistribution(0, 1),
                "optimizer": optuna.distributions.CategoricalDistribution(["adam", "sgd"]),
            },
            value=0.3,
            intermediate_values=dict(enumerate(CURVES["good"])),
        )
    )
    for optimizer, pruned in [("sgd", False), ("adam", True)]:
        study.enqueue_trial({"lr": 0.01, "optimizer": optimizer})
        trial = study.ask(study.trials[0].distributions)
        for step, value in enumerate(CURVES["still"][:30]):
            trial.report(value, step)
        assert trial.should_prune() == pruned


def test_it_learns_from_another_workers_trials_in_a_database(tmp_path):
    storage = optuna.storages.RDBStorage(f"sqlite:///{tmp_path}/study.db")
    first = optuna.create_study(study_name="s", storage=storage, pruner=DivergencePruner())
    assert reports(first, CURVES["nan"], lr=9.0) == 5
    reports(first, CURVES["good"][:16], lr=0.1)
    second = optuna.load_study(study_name="s", storage=storage, pruner=DivergencePruner())
    assert reports(second, CURVES["still"], lr=1.0) <= 8
    storage.engine.dispose()


def test_a_rate_that_no_trial_has_is_named():
    study = optuna.create_study(pruner=DivergencePruner("learning_rat"))
    with pytest.raises(InputError, match="did you mean 'learning_rate'"):
        stopped(study, "learning_rate")


def network_on_digits(rate):
    """Each epoch's validation loss, of a ReLU network under plain SGD."""
    x, y = load_digits(return_X_y=True)
    x, targets, draws = x / 16, np.eye(10)[y], np.random.default_rng(0)
    first, second = draws.normal(0, 0.15, (64, 32)), draws.normal(0, 0.2, (32, 10))

    def forward(rows):
        hidden = np.maximum(x[rows] @ first, 0)
        logits = hidden @ second
        return hidden, logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    for _ in range(24):
        for rows in draws.permutation(1280).reshape(-1, 64):
            hidden, logs = forward(rows)
            error = (np.exp(logs) - targets[rows]) / len(rows)
            first -= rate * x[rows].T @ (error @ second.T * (hidden > 0))
            second -= rate * hidden.T @ error
        yield -np.mean(np.sum(forward(slice(1280, None))[1] * targets[1280:], axis=1))


def test_on_real_training_it_stops_the_networks_that_died():
    study = optuna.create_study(pruner=DivergencePruner())
    for rate in (0.1, 1e-4, 0.5, 30.0, 0.003, 100.0, 1.0):
        curve = list(network_on_digits(rate))
        last = reports(study, curve, lr=rate)
        if curve[-1] > 0.95 * math.log(10) and rate > 0.1:
            assert last <= len(curve) / 2
        else:
            assert last is None
    assert len(study.get_trials(states=[optuna.trial.TrialState.PRUNED])) == 2
