"""Wraps PyTorch's `step`, `backward` and `GradScaler`, to scale the rates and see the losses.

Torch's own step hooks would not do: an exception skips the second one.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from .rates import Scaled
from .report import send
from .steps import Steps

FACTOR = float(os.environ.get("HALFSTEP_HOOK_FACTOR", "1"))


def install(torch: Any) -> None:
    """Hook every optimizer and scaler that is made from now on."""
    hook = _Hook(torch)
    for maker in ("__init__", "__setstate__"):
        _wrap(torch.optim.Optimizer, maker, hook.make_optimizer)
    _wrap(
        getattr(torch.amp, "GradScaler", None) or torch.cuda.amp.GradScaler,
        "__init__",
        hook.make_scaler,
    )
    _wrap(torch, "save", _save)


def _wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Have `around` called in place of a function, with that as its first argument."""
    original = getattr(owner, name)
    if getattr(original, "halfstep_wrapped", False):
        return

    @wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    wrapper.halfstep_wrapped = True  # type: ignore[attr-defined]
    setattr(owner, name, wrapper)


def _save(save: Any, obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return save(obj, f, *args, **kwargs)
    except RuntimeError:  # Torch's message leaves out the path.
        if isinstance(f, (str, os.PathLike)):
            send({"unsaved": os.path.realpath(f)})
        raise


class _Thread(threading.local):
    calls: tuple[Scaled, ...] = ()
    """The calls of `step` that it is within, the outermost first."""


class _Hook:
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._steps = Steps(torch)
        self._thread = _Thread()
        self._started = self._overruled = False

    def make_optimizer(self, make: Any, optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
        make(optimizer, *args, **kwargs)
        if not self._started:
            self._start()
        _wrap(type(optimizer), "step", self._step)

    def make_scaler(self, make: Any, scaler: Any, /, *args: Any, **kwargs: Any) -> None:
        make(scaler, *args, **kwargs)
        _wrap(type(scaler), "scale", self._scale)
        _wrap(type(scaler), "step", self._step_or_skip)

    def _start(self) -> None:
        """Put off until now, because the compiler is slow to import, and optimizers load it."""
        self._started = True
        send({"trains": True})
        if disable := getattr(getattr(self._torch, "compiler", None), "disable", None):
            for name in ("_enter", "_leave", "_evaluate", "_see"):
                setattr(self, name, disable(getattr(self, name)))
        _wrap(self._torch.autograd, "backward", self._backward)

    def _backward(
        self, backward: Any, tensors: Any, grad_tensors: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        if grad_tensors is None:  # Otherwise it is no loss, but a part of some chain rule.
            self._see(tensors)
        return backward(tensors, grad_tensors, *args, **kwargs)

    def _see(self, tensors: Any) -> None:
        self._steps.add_loss(tensors)

    def _step(self, step: Any, optimizer: Any, /, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = self._enter(optimizer, args, kwargs)
        try:
            return step(optimizer, *args, **kwargs)
        finally:
            self._leave(optimizer)

    def _enter(self, optimizer: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
        call = Scaled(optimizer, FACTOR, self._thread.calls)
        call.apply()
        if not self._thread.calls:
            if args and callable(args[0]):
                args = (partial(self._evaluate, args[0], []), *args[1:])
            elif kwargs.get("closure"):
                kwargs = {**kwargs, "closure": partial(self._evaluate, kwargs["closure"], [])}
        self._thread.calls += (call,)
        return args, kwargs

    def _leave(self, optimizer: Any) -> None:
        *outer, call = self._thread.calls
        self._thread.calls = tuple(outer)
        if not call.undo() and not self._overruled:
            self._overruled = True
            send({"overruled": type(optimizer).__name__})
        if outer:
            outer[0].own += call.own
        else:
            self._steps.add_step(optimizer, call.own)

    def _evaluate(self, closure: Any, first: list[Any], /, *args: Any, **kwargs: Any) -> Any:
        """A closure is the script's code, which may read or set its rate, as under Lightning."""
        calls, self._thread.calls = self._thread.calls, ()
        for call in reversed(calls):
            call.undo()
        try:
            return closure(*args, **kwargs)
        finally:
            # Later evaluations, such as those of L-BFGS, belong to a line search.
            first[:] = first or [self._steps.loss]
            self._steps.loss, self._thread.calls = first[0], calls
            for call in calls:
                call.apply()

    def _scale(self, scale: Any, scaler: Any, /, *args: Any, **kwargs: Any) -> Any:
        scaled = scale(scaler, *args, **kwargs)
        self._steps.loss_scale = getattr(scaler, "_scale", None)
        return scaled

    def _step_or_skip(
        self, step: Any, scaler: Any, optimizer: Any, *args: Any, **kwargs: Any
    ) -> Any:
        result = step(scaler, optimizer, *args, **kwargs)
        if self._steps.loss is not None:
            self._steps.add_step(optimizer, [])
        return result
