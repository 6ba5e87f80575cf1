"""The caller's training loop, for one step size at a time."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.amp.grad_scaler import GradScaler
from torch.nn.parameter import is_lazy

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.pytorch.feed import Feed
from halfstep.studies.runners.pytorch.guards import Guard, Survey
from halfstep.studies.runners.pytorch.memory import out_of_memory
from halfstep.studies.runners.pytorch.modes import held_in_eval, share_dropout_masks, training_mode
from halfstep.studies.runners.pytorch.objective import MISFITS, Objective
from halfstep.studies.runners.pytorch.rates import Rates, Stepper
from halfstep.studies.runners.pytorch.settings import Loop
from halfstep.studies.runners.pytorch.snapshot import Snapshot, generators_of
from halfstep.studies.runners.pytorch.validation import Validation, Weights
from halfstep.studies.search.probes import TINY_STEP_SIZES
from halfstep.studies.settings.code import Metric

Batches = Iterator[list[Any]]
"""The batches of each step."""


class ModelTraining:
    """A model with all that trains it, and the state that every trial starts from."""

    def __init__(
        self,
        objective: Objective,
        rates: Rates,
        loader: object,
        validation: object,
        score: Callable[..., Any] | None,
        loop: Loop,
    ) -> None:
        self.objective, self.rates, self.loop = objective, rates, loop
        weights = list(objective.model.parameters())
        if not set(map(id, weights)) & set(map(id, rates.parameters)):
            raise InputError("holds none of this model's parameters", "optimizer")
        self.device = weights[0].device
        self.feed = Feed(loader, self.device)
        self._objectives, self._feeds = [objective], [self.feed]
        self._validation = None
        if validation is not None:
            held_out = Feed(validation, self.device, "validation")
            self._validation = Validation(objective, held_out, score, loop.maximize)
            self._objectives.append(self._validation.objective)
            self._feeds.append(held_out)
        self.metric = self._validation.metric if self._validation else Metric()
        self.snapshot = self._snapshot()
        self.scales_loss = False
        """Whether it computes in float16, in which small gradients would round to 0."""
        self.beside_lanes = False
        """Whether some of the study's trials may run in lanes, which the rest must match."""

    def rehearse(self, seed: int) -> list[str]:
        """Take a step, to refuse what cannot work and see what trials need. Returns notes."""
        survey = Survey()
        for objective in self._objectives:
            objective.guard, objective.explains = survey, True
        with uncompiled(), self.trial(seed) as batches:
            with _reading(self.feed):
                group = next(batches)
            stepper = Stepper(self.rates, TINY_STEP_SIZES[0], self.rates.parameters)
            self._step(stepper, group, None)
            held, reading = held_in_eval(self.objective.model), self.objective.reading
            if self._validation:
                with _reading(self._validation.feed):
                    self._validation.scores([{}], most=1)
        for objective in self._objectives:
            objective.guard = Guard() if survey.needs_guard else nullcontext()
            objective.explains = False
        halves = any(p.dtype == torch.float16 and p.requires_grad for p in self.rates.parameters)
        self.scales_loss = survey.float16 and not halves
        stayed = held and (
            f"{len(held)} of the model's dropout and norm layers, such as {held[0]!r}, were in eval"
            " mode and stayed so. If your loop calls model.train(), call it before tuning too."
        )
        return [note for note in (reading, stayed) if isinstance(note, str)]

    @contextmanager
    def trial(self, seed: int) -> Iterator[Batches]:
        """Lend the model out for training."""
        model = self.objective.model
        with self.snapshot.borrowed(seed), torch.enable_grad(), training_mode(model):
            if self.beside_lanes:
                share_dropout_masks(model)
            for feed in self._feeds:
                feed.set_workers_aside()
            batches = iter(self.feed)
            yield iter(lambda: list(islice(batches, self.loop.accumulate)), None)

    def losses(
        self, step_size: float, seed: int, steps: int, **setting: Any
    ) -> Generator[dict[str, float]]:
        """Train, and yield each step's loss, now and then with the score."""
        due = self.validation_steps(steps)
        with self.trial(seed) as batches:
            stepper = Stepper(self.rates, step_size, self.rates.parameters, setting)
            scaler = GradScaler(self.device.type) if self.scales_loss else None
            for step, group in enumerate(islice(batches, steps), 1):
                try:
                    values = {"loss": self._step(stepper, group, scaler)}
                    if step in due:
                        (values[self.metric.score_name],) = self.scores([{}])
                except (RuntimeError, ValueError):
                    # Some losses and layers raise at a NaN, before the loss can show it.
                    if all(is_lazy(p) or p.isfinite().all() for p in self.rates.parameters):
                        raise
                    values = {"loss": math.nan}
                yield values

    def validation_steps(self, steps: int) -> set[int]:
        return self._validation.due(steps, self.loop.accumulate) if self._validation else set()

    def scores(self, lanes: Sequence[Weights]) -> list[float]:
        """Validate, with the same random draws every time, and none taken from the training's."""
        assert self._validation is not None
        with self.snapshot.drawing(0):
            return self._validation.scores(lanes)

    def gradients(self, batches: Sequence[Any]) -> Tensor:
        """Leave one step's gradients on the parameters, and return its loss."""
        loss = backward(self.objective, batches, self.rates.parameters)
        self._clip()
        return loss

    def _step(self, stepper: Stepper, batches: Sequence[Any], scaler: GradScaler | None) -> float:
        if self.rates.needs_closure:
            closure = partial(self.gradients, batches)
            return float(stepper.step(lambda optimizer: optimizer.step(closure)))
        if scaler is None:
            loss = self.gradients(batches)
            stepper.step()
        else:
            loss = backward(self.objective, batches, self.rates.parameters, scaler.scale)
            scaler.unscale_(stepper.optimizer)
            self._clip()
            stepper.step(scaler.step)
            scaler.update()
        return loss.item()

    def _clip(self) -> None:
        if self.loop.clip:
            nn.utils.clip_grad_norm_(self.rates.parameters, self.loop.clip)

    def _snapshot(self) -> Snapshot:
        whole = nn.ModuleList(self._objectives)
        modules = [part for part in list(whole.modules())[1:] if not isinstance(part, Objective)]
        loose = [v for module in modules for v in vars(module).values() if isinstance(v, Tensor)]
        tensors = [*whole.parameters(), *whole.buffers(), *loose, *self.rates.parameters]
        readers = [part for feed in self._feeds for part in feed.parts()]
        drawers = [part for feed in self._feeds for part in feed.parts("dataset")]
        return Snapshot([*modules, *readers], tensors, generators_of([*modules, *drawers]))


def uncompiled() -> Any:
    """Run compiled code as it is written, which leaves what torch has compiled of it alone."""
    return torch.compiler.set_stance("force_eager")


def backward(
    loss_of: Callable[[Any], Tensor],
    batches: Sequence[Any],
    parameters: Sequence[Tensor],
    scaled: Callable[[Tensor], Tensor] = lambda loss: loss,
) -> Tensor:
    """Give `parameters` the gradient of the mean loss over `batches`, and return that mean."""
    for parameter in parameters:
        parameter.grad = None
    losses = []
    for batch in batches:
        loss = loss_of(batch)
        if not loss.requires_grad:
            raise InputError("has no gradient: it is detached, or every weight is frozen", "loss")
        root = scaled(loss)
        torch.autograd.backward(root, torch.full_like(root, 1 / len(batches)))
        losses.append(loss.detach())
    return torch.stack(losses).mean(0) if len(losses) > 1 else losses[0]


@contextmanager
def _reading(feed: Feed) -> Iterator[None]:
    try:
        yield
    except MISFITS as error:
        if out_of_memory(error) or str(error).startswith(f"{feed.name}: "):
            raise
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"its first batch cannot be used: {cause}", feed.name) from error
