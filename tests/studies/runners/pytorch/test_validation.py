"""A validation loader ranks the runs, and changes nothing in their training."""

from itertools import cycle

import pytest
from networks import (
    both_ways,
    curves,
    linear,
    mse,
    network,
    nn,
    on_grid,
    plain_loop,
    scores,
    sgd,
    shuffled,
    table,
    torch,
)

from halfstep.studies import tune_model

X, Y = table()
HELD_X, HELD_Y = (part[32:] for part in table(45))
UNEVEN = list(zip(HELD_X.split(10), HELD_Y.split(10), strict=True))


@pytest.mark.parametrize("lanes", [1, 3])
def test_the_score_is_the_mean_over_all_rows_in_eval_mode(lanes):
    model = network(nn.BatchNorm1d(8))
    result = on_grid(model, sgd(model), mse, [(X, Y)], validation=UNEVEN, lanes=lanes)
    plain_loop(model, sgd(model, lr=0.1), [(X, Y)] * 8)
    assert scores(result)[0.1][-1] == pytest.approx(mse(model.eval()(HELD_X), HELD_Y).item())
    assert (result.score.name, result.details["lanes"]) == ("val_loss", lanes)


@pytest.mark.parametrize("lanes", [1, 3])
def test_validating_leaves_the_batches_dropout_and_modes_of_training_alone(lanes):
    model = network(nn.Dropout(0.3), nn.BatchNorm1d(8), nn.BatchNorm1d(8).eval())
    parts = model, sgd(model), mse, shuffled()
    validated = on_grid(*parts, validation=shuffled(), lanes=lanes)
    assert curves(validated) == curves(on_grid(*parts, lanes=lanes))
    assert any("'3', were in eval mode" in note for note in validated.notes)


def test_a_rate_that_overfits_loses_to_a_smaller_one():
    draws = torch.Generator().manual_seed(0)
    x = torch.randn(440, 36, generator=draws)
    y = x[:, :4].sum(1, keepdim=True) + 2 * torch.randn(440, 1, generator=draws)
    torch.manual_seed(0)
    model = nn.Linear(36, 1)
    parts, held_out = (model, sgd(model), mse, [(x[:40], y[:40])]), (x[40:], y[40:])
    blind = tune_model(*parts, steps=200)
    validated = tune_model(*parts, steps=200, validation=[held_out])
    assert validated.recommended < blind.recommended / 8
    assert validated.gamma_div == pytest.approx(blind.gamma_div, rel=1)
    plain_loop(model, sgd(model, lr=validated.recommended), parts[3] * 200)
    assert validated.score.at_recommended == pytest.approx(mse(model(x[40:]), y[40:]).item())


def accuracy(output, target):
    return ((output - target).abs() < 1).numpy().mean()


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({"score": accuracy}, "val_accuracy"),
        ({"score": lambda a, b: accuracy(a, b), "maximize": True}, "val_score"),
        (
            {
                "batch_loss": lambda model, batch: mse(model(batch[0]), batch[1]),
                "score": lambda model, batch: accuracy(model(batch[0]), batch[1]),
                "maximize": True,
            },
            "val_score",
        ),
    ],
)
def test_a_score_ranks_the_runs(given, name):
    model, loss = linear(), None if "batch_loss" in given else mse
    result = both_ways(model, sgd(model), loss, [(X, Y)], validation=UNEVEN, **given)
    plain_loop(model, sgd(model, lr=0.1), [(X, Y)] * 8)
    assert (result.score.name, result.score.maximize, result.recommended) == (name, True, 0.1)
    assert result.score.at_recommended == pytest.approx(accuracy(model(HELD_X).detach(), HELD_Y))
    assert result.details["lanes"] == 3


def test_a_long_validation_is_made_less_often_and_an_endless_one_ends():
    model = linear()
    parts, one = (model, sgd(model), mse, [(X, Y)]), {"values": [0.1], "steps": 40}
    assert len(scores(on_grid(*parts, validation=UNEVEN, **one))[0.1]) == 10
    assert len(scores(on_grid(*parts, validation=UNEVEN * 5, **one))[0.1]) == 4
    endless = on_grid(*parts, validation=lambda: cycle(UNEVEN), values=[0.1], steps=2)
    ended = on_grid(*parts, validation=UNEVEN, values=[0.1], steps=2)
    assert scores(endless)[0.1] == pytest.approx(scores(ended)[0.1])
