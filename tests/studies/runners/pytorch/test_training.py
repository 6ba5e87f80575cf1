"""Trials train as the caller's own loop would, whatever the batches, groups and schedule."""

from collections import OrderedDict
from itertools import cycle

import pytest
from curves import holds
from networks import (
    curves,
    edge_of,
    linear,
    mse,
    network,
    nn,
    on_grid,
    plain_loop,
    sgd,
    shuffled,
    table,
    torch,
)

from halfstep.studies import InputError, tune_model

schedulers, DataLoader = torch.optim.lr_scheduler, torch.utils.data.DataLoader
X, Y = table()


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = linear()

    def forward(self, left, right=None):
        return self.layer(torch.cat([left, right], dim=1))


class OwnLoss(nn.Module):
    """Answers as Hugging Face's models do."""

    def __init__(self):
        super().__init__()
        self.layer = linear()

    def forward(self, input_ids=None, attention_mask=None, labels=None):
        output = OrderedDict()
        output.logits = self.layer(input_ids) * attention_mask
        if labels is not None:
            output["loss"] = mse(output.logits, labels)
        return output


def weighted(output, target, weights):
    return (weights * (output - target) ** 2).mean()


ONES, NAMES = torch.ones_like(Y), ["row"] * len(X)
SHAPES = {
    "pair": (linear, mse, (X, Y)),
    "loss module": (linear, nn.MSELoss(), [X, Y]),
    "arrays": (linear, mse, (X.numpy(), Y.numpy())),
    "two inputs": (TwoInputs, mse, (X[:, :1], X[:, 1:], Y)),
    "inputs in a dict": (TwoInputs, mse, ({"right": X[:, 1:], "left": X[:, :1]}, Y)),
    "weights": (linear, weighted, (X, Y, ONES)),
    "row names": (linear, nn.MSELoss(), (X, Y, NAMES)),
    "dict": (linear, mse, {"label": Y, "id": NAMES, "image": X}),
    "dict by argument": (TwoInputs, mse, {"price": Y, "right": X[:, 1:], "left": X[:, :1]}),
    "own loss": (OwnLoss, None, {"input_ids": X, "attention_mask": ONES, "labels": Y, "id": NAMES}),
    "logits": (OwnLoss, mse, {"input_ids": X, "attention_mask": ONES, "labels": Y}),
}


@pytest.fixture(scope="module")
def reference():
    model = linear()
    return tune_model(model, sgd(model), mse, [(X, Y)], steps=60)


def test_the_edge_of_least_squares_is_bracketed(reference):
    assert holds(reference, edge_of(X), slack=0.01)
    assert reference.gamma_div <= 2 * reference.largest_stable
    assert reference.details["learning_rates"] == [reference.recommended]
    assert "60 steps" in reference.holds_for


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_batch_gives_the_same_edge(shape, reference):
    make, loss, batch = SHAPES[shape]
    model = make()
    result = tune_model(model, sgd(model), loss, [batch], steps=60)
    assert (result.gamma_div, result.loss) == (reference.gamma_div, reference.loss)
    assert any("3 items" in note for note in result.notes) == (
        shape in ("two inputs", "weights", "row names")
    )


def test_a_function_of_the_batch_and_a_function_for_a_loader(reference):
    model = linear()
    own = {"batch_loss": lambda model, batch: mse(model(batch[1]), batch[0]), "steps": 60}
    assert (
        tune_model(model, sgd(model), None, lambda: cycle([(Y, X)]), **own).loss == reference.loss
    )


def test_accumulating_eight_batches_gives_the_same_edge(reference):
    model, batches = linear(), list(zip(X.split(4), Y.split(4), strict=True))
    result = tune_model(model, sgd(model), mse, batches, accumulate=8, epochs=60)
    assert (result.gamma_div, result.holds_for) == (reference.gamma_div, reference.holds_for)
    assert result.loss.at_half == pytest.approx(reference.loss.at_half)


