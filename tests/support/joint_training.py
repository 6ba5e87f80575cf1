"""Training with other settings whose best values are known, and a joint search of it."""

import math
import random

from halfstep.studies import tune

SPACE = {
    "wd": {"low": 1e-4, "high": 1.0, "log": True},
    "warmup": [0, 100, 500],
    "idle": {"low": 0.0, "high": 1.0},
}


STEPS = 40


def edge(warmup):
    return {0: 0.02, 100: 0.05, 500: 0.1}[warmup]


def truth(step_size, wd, warmup, idle=None):
    """The validation loss without noise: 1 at its best."""
    octaves = math.log2(step_size / (edge(warmup) / 8))
    return 1 + 0.03 * octaves**2 + 0.05 * math.log10(wd / 0.1) ** 2 + 0.1 * (warmup == 0)


def train(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5, noise=0.003, steps=STEPS):
    luck = random.Random(repr((step_size, seed, wd, warmup, idle))).gauss(0, noise)
    end = min(truth(step_size, wd, warmup), 3.9) + luck
    for step in range(1, steps + 1):
        left = math.exp(-6 * (step - 1) / steps)
        if step_size >= edge(warmup):
            yield {"loss": 4 * 3.0**step, "val_loss": 4 * 3.0**step}
        else:
            yield {"loss": 4 * left + 0.5 * (1 - left), "val_loss": 4 * left + end * (1 - left)}


def training(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5):
    return train(step_size, seed, wd, warmup, idle)


def search(code=training, space=SPACE, runs=20, sampler=None, **fields):
    chosen = {"sampler": sampler} if isinstance(sampler, str) else {}
    return tune(
        code,
        hyperparameters={"space": space, **chosen},
        search={"current": 1e-3, "max_runs": runs, **fields.pop("search", {})},
        **({} if chosen else {"sampler": sampler}),
        **fields,
    )


def assert_checked(result):
    own = [trial for trial in result.history if trial.setting == result.details["setting"]]
    verdicts = {trial.step_size: trial.verdict for trial in own if trial.seed == own[0].seed}
    assert verdicts[result.recommended] == "stable"
    assert verdicts[result.gamma_div] == "diverged"
    assert result.recommended <= result.gamma_div / 2
    assert result.recommended < edge(result.details["setting"]["warmup"]) <= result.gamma_div
