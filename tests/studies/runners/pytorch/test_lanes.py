"""Lanes give the losses and verdicts of serial runs, or give way to them."""

from itertools import accumulate
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import (
    both_ways,
    curves,
    mse,
    needs_gpu,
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

OPTIMIZERS = [
    name
    for name, kind in vars(torch.optim).items()
    if isinstance(kind, type) and name not in ("Optimizer", "LBFGS", "SparseAdam")
]


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_every_optimizer_goes_on_from_its_state_as_it_would_alone(name):
    def warmed_up():
        model = network()
        weights = [p for p in model.parameters() if p.ndim == 2 or name != "Muon"]
        optimizer = getattr(torch.optim, name)(weights, lr=0.01)
        # Rprop reads its rate at the first step only.
        plain_loop(model, optimizer, [table()] * (0 if name == "Rprop" else 3))
        return model, optimizer

    result = both_ways(*warmed_up(), mse, [table()], rel=1e-3 if name == "Muon" else 1e-6)
    assert result.details["lanes"] == 3
    model, optimizer = warmed_up()
    optimizer.param_groups[0]["lr"] = 1e-3
    expected = plain_loop(model, optimizer, [table()] * 8)
    assert curves(result)[1e-3] == pytest.approx(expected, rel=1e-3 if name == "Muon" else 1e-6)


def tied_and_frozen():
    first, second, reused = nn.Linear(8, 8), nn.Linear(8, 8), nn.Linear(8, 8)
    second.weight = first.weight
    first.bias.requires_grad_(False)
    return first, nn.Tanh(), second, reused, nn.Tanh(), reused


def attention():
    layer = nn.TransformerEncoderLayer(4, 2, 8, dropout=0.1, batch_first=True)
    return nn.Unflatten(1, (2, 4)), layer, nn.Flatten()


LAYERS = {
    "dropout": lambda: [nn.Dropout(0.3)],
    "batch norm": lambda: [nn.BatchNorm1d(8)],
    "frozen batch norm": lambda: [nn.BatchNorm1d(8).eval()],
    "weight norm": lambda: [nn.utils.parametrizations.weight_norm(nn.Linear(8, 8))],
    "convolution": lambda: [nn.Unflatten(1, (2, 4)), nn.Conv1d(2, 2, 3, padding=1), nn.Flatten()],
    "tied and frozen": tied_and_frozen,
    "attention": attention,
}


@on_each_device
@pytest.mark.parametrize("layers", LAYERS)
def test_usual_layers_run_in_lanes(layers, device):
    torch.manual_seed(1)
    model, more = network(*LAYERS[layers]()).to(device), {"validation": [table(5)], "accumulate": 2}
    result = both_ways(model, sgd(model, momentum=0.9), mse, shuffled(), **more)
    if (layers, device) == ("attention", "cuda"):
        return  # A GPU may draw attention's own dropout otherwise under vmap, and so run serially.
    assert (result.details["lanes"], result.details["why_serial"]) == (3, None)


def test_dropout_is_that_of_a_plain_loop():
    model = network(nn.Dropout(0.3))
    result = on_grid(model, sgd(model), mse, [table()], seed=4)
    torch.manual_seed(4)
    expected = plain_loop(model, sgd(model, lr=0.1), [table()] * 8)
    assert curves(result)[0.1] == pytest.approx(expected)


def test_a_penalty_on_the_models_weights_is_each_lanes_own():
    model = network()

    def loss(output, target):
        return mse(output, target) + sum(p.square().sum() for p in model.parameters())

    assert both_ways(model, sgd(model), loss, shuffled()).details["lanes"] == 3


class Branching(nn.Module):
    def __init__(self, after=0):
        super().__init__()
        self.calls, self.after = 0, after

    def forward(self, x):
        self.calls += 1
        return -x if self.calls > self.after and x.sum() > 0 else x


class Recurrent(nn.LSTM):
    def forward(self, x):
        return super().forward(x)[0]


@pytest.mark.parametrize("layer", [Branching, lambda: Branching(5), lambda: Recurrent(8, 8)])
def test_a_model_that_vmap_cannot_run_is_run_serially(layer):
    model = network(layer())
    result = both_ways(model, sgd(model), mse, shuffled(), rel=0)
    assert result.details["lanes"] == 1
    assert "vmap" in result.details["why_serial"]


def test_what_lanes_would_silently_miss_is_run_serially():
    model = network()
    weight = model[0].weight
    held = both_ways(model, sgd(model), lambda a, b: mse(a, b) + 1e-5 * weight.norm(), shuffled())
    weight.register_hook(lambda gradient: gradient * 0)
    hooked = both_ways(model, sgd(model), mse, shuffled())
    assert held.details["lanes"] == hooked.details["lanes"] == 1


def test_sparse_gradients():
    model = nn.Embedding(5, 1, sparse=True)
    batch = torch.arange(5), torch.ones(5, 1)
    result = both_ways(model, torch.optim.SparseAdam(model.parameters()), mse, [batch])
    assert curves(result)[0.1][-1] < curves(result)[0.1][0]


def test_only_as_many_lanes_as_fit_in_memory(monkeypatch):
    model, values = network(), [0.001 * k for k in range(1, 17)]
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=40_000))
    assert 1 < both_ways(model, sgd(model), mse, shuffled(), values=values).details["lanes"] < 16


