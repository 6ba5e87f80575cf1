"""Ways to train, run in one process because importing torch takes longer than all of them.

    python trainings.py RATE DEVICE

Prints each way's final weights and the losses that the hook should report.
"""

import json
import math
import sys
import warnings

import torch
from torch import nn, optim
from torch.optim import lr_scheduler as schedules
from torch.utils.checkpoint import checkpoint

RATE, DEVICE, STEPS = float(sys.argv[1]), sys.argv[2], 12
WAYS = []
way = WAYS.append


class Run:
    def __init__(self, width):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(3, width), nn.Tanh(), nn.Linear(width, 1)).to(DEVICE)
        self.x = torch.randn(16, 3, device=DEVICE)
        self.losses = []

    def weights(self):
        return self.model.parameters()

    def loss(self, rows=slice(None)):
        x = self.x[rows]
        return (self.model(x) - x.sum(1, keepdim=True)).square().mean()

    def backward(self):
        self.model.zero_grad()
        loss = self.loss()
        self.losses.append(loss.item())
        loss.backward()
        return loss

    def train(self, optimizer, *afterwards):
        for _ in range(STEPS):
            self.backward()
            optimizer.step()
            for call in afterwards:
                call()

    def schedule(self, kind, **settings):
        optimizer = optim.AdamW(self.weights(), RATE)
        self.train(optimizer, kind(optimizer, **settings).step)


@way
def sgd(run):
    run.train(optim.SGD(run.weights(), RATE, momentum=0.9, weight_decay=0.1))


@way
def foreach(run):
    run.train(optim.AdamW(run.weights(), RATE, foreach=True))


@way
def fused(run):
    run.train(optim.AdamW(run.weights(), RATE, fused=True))


@way
def groups(run):
    body, head = run.model[0].parameters(), run.model[2].parameters()
    run.train(optim.Adam([{"params": body, "lr": RATE / 8}, {"params": head}], RATE))


@way
def shared_tensor_rate(run):
    parts = [{"params": [weights]} for weights in run.weights()]
    run.train(optim.Adam(parts, torch.tensor(RATE, device=DEVICE), fused=True))


@way
def cosine(run):
    run.schedule(schedules.CosineAnnealingLR, T_max=STEPS)


@way
def one_cycle(run):
    run.schedule(schedules.OneCycleLR, max_lr=4 * RATE, total_steps=STEPS + 1, pct_start=4 / 13)


@way
def noam(run):
    optimizer = optim.Adam(run.weights(), 1.0)
    scheduler = schedules.LambdaLR(optimizer, lambda t: RATE * min((t + 1) / 4, 2 / (t + 1) ** 0.5))
    run.train(optimizer, scheduler.step)


@way
def by_hand(run):
    optimizer = optim.SGD(run.weights(), RATE)
    run.train(optimizer, lambda: optimizer.param_groups[0].update(lr=RATE / len(run.losses)))


@way
def custom(run):
    class Signs(optim.Optimizer):
        def step(self):
            for group in self.param_groups:
                for weights in group["params"]:
                    weights.data -= group["lr"] * weights.grad.sign()

    run.train(Signs(run.weights(), {"lr": RATE}))


@way
def subclass(run):
    class Logged(optim.SGD):
        def step(self):
            super().step()

    run.train(Logged(run.weights(), RATE))


class Wrapper(optim.Optimizer):
    def __init__(self, weights, inner):
        super().__init__(weights, {"lr": RATE})
        self.inner = inner

    def step(self):
        self.inner.param_groups[0]["lr"] = self.param_groups[0]["lr"] / 2
        self.inner.step()


@way
def wrapper(run):
    run.train(Wrapper(run.weights(), optim.Adam(run.weights())))


@way
def accumulation(run):
    optimizer = optim.SGD(run.weights(), RATE)
    for _ in range(STEPS):
        optimizer.zero_grad()
        run.losses.append(0)
        for rows in (slice(8), slice(8, 16)):
            loss = run.loss(rows) / 2
            loss.backward()
            run.losses[-1] += loss.item()
            loss *= 2
        optimizer.step()


@way
def lbfgs(run):
    optimizer, first = optim.LBFGS(run.weights(), RATE, max_iter=3), []
    for _ in range(STEPS):
        first.append(optimizer.step(run.backward).item())
    run.losses = first


@way
def rate_set_in_closure(run):
    optimizer = optim.Adam(run.weights(), RATE)

    def closure():
        assert optimizer.param_groups[0]["lr"] <= RATE
        if len(run.losses) < 4:
            optimizer.param_groups[0]["lr"] = RATE * (len(run.losses) + 1) / 4
        return run.backward()

    for _ in range(STEPS):
        optimizer.step(closure=closure)


@way
def two_optimizers(run):
    head = optim.SGD(run.model[2].parameters(), RATE / 2)
    run.train(optim.Adam(run.model[0].parameters(), RATE), head.step)
    run.model[2].requires_grad_(False)


@way
def made_anew(run):
    for _ in range(2):
        run.train(optim.Adam(run.weights(), RATE))


@way
def exception_in_step(run):
    optimizer = optim.SGD(run.weights(), RATE)
    scheduler = schedules.ExponentialLR(optimizer, 0.9)

    def fail():
        with optimizer.register_step_pre_hook(lambda *_: 1 / 0):
            try:
                optimizer.step()
            except ZeroDivisionError:
                scheduler.step()

    run.train(optimizer, fail)


@way
def checkpointed(run):
    forward = run.model.forward
    run.model.forward = lambda x: checkpoint(forward, x.requires_grad_(), use_reentrant=True)
    run.train(optim.SGD(run.weights(), RATE))


@way
def grad_scaler(run):
    optimizer = optim.SGD(run.weights(), RATE)
    scaler = torch.amp.GradScaler(DEVICE, init_scale=2.0**127, backoff_factor=2.0**-40)
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = run.loss() / 64
        run.losses.append(loss.item())
        scaler.scale(loss).backward()
        if len(run.losses) < 3:
            next(run.weights()).grad.fill_(math.inf)
        scaler.step(optimizer)
        scaler.update()


@way
def compiled(run):
    optimizer = optim.Adam(run.weights(), torch.tensor(RATE))
    scheduler = schedules.ExponentialLR(optimizer, 0.5)
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    @torch.compile(backend=backend)
    def step():
        optimizer.zero_grad()
        loss = run.loss()
        loss.backward()
        optimizer.step()
        return loss.detach()

    counts = []
    for _ in range(STEPS):
        run.losses.append(step().item())
        scheduler.step()
        counts.append(len(graphs))
    assert 0 < counts[2] == counts[-1], f"it was compiled again: {counts}"


warnings.simplefilter("ignore")
results = {}
for number, train in enumerate(WAYS):
    # Sizes that differ, so that each way's optimizer has a name of its own.
    run = Run(width=5 * number + 3)
    train(run)
    results[train.__name__] = {
        "weights": nn.utils.parameters_to_vector(run.weights()).tolist(),
        "losses": run.losses,
        "size": sum(weights.numel() for weights in run.weights() if weights.requires_grad),
    }
print(json.dumps(results))