def grouped(rate):
    model = network()
    groups = [{"params": model[0].parameters()}, {"params": model[2].parameters(), "lr": 10 * rate}]
    return model, torch.optim.AdamW(groups, lr=rate)


@pytest.mark.parametrize("lanes", [1, 3])
def test_parameter_groups_keep_their_ratio(lanes):
    result = on_grid(*grouped(3e-5), mse, [(X, Y)], clip=0.5, lanes=lanes)
    for rate, losses in curves(result).items():
        assert losses == pytest.approx(plain_loop(*grouped(rate), [(X, Y)] * 8, clip=0.5))
    assert result.details["lanes"] == lanes


def test_the_answer_has_a_rate_for_each_group():
    result = tune_model(*grouped(3e-5), mse, [(X, Y)], steps=40)
    rate = result.recommended
    assert result.details["learning_rates"] == pytest.approx([rate, 10 * rate])
    assert any("1 : 10" in note for note in result.notes)


SCHEDULES = {
    "warm-up from 0": lambda o, rate: schedulers.LambdaLR(o, lambda step: min(step / 4, 1)),
    "cosine": lambda o, rate: schedulers.CosineAnnealingLR(o, 8),
    "one cycle": lambda o, rate: schedulers.OneCycleLR(o, rate, total_steps=8),
    "cyclic": lambda o, rate: schedulers.CyclicLR(o, rate / 10, rate, 3),
    "sequence": lambda o, rate: schedulers.SequentialLR(
        o, [schedulers.LinearLR(o, 0.1, 1, 3), schedulers.ExponentialLR(o, 0.8)], [3]
    ),
}


@pytest.mark.parametrize("lanes", [1, 3])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_step_size_is_the_base_rate_of_a_schedule(schedule, lanes):
    def build(rate):
        model = network()
        optimizer = sgd(model, lr=rate, momentum=0.5)
        return model, optimizer, SCHEDULES[schedule](optimizer, rate)

    model, optimizer, scheduler = build(0.7)
    result = on_grid(model, optimizer, mse, [(X, Y)], scheduler=scheduler, lanes=lanes)
    for rate, losses in curves(result).items():
        model, optimizer, scheduler = build(rate)
        assert losses == pytest.approx(plain_loop(model, optimizer, [(X, Y)] * 8, scheduler.step))


def test_a_cycles_answer_is_its_peak_and_a_note_gives_its_floor():
    model = linear()
    optimizer = sgd(model)
    scheduler = schedulers.CyclicLR(optimizer, 0.002, 0.1, 5)
    result = tune_model(model, optimizer, mse, [(X, Y)], scheduler=scheduler, steps=30)
    assert result.current.step_size == 0.1
    assert any("max_lr, and base_lr was 0.02 times γ" in note for note in result.notes)


def warmed_cosine(optimizer):
    both = [schedulers.LinearLR(optimizer, 0.1, 1, 5), schedulers.CosineAnnealingLR(optimizer, 15)]
    return schedulers.SequentialLR(optimizer, both, [5])


LENGTHS = {
    "one cycle": (lambda o: schedulers.OneCycleLR(o, 0.1, total_steps=20), 20),
    "cosine": (lambda o: schedulers.CosineAnnealingLR(o, 20), 20),
    "polynomial": (lambda o: schedulers.PolynomialLR(o, 20), 20),
    "linear decay": (lambda o: schedulers.LinearLR(o, 1.0, 0.1, 20), 20),
    "warm-up and cosine": (warmed_cosine, 20),
    "own function": (lambda o: schedulers.LambdaLR(o, lambda k: min(k / 4, 1 - k / 20)), 20),
    "warm-up alone": (lambda o: schedulers.LinearLR(o, 0.1, 1.0, 20), None),
    "endless": (lambda o: schedulers.StepLR(o, 20), None),
}