class LongAttention(nn.Module):
    """Its fused kernel never holds the 2 × 4 × 512 × 512 weights of attention; lanes do."""

    def __init__(self):
        super().__init__()
        self.project = nn.Linear(8, 8)

    def forward(self, x):
        x = self.project(x)
        return nn.functional.scaled_dot_product_attention(x, x, x)


LONG = torch.randn(2, 4, 512, 8, generator=torch.Generator().manual_seed(0))
SIXTEEN = [0.001 * k for k in range(1, 17)]


def test_lanes_of_attention_stay_within_the_free_memory(monkeypatch):
    model, free = LongAttention(), 160 * 2**20
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        result = on_grid(model, sgd(model), mse, [LONG], values=SIXTEEN[:8], steps=1)
    events = sorted(profile.events(), key=lambda event: event.time_range.start)
    peak = max(accumulate(event.self_cpu_memory_usage for event in events))
    assert result.details["lanes"] > 1
    assert free / 4 < peak < free


@needs_gpu
def test_lanes_of_attention_stay_within_a_gpus_free_memory(monkeypatch):
    model, free = LongAttention().cuda(), 320 * 2**20
    on_grid(model, sgd(model), mse, [LONG], steps=1)
    monkeypatch.setattr("halfstep.studies.runners.pytorch.fitting.free_bytes", lambda device: free)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    result = on_grid(model, sgd(model), mse, [LONG], values=SIXTEEN, steps=2)
    assert result.details["lanes"] > 1
    assert free / 4 < torch.cuda.max_memory_allocated() - before < free


@pytest.mark.parametrize("optimizer", [torch.optim.Adam, torch.optim.ASGD])
def test_a_lane_that_has_ended_costs_no_more_and_harms_no_other(optimizer):
    model, counted = network(nn.BatchNorm1d(8)), []
    optimizer = optimizer(model.parameters())
    settings = {"steps": 27, "search": {"name": "hyperband", "rungs": 3, "refine": False}}
    serial = tune_model(model, optimizer, mse, shuffled(), lanes=1, **settings)

    def counting(tensors, seeds):
        counted.append(tensors.numel())
        backward(tensors, seeds)

    backward = torch.autograd.backward
    with mock.patch("torch.autograd.backward", counting):
        result = tune_model(model, optimizer, mse, shuffled(), **settings)
    assert result.details["lanes"] > 4
    assert len({trial.steps for trial in result.history if trial.purpose == "search"}) > 2
    assert [t.loss for t in result.history] == pytest.approx([t.loss for t in serial.history])
    # The rest is one step to rehearse, and two each way to check the lanes.
    assert sum(counted) == result.total_steps + 1 + 2 + 4


@on_each_device
def test_lanes_are_halved_when_memory_runs_out(device):
    class Crowded(torch.optim.SGD):
        def step(self):
            if self.param_groups[0]["params"][0].untyped_storage().nbytes() > 5 * 32 * 8:
                torch.empty(2**55, device=device)
            super().step()

    model = network().to(device)
    result = both_ways(model, Crowded(model.parameters()), mse, shuffled(), values=SIXTEEN)
    assert (result.details["lanes"], result.details["why_serial"]) == (4, None)


@given(st.lists(st.floats(-8, 30), min_size=1, max_size=4))
@settings(max_examples=15)
def test_a_lane_is_not_harmed_by_its_neighbours(exponents):
    model, batch = network().float(), [part.float() for part in table()]
    result = on_grid(model, sgd(model), mse, [batch], values=[0.03, *(10**k for k in exponents)])
    expected = plain_loop(model, sgd(model, lr=0.03), [batch] * 8)
    assert curves(result)[0.03] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "search", [{"name": "edge", "width": 8}, {"name": "hyperband", "rungs": 3}]
)
def test_a_whole_study_has_the_same_trials_and_answer(search):
    model = network(nn.Dropout(0.1))
    lanes, serial = (
        tune_model(model, sgd(model), mse, shuffled(), steps=36, search=search, lanes=most)
        for most in (None, 1)
    )
    assert lanes.details["lanes"] >= 8
    assert (lanes.recommended, lanes.gamma_div) == (serial.recommended, serial.gamma_div)
    assert [(t.step_size, t.verdict, t.steps) for t in lanes.history] == [
        (t.step_size, t.verdict, t.steps) for t in serial.history
    ]
