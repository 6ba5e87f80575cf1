"""A task's setting reaches the optimizer, as it does in a loop written by hand."""

from unittest import mock

import pytest
from networks import linear, mse, network, plain_loop, sgd, table, torch

from halfstep.studies import InputError, tune_model
from halfstep.studies.search.tasks import Task


def runner_of(model, optimizer, space, **more):
    with mock.patch("halfstep.studies.model_api.run_study", lambda runner, context: runner):
        more |= {"hyperparameters": {"space": space}, "search": {"width": 4}, "steps": 8}
        return tune_model(model, optimizer, mse, [table()], validation=[table()], **more)


def adamw(model, lr=0.01, weight_decay=0.1, beta2=0.99):
    biases, weights = ([p for p in model.parameters() if p.ndim == n] for n in (1, 2))
    groups = [{"params": biases, "weight_decay": 0.0}, {"params": weights}]
    return torch.optim.AdamW(groups, lr, (0.8, beta2), weight_decay=weight_decay)


def with_momentum(model, lr=0.01, momentum=0.0):
    return sgd(model, lr=lr, momentum=momentum)


@pytest.mark.parametrize("lanes", [1, 4])
@pytest.mark.parametrize(
    ("make", "in_use", "other"),
    [
        (adamw, {"weight_decay": 0.1, "beta2": 0.99}, {"weight_decay": 3.0, "beta2": 0.5}),
        (with_momentum, {"momentum": 0.0}, {"momentum": 0.9}),
    ],
)
def test_each_task_trains_with_its_own_setting(make, in_use, other, lanes):
    optimizer = make(model := network())
    runner = runner_of(model, optimizer, {k: [v] for k, v in other.items()}, lanes=lanes)
    assert runner.setting_in_use == in_use
    pairs = [(rate, setting) for rate in (0.01, 0.03) for setting in (other, in_use)]
    tasks = [Task(k, rate, 0, 8, setting=setting) for k, (rate, setting) in enumerate(pairs)]
    ran = dict(runner.run(tasks))
    for task in tasks:
        expected = plain_loop(
            m := network(), make(m, task.step_size, **task.setting), [table()] * 8
        )
        assert [loss for _, loss in ran[task].curve] == pytest.approx(expected, rel=1e-6)
    assert runner.setting_in_use == in_use
    assert runner.details(mock.Mock(recommended=None))["lanes"] == min(lanes, 2)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"weight_decy": [0]}, "did you mean 'weight_decay'"),
        ({"momentum": [0.9]}, "unknown setting of AdamW"),
        ({"beta2": {"low": 0.9, "high": 1}}, "beta2: cannot be 1.0"),
        ({"eps": ["small"]}, "eps: cannot be 'small'"),
        ({"beta1": [0.5]}, "cycle_momentum=False"),
    ],
)
def test_what_the_optimizer_would_refuse_or_ignore_is_refused_at_once(space, message):
    optimizer = adamw(model := network())
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, 8)
    with pytest.raises(InputError, match=message):
        runner_of(model, optimizer, space, scheduler=scheduler)


def test_weight_decay_needs_validation():
    space = {"space": {"weight_decay": [0.0, 0.1]}}
    with pytest.raises(InputError, match=r"weight_decay: the training loss.*Give validation"):
        tune_model(model := network(), adamw(model), mse, [table()], hyperparameters=space)


def test_a_study_finds_the_momentum_that_helps():
    x, y = table()
    batch = x * torch.tensor([1, 0.1, 0.1, 0.05]), y
    space = {"momentum": {"low": 0, "high": 0.95}}
    optimizer = sgd(model := linear(), lr=0.1)
    result = tune_model(model, optimizer, mse, [batch], steps=60, hyperparameters={"space": space})
    assert optimizer.param_groups[0]["momentum"] == 0

    def last_loss(**settings):
        return plain_loop(fresh := linear(), sgd(fresh, **settings), [batch] * 60)[-1]

    plain = min(last_loss(lr=k / 10) for k in range(1, 9))
    assert last_loss(lr=result.recommended, **result.details["setting"]) < plain / 2
