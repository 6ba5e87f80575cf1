"""What a joint search refuses, and what it must not."""

import math

import optuna
import pytest
from joint_training import search, train

from halfstep.optimizers.errors import InputError


def test_code_that_always_crashes_is_an_error():
    def broken(step_size, wd, warmup, idle):
        raise OSError("no data")

    with pytest.raises(InputError, match="no data"):
        search(broken)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"runs": 10}, "max_runs.*at least 11"),
        ({"search": {"max_trials": 5}}, "max_trials.*at least 11"),
    ],
)
def test_too_small_a_budget_is_refused_before_any_trial(fields, cause):
    def never(step_size, wd, warmup, idle):
        pytest.fail("a trial ran")

    with pytest.raises(InputError, match=cause):
        search(never, **fields)


def test_a_sampler_that_cannot_draw_the_space_is_refused_before_any_trial():
    def never(step_size, wd, warmup, idle):
        pytest.fail("a trial ran")

    with pytest.raises(InputError, match=r"sampler.*step_size"):
        search(never, sampler=optuna.samplers.GridSampler({"wd": [0.1]}))


def one_loss(runs):
    def code(step_size, **setting):
        runs.append(setting)
        return [report["val_loss"] for report in train(step_size)]

    return code


@pytest.mark.parametrize(
    "name",
    [
        *("wd", "optim.weight_decay", "weight-decay", "w_decay", "l2", "reg_lambda", "ridge"),
        *("attn_pdrop", "lora_dropout", "dropRate", "layerdrop", "model.drop", "keep_prob"),
    ],
)
def test_a_penalty_is_not_ranked_by_the_training_loss(name):
    with pytest.raises(InputError, match=f"space.{name}: the training loss.*val_loss"):
        search(one_loss(runs := []), {"warmup": [0, 100], name: [0.0, 0.1]})
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("wd", "loss"),
        *((name, None) for name in ("beta2", "lr_decay", "cwd", "region", "lr_drop", "l1_size")),
    ],
)
def test_one_loss_ranks_other_settings_and_a_penalty_if_asked(name, metric):
    assert search(one_loss([]), {name: [0.0, 0.1]}, metric=metric).recommended


def test_a_final_number_alone_may_rank_a_penalty():
    def objective(step_size, wd):
        return list(train(step_size, wd=wd))[-1]["val_loss"] + 3 * math.exp(-step_size / 1e-4)

    assert search(objective, {"wd": [1e-3, 0.1]}).details["setting"] == {"wd": 0.1}