@pytest.mark.parametrize(("taken", "every"), [(0, 1), (6, 2)])
@pytest.mark.parametrize("schedule", LENGTHS)
def test_a_trial_lasts_to_the_end_of_its_schedule(schedule, taken, every):
    (make, length), model = LENGTHS[schedule], linear()
    optimizer = sgd(model)
    scheduler = make(optimizer)
    plain_loop(model, optimizer, [(X, Y)] * taken, scheduler.step)
    given = {"scheduler": scheduler, "schedule_every": every, "search": {"max_trials": 1}}
    result = tune_model(model, optimizer, mse, [(X, Y)], **given)
    assert result.history[0].steps == ((length - taken) * every if length else 1000)


def test_the_optimizers_own_rate_is_run_first_and_compared():
    model = linear()
    result = tune_model(model, sgd(model, lr=0.003), mse, [(X, Y)], steps=8)
    assert result.history[0].step_size == result.current.step_size == 0.003
    expected = plain_loop(model, sgd(model, lr=0.003), [(X, Y)] * 8)
    assert result.current.loss == pytest.approx(expected[-1])
    assert result.loss.at_recommended < result.current.loss


def test_a_scheduler_that_is_only_attached_rescales_nothing(reference):
    model = linear()
    optimizer = sgd(model)
    scheduler = SCHEDULES["warm-up from 0"](optimizer, None)
    result = tune_model(model, optimizer, mse, [(X, Y)], steps=60)
    assert (result.gamma_div, result.loss) == (reference.gamma_div, reference.loss)
    assert any("did not follow" in note for note in result.notes)
    assert scheduler.get_last_lr() == [optimizer.param_groups[0]["lr"]] == [0]


def test_a_schedule_can_advance_once_an_epoch():
    model = linear()
    optimizer = sgd(model)
    halt = {"scheduler": schedulers.ExponentialLR(optimizer, 0.0), "schedule_every": 3}
    losses = curves(on_grid(model, optimizer, mse, [(X, Y)], **halt))[0.1]
    assert losses[2] > losses[3] == losses[-1]


@pytest.mark.parametrize("width", [1, 8])
def test_progress_far_below_the_scatter_between_batches_is_seen(width):
    x, y = table(rows=4096)
    y = y + 3 * torch.randn(y.shape, generator=torch.Generator().manual_seed(2))
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(x, y), 32, shuffle=True)
    model = linear()
    plain_loop(model, sgd(model, lr=0.1), [(x, y)] * 5)
    result = tune_model(
        model, sgd(model), mse, loader, steps=300, search={"name": "edge", "width": width}
    )
    before = mse(model(x), y).item()
    plain_loop(model, sgd(model, lr=result.recommended), [*loader, *loader])
    least = mse(x @ torch.linalg.lstsq(x, y - y.mean()).solution + y.mean(), y).item()
    assert before - least < 2
    assert mse(model(x), y).item() - least < (before - least) / 2
    assert min(t.step_size for t in result.history if t.purpose != "baseline") > 1e-9


def test_lbfgs_gets_its_closure():
    model = network()
    optimizer = torch.optim.LBFGS(model.parameters(), 0.1, max_iter=2)
    result = on_grid(model, optimizer, mse, [(X, Y)])
    expected = [
        optimizer.step(lambda: plain_loop(model, sgd(model, lr=0), [(X, Y)])[0]) for _ in range(8)
    ]
    assert curves(result)[0.1] == pytest.approx(expected)


def test_a_loss_that_raises_at_nan_has_diverged():
    def loss(output, target):
        return mse(output, torch.distributions.Normal(output - output + target, 1).mean)

    model = network().float()
    result = on_grid(model, sgd(model), loss, [(X.float(), Y.float())], values=[0.01, 1e30])
    assert [t.verdict for t in result.history if t.step_size == 1e30] == ["diverged"]


