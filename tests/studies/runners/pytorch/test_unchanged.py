"""Tuning leaves the model, and everything else that it was given, as it was."""

import gc
import random
import subprocess
import sys

import numpy as np
import psutil
import pytest
from networks import (
    curves,
    mse,
    network,
    nn,
    on_each_device,
    on_grid,
    plain_loop,
    sgd,
    shuffled,
    table,
    torch,
)

from halfstep.studies import tune_model


class Restless(nn.Module):
    """Keeps state in every way that a module can, and draws from every generator."""

    def __init__(self):
        super().__init__()
        self.calls, self.seen, self.total = 0, [], torch.zeros(())
        self.register_buffer("average", torch.zeros(8))
        self.draws = np.random.default_rng(3)

    def forward(self, x):
        self.calls += 1
        self.seen.append(len(x))
        self.total += 1
        self.average = 0.9 * self.average + 0.1 * x.detach().mean(0)
        noise = random.random() + np.random.rand() + self.draws.random()
        return x - self.average + 0.01 * noise


def part_trained():
    model = network(nn.BatchNorm1d(8), nn.Dropout(0.2), Restless())
    model[0].bias.requires_grad_(False)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.9)
    loader = shuffled(generator=torch.Generator().manual_seed(5))
    random.seed(1)
    np.random.seed(1)
    plain_loop(model, optimizer, loader, scheduler.step)
    return model.eval(), optimizer, scheduler, loader


def state(model, optimizer, scheduler, loader):
    restless = model[3]
    tensors = [*model.state_dict().values(), restless.total, torch.get_rng_state()]
    tensors += [p.grad for p in model.parameters() if p.grad is not None]
    tensors += [value for kept in optimizer.state.values() for value in kept.values()]
    return (
        [tensor.tolist() for tensor in [*tensors, loader.generator.get_state()]],
        [(id(p), p.data_ptr(), p.requires_grad) for p in model.parameters()],
        [module.training for module in model.modules()],
        repr((optimizer, scheduler.state_dict(), restless.draws.bit_generator.state)),
        (restless.calls, list(restless.seen), random.getstate(), np.random.get_state()[1].tolist()),
        np.random.get_state()[2],
    )


@pytest.mark.parametrize("width", [1, 4])
def test_everything_is_as_it_was_and_training_goes_on_alike(width):
    model, optimizer, scheduler, loader = part_trained()
    expected = plain_loop(model.train(), optimizer, loader, scheduler.step)
    model, optimizer, scheduler, loader = parts = part_trained()
    before, search = state(*parts), {"name": "edge", "width": width}
    result = tune_model(
        model,
        optimizer,
        mse,
        loader,
        scheduler=scheduler,
        steps=40,
        search=search,
        validation=loader,
    )
    assert (result.outcome, result.details["why_serial"]) == ("edge_found", None)
    assert state(*parts) == before
    assert plain_loop(model.train(), optimizer, loader, scheduler.step) == expected


@pytest.mark.parametrize("lanes", [1, 4])
@pytest.mark.parametrize(("error", "call"), [(ZeroDivisionError, 1), (KeyboardInterrupt, 18)])
def test_also_after_an_exception(error, call, lanes):
    model, optimizer, _, loader = parts = part_trained()
    before, calls = state(*parts), []

    def loss(output, target):
        calls.append(1)
        if len(calls) == call:
            raise error
        return mse(output, target)

    with pytest.raises(error):
        on_grid(model, optimizer, loss, loader, lanes=lanes)
    assert state(*parts) == before


def test_a_part_trained_model_gets_the_same_trials_twice():
    model, optimizer, _, loader = part_trained()
    first = tune_model(model, optimizer, mse, loader, steps=40)
    torch.rand(5), random.random(), next(iter(loader))
    second = tune_model(model, optimizer, mse, loader, steps=40)
    assert [(t.step_size, t.curve) for t in first.history] == [
        (t.step_size, t.curve) for t in second.history
    ]


def test_further_seeds_shuffle_differently():
    model = network()
    loader = shuffled(generator=torch.Generator())
    result = tune_model(model, sgd(model), mse, loader, steps=40, search={"thorough": True})
    assert len({t.loss for t in result.history if t.step_size == result.recommended}) == 3


@on_each_device
def test_a_devices_weights_and_random_state_are_put_back(device):
    model, draws = network(nn.Dropout(0.2)).to(device), torch.get_device_module(device)

    def held():
        random = torch.get_rng_state() if device == "cpu" else draws.get_rng_state()
        return [tensor.tolist() for tensor in (random, *model.parameters())]

    before = held()
    first, second = (
        tune_model(model, sgd(model), mse, shuffled(), validation=[table(4)], steps=30)
        for _ in range(2)
    )
    assert held() == before
    assert [trial.curve for trial in first.history] == [trial.curve for trial in second.history]


def test_lazy_parameters_stay_lazy():
    model = nn.Sequential(nn.LazyLinear(8), nn.LazyBatchNorm1d(), nn.LazyLinear(1)).double()
    optimizer = sgd(model, lr=0.01)
    result = on_grid(model, optimizer, mse, [table()])
    assert result.details["why_serial"] == "the model has lazy parameters"
    assert all(layer.has_uninitialized_params() for layer in model)
    torch.manual_seed(0)
    assert curves(result)[0.01] == pytest.approx(plain_loop(model, optimizer, [table()] * 8))


def test_a_model_that_works_in_place_leaves_the_data_alone():
    model = nn.Sequential(nn.ReLU(inplace=True), network())
    x, y = table()
    on_grid(model, sgd(model), mse, [(x, y)])
    assert x.equal(table()[0])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_persistent_workers_give_each_trial_the_same_batches_and_do_not_linger():
    model, loader = network(), shuffled(num_workers=1, persistent_workers=True)
    children = psutil.Process().children()
    result = on_grid(model, sgd(model), mse, loader, values=[1e-15, 1e-14], lanes=1)
    first, second = curves(result).values()
    assert first == pytest.approx(second)
    assert set(psutil.Process().children()) <= set(children)


def test_memory_does_not_grow_from_trial_to_trial():
    model = nn.Linear(5000, 5000)
    batch, used, calls = (torch.ones(1, 5000), torch.zeros(1, 5000)), [], []

    def loss(output, target):
        calls.append(1)
        if len(calls) % 7 == 0:
            raise RuntimeError("a crash")
        return mse(output, target)

    def measure(progress):
        if not progress.running:  # A slow trial also reports on its way, with its gradients held.
            used.append(psutil.Process().memory_info().rss)

    gc.disable()
    try:
        parts = model, sgd(model, momentum=0.9), loss, [batch]
        values = np.geomspace(1e-4, 0.1, 30).tolist()
        result = on_grid(*parts, values=values, steps=1, lanes=1, on_progress=measure)
    finally:
        gc.enable()
    assert sum(trial.verdict == "failed" for trial in result.history) >= 4
    assert len(used) > 30
    assert max(used) - used[2] < model.weight.nbytes


def test_importing_halfstep_does_not_import_torch():
    code = "import sys; from halfstep.studies import *; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
