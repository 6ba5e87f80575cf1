"""Optuna's samplers over the rate and the other settings, starting from the values in use.

Each minimises the log of the validation loss, and answers with its best run. A run ends at its
first NaN, and costs only the steps that it took.
"""

import math
from typing import Any

import optuna

from .training import Training, final

BUDGETS = (20, 40)
SPAN = 100
"""The rate is searched this factor to each side of the usual one."""
SAMPLERS = {
    "TPE": lambda seed: optuna.samplers.TPESampler(
        n_startup_trials=8, multivariate=True, seed=seed
    ),
    "GP": lambda seed: optuna.samplers.GPSampler(n_startup_trials=6, seed=seed),
}


def search(training: Training, peer: str) -> dict[str, float]:
    """The judged loss of its answer at each budget."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=SAMPLERS[peer](training.study))
    study.enqueue_trial({"rate": training.usual, **training.start})
    judged = {}
    for budget in BUDGETS:
        while training.cost < budget - 0.5 and len(study.trials) < 2 * budget:
            study.optimize(lambda trial: _objective(training, trial), n_trials=1)
        setting = study.best_params
        judged[f"{peer}, {budget} runs"] = training.judge(setting.pop("rate"), setting)
    return judged


def _objective(training: Training, trial: optuna.Trial) -> float:
    rate = trial.suggest_float("rate", training.usual / SPAN, training.usual * SPAN, log=True)
    setting = {name: suggest(trial, name, given) for name, given in training.space.ranges.items()}
    loss = final(list(training.train(rate, **setting)))
    # Capped, since one huge loss would flatten all the others in a sampler's model.
    return math.log(min(loss, 2 * training.untrained))


def suggest(trial: optuna.Trial, name: str, allowed: dict[str, Any]) -> Any:
    if "values" in allowed:
        return trial.suggest_categorical(name, allowed["values"])
    return trial.suggest_float(name, allowed["low"], allowed["high"], log="log" in allowed)
