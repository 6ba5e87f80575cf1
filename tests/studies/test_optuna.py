"""The grid, random and Hyperband searches are Optuna's own."""

import optuna
import pytest
from curves import descent

from halfstep.studies import tune

SQUARE = {"name": "quadratic", "eigenvalues": [1]}
SPAN = {"low": 1e-4, "high": 1e-2, "refine": False}


def plain_study(seed, trials, rungs=(), pruner=None):
    """Each trial's step size and steps, from Optuna's usual loop on x²/2."""
    steps = []

    def objective(trial):
        step_size = trial.suggest_float("step_size", 1e-4, 1e-2, log=True)
        for step in rungs:
            trial.report(-step_size, step)
            if trial.should_prune():
                steps.append((step_size, step))
                raise optuna.TrialPruned
        steps.append((step_size, 81))
        return -step_size

    sampler = optuna.samplers.RandomSampler(seed)
    study = optuna.create_study(sampler=sampler, pruner=pruner, study_name=f"halfstep-{seed}")
    study.optimize(objective, trials)
    return steps


@pytest.mark.parametrize("seed", [0, 5])
def test_random_draws_what_optunas_sampler_draws(seed):
    result = tune({"problem": SQUARE}, search={"name": "random", **SPAN}, steps=81, seed=seed)
    assert [(t.step_size, t.steps) for t in result.history] == plain_study(seed, 32)


@pytest.mark.parametrize("seed", [0, 5])
@pytest.mark.parametrize("lockstep", [True, False])
def test_hyperband_prunes_what_optunas_pruner_prunes(seed, lockstep):
    calls = []

    def train(step_size):
        calls.append(step_size)
        return descent(steps=81)(step_size)

    search = {"name": "hyperband", **SPAN}
    result = tune({"problem": SQUARE} if lockstep else train, search=search, steps=81, seed=seed)
    pruner = optuna.pruners.HyperbandPruner(1, 81, 3)
    expected = plain_study(seed, 81 + 34 + 15 + 8 + 5, (1, 3, 9, 27), pruner)
    assert [(t.step_size, t.steps) for t in result.history if t.bracket is not None] == expected
    assert lockstep or len(calls) == result.trials


def test_no_bracket_is_lost_to_rounding():
    search = {"name": "hyperband", "rungs": 6, **SPAN}
    result = tune({"problem": SQUARE}, search=search, steps=243)
    assert {trial.bracket for trial in result.history} == set(range(6))


def test_code_with_one_loss_gets_no_rungs_to_pay_for():
    result = tune(lambda step_size: list(descent()(step_size))[-1], search="hyperband")
    assert result.runs < 20
    assert result.largest_stable <= 2 <= result.gamma_div