def spent_generator():
    batches = iter([(X, Y)])
    return lambda: batches


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loader": (batch for batch in [(X, Y)])}, "loader: can be read only once"),
        ({"loader": iter(shuffled())}, "loader: can be read only once"),
        ({"loader": spent_generator()}, "loader: gave no batch"),
        ({"loader": []}, "loader: gave no batch"),
        ({"loader": 3}, "loader: must give batches"),
        ({"loader": [{"a": X, "b": Y, "c": Y}]}, "cannot tell the target"),
        ({"loader": lambda: [(X, Y)], "epochs": 2}, "epochs: needs a loader with a length"),
        ({"loader": [(X,)], "loss": None}, r"model: with no loss given.*\(32, 1\)"),
        ({"loss": nn.MSELoss}, "loss: must be a function"),
        ({"loss": nn.MSELoss(reduction="none")}, "loss: must return the loss"),
        ({"loss": lambda output, y: mse(output, y).detach()}, "loss: has no gradient"),
        ({"optimizer": sgd(linear())}, "optimizer: holds none"),
        ({"optimizer": torch.optim.SGD}, "optimizer: must be"),
        ({"model": len}, "model: must be"),
        ({"scheduler": schedulers.StepLR(sgd(linear()), 1)}, "scheduler: must be"),
        ({"epochs": 1, "steps": 1}, "either epochs or steps"),
        ({"loader": [(X[:, :3], Y)]}, r"model: failed on \(float64\[32, 3\]\).*shapes"),
        ({"loader": [(NAMES, Y)]}, r"(?s)model: failed on \(a list of 32\).*batch_loss"),
        ({"loader": [(X, NAMES)]}, r"loss: failed on \(float64\[32, 1\], a list of 32\)"),
        ({"loader": DataLoader([object()])}, "loader: its first batch cannot be used: TypeError"),
        ({"validation": [(X[:, :3], Y)]}, "validation: its first batch cannot be used: model"),
        ({"validation": []}, "validation: gave no batch"),
        ({"validation": iter([(X, Y)])}, "validation: can be read only once"),
        ({"score": mse}, "score: needs a loader"),
        ({"maximize": True}, "maximize: is for a score"),
        ({"validation": [(X, Y)], "score": lambda a, b: 1}, "maximize: must say"),
        ({"validation": [(X, Y)], "score": lambda a, b: a, "maximize": True}, "score: must return"),
        ({"accumulate": 0}, "accumulate"),
        ({"setps": 5}, "steps"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    model = linear()
    given = {"model": model, "optimizer": sgd(model), "loss": mse, "loader": [(X, Y)], **change}
    parts = [given.pop(name) for name in ("model", "optimizer", "loss", "loader")]
    with pytest.raises(InputError, match=message):
        tune_model(*parts, **given)


def test_a_model_that_returns_a_tuple_is_told_what_to_do():
    model = nn.GRU(4, 1).double()
    with pytest.raises(InputError, match=r"(?s)a tuple of 2.*loss\(output\[0\], target\)"):
        tune_model(model, sgd(model), mse, [(X, Y)])
    result = on_grid(model, sgd(model), lambda output, y: mse(output[0], y), [(X, Y)])
    assert curves(result)[0.1][-1] < curves(result)[0.1][0]


def test_rprop_that_has_taken_a_step_has_no_rate_left_to_tune():
    model = linear()
    optimizer = torch.optim.Rprop(model.parameters())
    plain_loop(model, optimizer, [(X, Y)])
    with pytest.raises(InputError, match="Rprop reads its learning rate only at its first step"):
        tune_model(model, optimizer, mse, [(X, Y)])


def test_a_schedule_shorter_than_a_trial_is_refused():
    model = linear()
    optimizer = sgd(model)
    scheduler = schedulers.OneCycleLR(optimizer, 0.1, total_steps=8)
    with pytest.raises(InputError, match="of a trial's 1,000 steps"):
        tune_model(model, optimizer, mse, [(X, Y)], scheduler=scheduler, steps=1000)
