"""Several step sizes trained side by side, through one `torch.func.vmap` call a batch."""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import torch
from torch import Tensor, optim
from torch.nn.attention import SDPBackend, sdpa_kernel

from halfstep.studies.runners.pytorch.rates import Rates, Stepper
from halfstep.studies.runners.pytorch.training import ModelTraining, backward
from halfstep.studies.search.tasks import Setting

PROPORTIONAL = (
    *(optim.SGD, optim.Adam, optim.AdamW, optim.RMSprop, optim.Adagrad),
    *(optim.Adadelta, optim.Adamax, optim.NAdam, optim.RAdam),
)
"""These move each weight on its own, in proportion to a rate that their state never sees."""
COUNTERS = ("step", "mu_product")


class Lanes:
    """The trained weights, and the `changing` buffers, stacked with a row for each step size."""

    def __init__(
        self,
        training: ModelTraining,
        step_sizes: Sequence[float],
        changing: Collection[str],
        setting: Setting | None = None,
    ) -> None:
        self._training, self._count = training, len(step_sizes)
        objective, originals = training.objective, training.rates.parameters
        names = {id(parameter): name for name, parameter in objective.named_parameters()}
        self._weights = {
            names[id(p)]: _stacked(p, self._count).requires_grad_()
            for p in originals
            if p.requires_grad
        }
        self._buffers = {
            name: _stacked(objective.get_buffer(name), self._count) for name in changing
        }
        self.parameters = [self._weights.get(names[id(p)], p) for p in originals]
        """What stands in for the optimizer's parameters. Frozen ones stand for themselves."""
        precise = all(p.dtype in (torch.float32, torch.float64) for p in self._weights.values())
        together = precise and type(training.rates.optimizer) in PROPORTIONAL
        self._mover = (_Together if together else _Apart)(
            training.rates, step_sizes, self.parameters, setting or {}
        )

    def step(self, batches: Sequence[Any]) -> list[float]:
        """Take one step in every lane, and return their losses."""
        losses = self.gradients(batches)
        with torch.no_grad():
            self._mover.step()
        return losses.tolist()

    def scores(self) -> list[float]:
        """Validate every lane."""
        stacks = {**self._weights, **self._buffers}
        rows = [{name: s.detach()[k] for name, s in stacks.items()} for k in range(self._count)]
        return self._training.scores(rows)

    def keep(self, lanes: list[int]) -> None:
        """Drop all but these lanes, so that the others cost no more."""
        self._count = len(lanes)
        for weight in self._weights.values():
            weight.grad, weight.data = None, weight.data[lanes]
        self._buffers = {name: buffer[lanes] for name, buffer in self._buffers.items()}
        self._mover.keep(lanes)

    def gradients(self, batches: Sequence[Any]) -> Tensor:
        """Leave one step's gradients on the stacked weights, and return each lane's loss."""
        with batched_kernels():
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


class _Together:
    """One optimizer steps every lane at the largest step size; each keeps its share."""

    def __init__(
        self, rates: Rates, step_sizes: Sequence[float], stacks: list[Tensor], setting: Setting
    ) -> None:
        self._stepper = Stepper(rates, max(step_sizes), stacks, setting)
        self._weights = [stack for stack in stacks if stack.requires_grad]
        self._shares = torch.tensor(step_sizes, dtype=torch.float64) / max(step_sizes)
        self._lay_out(lambda value: _stacked(value, len(step_sizes)))

    def step(self) -> None:
        torch._foreach_copy_(self._before, self._weights)
        self._stepper.step()
        for before, weight, share in zip(self._before, self._weights, self._by_lane, strict=True):
            torch.lerp(before, weight, share, out=weight)

    def keep(self, lanes: list[int]) -> None:
        self._shares = self._shares[lanes]
        self._lay_out(lambda value: value[lanes])

    def _lay_out(self, rows_of: Callable[[Tensor], Tensor]) -> None:
        for weight in self._weights:
            state = self._stepper.optimizer.state.get(weight, {})
            for key, value in state.items():
                if key not in COUNTERS and isinstance(value, Tensor):
                    state[key] = rows_of(value)
        self._before = [torch.empty_like(weight) for weight in self._weights]
        self._by_lane = [_by_lane(self._shares, weight) for weight in self._weights]


class _Apart:
    """An optimizer for each lane, over views of its rows."""

    def __init__(
        self, rates: Rates, step_sizes: Sequence[float], stacks: list[Tensor], setting: Setting
    ) -> None:
        self._stacks, self._lanes = stacks, []
        for lane, step_size in enumerate(step_sizes):
            rows = [stack.detach()[lane] if stack.requires_grad else stack for stack in stacks]
            self._lanes.append((rows, Stepper(rates, step_size, rows, setting)))

    def step(self) -> None:
        for lane, (rows, stepper) in enumerate(self._lanes):
            for row, stack in zip(rows, self._stacks, strict=True):
                row.grad = None if stack.grad is None else stack.grad[lane]
            stepper.step()

    def keep(self, lanes: list[int]) -> None:
        self._lanes = [self._lanes[lane] for lane in lanes]
        for lane, (rows, _) in enumerate(self._lanes):
            for row, stack in zip(rows, self._stacks, strict=True):
                if stack.requires_grad:
                    row.data = stack.detach()[lane]


@contextmanager
def batched_kernels() -> Iterator[None]:
    """Plain attention, at the price of its memory: the fused kernels would run lane by lane."""
    with sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There is a performance drop")
        yield


def _stacked(tensor: Tensor, count: int) -> Tensor:
    return torch.stack([tensor.detach()] * count)


def _by_lane(values: Tensor, stack: Tensor) -> Tensor:
    """One value a lane, shaped to multiply `stack`."""
    return values.to(stack.dtype).to(stack.device).reshape(-1, *[1] * (stack.ndim - 1))
