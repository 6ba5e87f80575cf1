"""A joint search's winner owes its lead to its setting, and not to a seed or a step size."""

import math

import numpy as np
import pytest
from joint_training import SPACE, STEPS, search, train


def test_a_setting_that_is_lucky_on_one_seed_does_not_win():
    def lucky(step_size, seed=0, trick=False):
        for report in train(step_size, seed, noise=0):
            shift = trick * (-0.2 if seed == 0 else 0.3) * (4 - report["loss"]) / 3.5
            yield report | {"val_loss": report["val_loss"] + shift * (report["loss"] <= 4)}

    result = search(lucky, {"trick": [False, True]})
    assert any(trial.setting["trick"] and trial.seed for trial in result.history)
    assert result.details["setting"] == {"trick": False}
    assert result.details["gain"] == 0


def test_noise_alone_shows_no_gain_in_the_mean():
    def noisy(step_size, seed=0, idle=0.5):
        return train(step_size, seed, idle=idle, noise=0.03)

    results = [search(noisy, {"idle": SPACE["idle"]}, seed=3 * seed) for seed in range(6)]
    assert np.mean([result.details["gain"] for result in results]) < 0.04


@pytest.mark.parametrize("seed", range(4))
def test_a_better_step_size_is_not_credited_to_a_setting_that_does_nothing(seed):
    def code(step_size, idle=0.5):
        return train(step_size, noise=0)

    result = search(code, {"idle": SPACE["idle"]}, 12, seed=seed, search={"current": 1e-5})
    assert result.details["setting"] == {"idle": 0.5}
    assert result.details["gain"] == 0


def test_a_setting_that_never_reaches_the_training_is_named():
    def code(step_size, idle="a"):
        return train(step_size, noise=0)

    result = search(code, {"idle": ["a", "b"]}, sampler="grid")
    assert any("At idle = b, the losses were exactly" in note for note in result.notes)


@pytest.mark.parametrize("seed", range(8))
def test_a_winner_beat_every_run_of_the_base_on_the_studys_seed(seed):
    def noisy(step_size, seed=0, idle=0.5):
        return train(step_size, seed, idle=idle, noise=0.05)

    result = search(noisy, {"idle": SPACE["idle"]}, 14, seed=3 * seed)
    runs = [t for t in result.history if t.verdict == "stable" and t.seed == 3 * seed]
    alone = [t for t in runs if t.setting == {"idle": 0.5} and t.purpose != "baseline"]
    best = min(
        t.score for t in alone if t.step_size <= result.details["rate_alone"]["gamma_div"] / 2
    )
    assert result.details["gain"] >= 0
    assert result.score.at_recommended <= best == result.details["rate_alone"]["score"]


@pytest.mark.parametrize("runs", [11, 12, 14])
@pytest.mark.parametrize("seed", range(4))
def test_a_winner_and_the_base_have_both_run_on_a_further_seed(seed, runs):
    def near_the_edge(step_size, seed=0, wd=1e-3, warmup=0):
        end = 1 + 0.05 * math.log10(wd / 0.1) ** 2 - 0.1 * math.log2(min(step_size, 1))
        dead = step_size > 0.02 * (1 + wd)
        for step in range(STEPS):
            left = math.exp(-6 * step / STEPS) + 0.9 * dead * (step > 0.8 * STEPS)
            yield {"loss": 4 * left, "val_loss": 4 * left + end * (1 - left) + seed / 1e3}

    result = search(near_the_edge, {"wd": SPACE["wd"]}, runs, seed=seed)
    confirmed = [trial.setting for trial in result.history if trial.purpose == "confirm"]
    found, alone = result.details["setting"], result.details["rate_alone"]["setting"]
    assert found == alone or (found in confirmed and alone in confirmed)
    assert found != alone or runs < 14
