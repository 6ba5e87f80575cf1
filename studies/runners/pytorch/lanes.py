"""Several step sizes trained side by side, through one `torch.func.vmap` call a batch."""

import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any, cast

import torch
from torch import Tensor, optim
from torch.nn.attention import SDPBackend, sdpa_kernel

from halfstep.studies.runners.pytorch.rates import Stepper
from halfstep.studies.runners.pytorch.training import ModelTraining, backward

PROPORTIONAL = (
    *(optim.SGD, optim.Adam, optim.AdamW, optim.RMSprop, optim.Adagrad),
    *(optim.Adadelta, optim.Adamax, optim.NAdam, optim.RAdam),
)
"""These move each weight on its own, in proportion to a rate that their state never sees."""
COUNTERS = ("step", "mu_product")


class Lanes:
    """The trained weights, and the `changing` buffers, stacked with a row for each step size."""

    def __init__(
        self, training: ModelTraining, step_sizes: Sequence[float], changing: Collection[str]
    ) -> None:
        self._training, self._count = training, len(step_sizes)
        objective, originals = training.objective, training.rates.parameters
        names = {id(parameter): name for name, parameter in objective.named_parameters()}
        self._weights = {
            names[id(p)]: self._stacked(p).requires_grad_() for p in originals if p.requires_grad
        }
        self._buffers = {name: self._stacked(objective.get_buffer(name)) for name in changing}
        self.parameters = [self._weights.get(names[id(p)], p) for p in originals]
        """What stands in for the optimizer's parameters. Frozen ones stand for themselves."""
        precise = all(p.dtype in (torch.float32, torch.float64) for p in self._weights.values())
        together = precise and type(training.rates.optimizer) in PROPORTIONAL
        self._move = (self._together if together else self._apart)(step_sizes)

    def step(self, batches: Sequence[Any]) -> list[float]:
        """Take one step in every lane, and return their losses."""
        losses = self.gradients(batches)
        with torch.no_grad():
            self._move()
        return losses.tolist()

    def gradients(self, batches: Sequence[Any]) -> Tensor:
        """Leave one step's gradients on the stacked weights, and return each lane's loss."""
        # The fused attention kernels would run lane by lane.
        with sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "There is a performance drop")
            losses = backward(self._losses, batches, self.parameters)
        if limit := self._training.loop.clip:
            gradients = [p.grad for p in self._weights.values() if p.grad is not None]
            norms = torch.stack([g.reshape(self._count, -1).norm(dim=1) for g in gradients])
            shares = (limit / (norms.norm(dim=0) + 1e-6)).clamp(max=1)
            for gradient in gradients:
                gradient.mul_(_by_lane(shares, gradient))
        return losses

    def _losses(self, batch: Any) -> Tensor:
        def lane(weights: dict[str, Tensor], buffers: dict[str, Tensor]) -> Any:
            state = {**weights, **buffers}
            loss = torch.func.functional_call(self._training.objective, state, (batch,))
            return loss, {name: state[name].detach() for name in buffers}

        # Every lane drops out the same units, as runs of one seed would.
        mapped = torch.func.vmap(lane, randomness="same")
        losses, self._buffers = mapped(self._weights, self._buffers)
        return cast(Tensor, losses)

    def _together(self, step_sizes: Sequence[float]) -> Callable[[], None]:
        """One optimizer steps every lane at the largest step size; each keeps its share."""
        stepper = Stepper(self._training.rates, max(step_sizes), self.parameters)
        weights = list(self._weights.values())
        for weight in weights:
            state = stepper.optimizer.state.get(weight, {})
            for key, value in state.items():
                if key not in COUNTERS and isinstance(value, Tensor):
                    state[key] = self._stacked(value)
        shares = torch.tensor([size / max(step_sizes) for size in step_sizes], dtype=torch.float64)
        parts = [(w, torch.empty_like(w), _by_lane(shares, w)) for w in weights]

        def move() -> None:
            for weight, before, _ in parts:
                before.copy_(weight)
            stepper.step()
            for weight, before, share in parts:
                torch.lerp(before, weight, share, out=weight)

        return move

    def _apart(self, step_sizes: Sequence[float]) -> Callable[[], None]:
        """An optimizer for each lane, over views of its rows."""
        stacks, rates = self.parameters, self._training.rates
        rows = [
            [p.detach()[k] if p.requires_grad else p for p in stacks] for k in range(self._count)
        ]
        steppers = [Stepper(rates, size, row) for size, row in zip(step_sizes, rows, strict=True)]

        def move() -> None:
            for lane, stepper in enumerate(steppers):
                for row, stack in zip(rows[lane], stacks, strict=True):
                    row.grad = None if stack.grad is None else stack.grad[lane]
                stepper.step()

        return move

    def _stacked(self, tensor: Tensor) -> Tensor:
        return torch.stack([tensor.detach()] * self._count)


def _by_lane(values: Tensor, stack: Tensor) -> Tensor:
    """One value a lane, shaped to multiply `stack`."""
    return values.to(stack.dtype).to(stack.device).reshape(-1, *[1] * (stack.ndim - 1))
