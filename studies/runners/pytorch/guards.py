"""Operations that a GPU does not forgive, and finding out whether a model has any.

A NaN where a probability belongs fails an assertion on the device. The process can then never use
the GPU again, and so loses the model, at just the step sizes that a study sets out to try.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


def _without_nan(operation: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Tensor:
    """Keep NaNs from the kernel, and put them into its result. It does not branch, for vmap."""
    given = [a for a in (*args, *kwargs.values()) if torch.is_tensor(a) and a.is_floating_point()]
    safe = {id(tensor): torch.where(tensor.isnan(), 0.5, tensor) for tensor in given}
    named = {
        key: value if key == "out" else safe.get(id(value), value) for key, value in kwargs.items()
    }
    result = operation(*(safe.get(id(value), value) for value in args), **named)
    for tensor in given if result.is_floating_point() else ():
        result = torch.where(tensor.isnan().any(), torch.nan, result)
    return result


def _lengths_on_cpu(
    operation: Callable[..., Any], data: Tensor, lengths: Tensor, *rest: Any
) -> Any:
    """Batches are moved to the device whole, but sequences are packed by lengths on the CPU."""
    return operation(data, lengths.cpu(), *rest)


GUARDED: dict[object, Callable[..., Any]] = {
    torch.nn.functional.binary_cross_entropy: _without_nan,
    torch.bernoulli: _without_nan,
    torch.multinomial: _without_nan,
    Tensor.bernoulli: _without_nan,
    Tensor.multinomial: _without_nan,
    torch._pack_padded_sequence: _lengths_on_cpu,
}


class Guard(TorchFunctionMode):
    """It slows every operation a little, so it is only for the models that need it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if guarded := GUARDED.get(func):
            return guarded(func, *args, **kwargs or {})
        return func(*args, **kwargs or {})


class Survey(Guard):
    """Guards a step, and notes what it used."""

    needs_guard = float16 = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = super().__torch_function__(func, types, args, kwargs)
        self.needs_guard |= func in GUARDED
        for part in result if isinstance(result, tuple) else [result]:
            if isinstance(part, Tensor) and part.dtype == torch.float16 and part.requires_grad:
                self.float16 = True
        return result
