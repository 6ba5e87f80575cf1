"""The caller's training loop, for one step size at a time."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.pytorch.feed import Feed
from halfstep.studies.runners.pytorch.objective import Objective
from halfstep.studies.runners.pytorch.rates import Rates, Stepper
from halfstep.studies.runners.pytorch.settings import Loop
from halfstep.studies.runners.pytorch.snapshot import Snapshot, generators_of


class ModelTraining:
    """A model with all that trains it, and the state that every trial starts from."""

    def __init__(
        self,
        model: nn.Module,
        optimizer: Optimizer,
        loss: Callable[..., Any] | None,
        loader: object,
        batch_loss: Callable[[Any, Any], Tensor] | None,
        scheduler: LRScheduler | None,
        loop: Loop,
    ) -> None:
        if not isinstance(model, nn.Module):
            raise InputError(f"must be a torch.nn.Module; got {type(model).__name__}", "model")
        self.loop = loop
        self.rates = Rates(optimizer, scheduler, loop.schedule_every)
        self.objective = Objective(model, loss, batch_loss)
        weights = list(model.parameters())
        if not set(map(id, weights)) & set(map(id, self.rates.parameters)):
            raise InputError("holds none of this model's parameters", "optimizer")
        self.device = weights[0].device
        self.feed = Feed(loader, self.device)
        self.snapshot = self._snapshot()

    @contextmanager
    def trial(self, seed: int) -> Iterator[Iterator[list[Any]]]:
        """Lend the model out for training, with the batches of each step."""
        model = self.objective.model
        with self.snapshot.borrowed(seed), torch.enable_grad(), ExitStack() as stack:
            # Layers that the caller holds in eval mode, within a model that trains, stay so.
            if not model.training:
                # A scripted model keeps its mode where the snapshot cannot see it.
                stack.callback(model.eval)
                model.train()
            for module in model.modules():
                if type(module) is nn.Dropout and 0 < module.p < 1:
                    vars(module)["forward"] = partial(_dropout, module)
            batches = iter(self.feed)
            yield iter(lambda: list(islice(batches, self.loop.accumulate)), None)

    def losses(self, step_size: float, seed: int, steps: int) -> Generator[float]:
        """Train, and yield each step's loss."""
        with self.trial(seed) as batches:
            stepper = Stepper(self.rates, step_size, self.rates.parameters)
            for group in islice(batches, steps):
                try:
                    loss = self._step(stepper, group)
                except (RuntimeError, ValueError):
                    # Some losses and layers raise at a NaN, before the loss can show it.
                    if all(is_lazy(p) or p.isfinite().all() for p in self.rates.parameters):
                        raise
                    loss = math.nan
                yield loss

    def gradients(self, batches: Sequence[Any]) -> Tensor:
        """Leave one step's gradients on the parameters, and return its loss."""
        loss = backward(self.objective, batches, self.rates.parameters)
        if self.loop.clip:
            nn.utils.clip_grad_norm_(self.rates.parameters, self.loop.clip)
        return loss

    def _step(self, stepper: Stepper, batches: Sequence[Any]) -> float:
        if self.rates.needs_closure:
            return float(stepper.step(partial(self.gradients, batches)))
        loss = self.gradients(batches)
        stepper.step()
        return loss.item()

    def _snapshot(self) -> Snapshot:
        modules = list(self.objective.modules())[1:]
        loose = [v for module in modules for v in vars(module).values() if isinstance(v, Tensor)]
        held = [*self.objective.parameters(), *self.objective.buffers()]
        generators = generators_of([*modules, *self.feed.parts("dataset")])
        owners = [*modules, *self.feed.parts()]
        return Snapshot(owners, [*held, *loose, *self.rates.parameters], generators)


def backward(
    loss_of: Callable[[Any], Tensor], batches: Sequence[Any], parameters: Sequence[Tensor]
) -> Tensor:
    """Give `parameters` the gradient of the mean loss over `batches`, and return that mean."""
    for parameter in parameters:
        parameter.grad = None
    # Autocast around the whole study would otherwise keep its casts of the first step's weights.
    torch.clear_autocast_cache()
    losses = []
    for batch in batches:
        loss = loss_of(batch)
        if not loss.requires_grad:
            raise InputError("has no gradient: it is detached, or every weight is frozen", "loss")
        torch.autograd.backward(loss, torch.full_like(loss, 1 / len(batches)))
        losses.append(loss.detach())
    return torch.stack(losses).mean(0) if len(losses) > 1 else losses[0]


def _dropout(module: nn.Dropout, input: Tensor) -> Tensor:
    """Dropout that draws the same mask with and without vmap, as torch's own kernels do not."""
    if not module.training:
        return input
    kept = torch.empty(input.shape, dtype=torch.bool, device=input.device).bernoulli_(1 - module.p)
    return input * kept / (1 - module.p)
