"""The training loop that all tasks share."""

from collections.abc import Callable, Iterator
from statistics import fmean

import torch
from torch import Tensor, nn

from .data import Split
from .schedules import Schedule

Reports = Iterator[dict[str, float]]
Loss = Callable[..., Tensor]
VALIDATIONS = 8


def fit(
    model: nn.Module,
    loss: Loss,
    optimizer: torch.optim.Optimizer,
    data: Split,
    *,
    steps: int,
    batch_size: int,
    schedule: Schedule | None = None,
    clip: float | None = None,
    per_epoch: bool = False,
) -> Reports:
    """Report every step, and validate at each eighth of the run; or do both once an epoch."""
    batches_per_epoch = len(data.train[0]) // batch_size
    losses = []
    for step, batch in zip(range(steps), _batches(data.train, batch_size), strict=False):
        if schedule:
            for group in optimizer.param_groups:
                group["lr"] = schedule(step)
        optimizer.zero_grad()
        value = loss(*batch)
        value.backward()
        if clip:
            nn.utils.clip_grad_norm_(model.parameters(), clip)
        optimizer.step()
        losses.append(value.item())
        if per_epoch and len(losses) < batches_per_epoch:
            continue
        report = {"loss": fmean(losses)}
        losses.clear()
        if per_epoch or (step + 1) * VALIDATIONS // steps > step * VALIDATIONS // steps:
            report["val_loss"] = _validate(model, loss, data.val)
        yield report


def cross_entropy(model: Callable[[Tensor], Tensor]) -> Loss:
    return lambda x, y: nn.functional.cross_entropy(model(x).flatten(0, -2), y.flatten())


def squared_error(model: Callable[[Tensor], Tensor]) -> Loss:
    return lambda x, y: nn.functional.mse_loss(model(x), y)


def _batches(columns: tuple[Tensor, ...], size: int) -> Iterator[list[Tensor]]:
    count = len(columns[0])
    while True:
        for rows in torch.randperm(count)[: count - count % size].view(-1, size):
            yield [column[rows] for column in columns]


def _validate(model: nn.Module, loss: Loss, columns: tuple[Tensor, ...]) -> float:
    model.eval()
    # A loss that draws noise gets the same noise every time.
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        value = loss(*columns).item()
    model.train()
    return value
