"""Whether lanes train a model as a serial run does, and how many of them fit in memory."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

from halfstep.studies.runners.pytorch.lanes import Lanes, batched_kernels
from halfstep.studies.runners.pytorch.memory import free_bytes
from halfstep.studies.runners.pytorch.objective import Objective
from halfstep.studies.runners.pytorch.training import ModelTraining, uncompiled

STEPS = 2
"""The second shows what the first left behind, in buffers and random state."""
AGREEMENT = 5e-3
"""Wide enough for a GPU's TensorFloat-32."""
WEIGHT_COPIES = 6
"""A lane's weights, their last values, gradients, two moments and the optimizer's scratch."""
MEMORY_SHARE = 0.7


class Unfit(Exception):
    """Says why a model cannot run in lanes."""


@dataclass(frozen=True)
class Fitting:
    """What lanes of one model need."""

    changing: tuple[str, ...]
    """The buffers that training writes to, of which each lane needs its own."""
    lane_bytes: int

    def room(self, device: torch.device) -> int:
        """How many lanes the free memory holds."""
        return int(MEMORY_SHARE * free_bytes(device) / self.lane_bytes)


def fit(training: ModelTraining, seed: int) -> Fitting:
    """Try the model both ways. Any exception means that it must run serially."""
    _check_parts(training)
    fitting, expected = _serially(training, seed)
    if fitting.room(training.device) < 2:
        raise Unfit("two lanes would not fit in memory")
    with uncompiled(), training.trial(seed) as batches:
        lanes = Lanes(training, [1.0, 1.0], fitting.changing)
        losses = torch.stack([lanes.gradients(group)[1] for group in islice(batches, STEPS)])
        if any(p.grad is not None for p in training.rates.parameters):
            raise Unfit("the loss uses weights that it does not reach through the model")
        found = [losses, *(p.grad[1] for p in lanes.parameters if p.grad is not None)]
    if len(found) != len(expected) or not _agree(found, expected):
        raise Unfit("its losses or gradients differ under vmap")
    return fitting


def _check_parts(training: ModelTraining) -> None:
    rates, held = training.rates, list(training.objective.parameters())
    if training.scales_loss:
        raise Unfit("it computes in float16, where each trial needs a loss scale of its own")
    if rates.needs_closure:
        raise Unfit("the optimizer evaluates the loss itself")
    if any(hooks for name, hooks in vars(rates.optimizer).items() if "_step_p" in name):
        raise Unfit("the optimizer has hooks")
    if any(map(is_lazy, [*held, *training.objective.buffers()])):
        raise Unfit("the model has lazy parameters")
    if not set(map(id, rates.parameters)) <= set(map(id, held)):
        raise Unfit("the optimizer has parameters outside the model and the loss")


def _serially(training: ModelTraining, seed: int) -> tuple[Fitting, list[Tensor]]:
    """What a lane needs, with the first losses and the last gradients."""
    objective, before = training.objective, dict(training.objective.named_buffers())
    with training.trial(seed) as batches:
        losses = torch.stack([training.gradients(group) for group in islice(batches, STEPS)])
        gradients = [p.grad for p in training.rates.parameters if p.grad is not None]
        written = {id(kept.tensor) for kept in training.snapshot.values if kept.changed()}
        changing = [
            name
            for name, buffer in objective.named_buffers()
            if buffer is not before.get(name) or id(buffer) in written
        ]
        # Twice the activations: the backward pass makes their gradients.
        activations = 2 * _saved_bytes(objective, next(batches)[0])
    lane_bytes = WEIGHT_COPIES * sum(gradient.nbytes for gradient in gradients) + activations
    return Fitting(tuple(changing), lane_bytes), [losses, *gradients]


def _saved_bytes(objective: Objective, batch: Any) -> int:
    """What one lane keeps for its backward pass."""
    weights, sizes = {p.data_ptr() for p in objective.parameters()}, []

    def count(tensor: Tensor) -> Tensor:
        sizes.append(0 if tensor.data_ptr() in weights else tensor.nbytes)
        return tensor.detach()

    hooks = torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor)
    with uncompiled(), batched_kernels(), hooks:
        objective(batch)
    return sum(sizes)


def _agree(found: list[Tensor], expected: list[Tensor]) -> bool:
    """Compare the losses, and then the gradients as one vector."""
    gaps = [float((one - other).norm()) for one, other in zip(found, expected, strict=True)]
    sizes = [float(tensor.norm()) for tensor in expected]
    return gaps[0] <= AGREEMENT * sizes[0] and sum(gaps[1:]) <= AGREEMENT * sum(sizes[1:])
