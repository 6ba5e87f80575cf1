"""Records each step's loss and rates, without waiting for a device at each step."""

from __future__ import annotations

import atexit
import math
import os
import time
from contextlib import suppress
from multiprocessing.util import Finalize
from typing import Any
from weakref import WeakKeyDictionary

from .report import send

LEAST_SECONDS = 0.01
"""Between two reports, since writing one takes longer than all else here."""
# Reading from a device waits for it, so that is done only once both have passed.
DEVICE_STEPS = 8
DEVICE_SECONDS = 0.5
LEAST_LOSS_SCALE = 2**12


class Steps:
    """Sums the losses that are propagated back, and gives the sum to the next optimizer to step."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self.loss: Any = None
        self.loss_scale: Any = None
        """What a `GradScaler` has multiplied the next loss by."""
        self._scaled_by_hand: bool | None = None
        self._blind = False
        self._names: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self._held: list[tuple[str, Any, list[Any]]] = []
        self._sent_at = -math.inf
        self._pid = 0

    def add_loss(self, tensors: Any) -> None:
        scale, self.loss_scale = self.loss_scale, None
        if self._blind:
            return
        try:
            for tensor in tensors if isinstance(tensors, (list, tuple)) else [tensors]:
                if tensor.is_cuda and self._torch.cuda.is_current_stream_capturing():
                    raise RuntimeError("its steps are replayed from a CUDA graph")
                loss = self._unscaled(
                    tensor, self._scale_by_hand(tensor) if scale is None else scale
                )
                self.loss = loss if self.loss is None else self.loss + loss
        except Exception as error:  # Watching must never break a script.
            self._go_blind(error)

    def add_step(self, optimizer: Any, rates: list[Any]) -> None:
        loss, self.loss = self.loss, None
        if self._blind:
            return
        try:
            name = self._name(optimizer)
            self._held.append((name, loss, rates))
        except Exception as error:
            self._go_blind(error)
        waited = time.monotonic() - self._sent_at
        if waited < LEAST_SECONDS:
            return
        values = (value for _, loss, rates in self._held for value in (loss, *rates))
        on_device = any(not getattr(value, "is_cpu", True) for value in values)
        ripe = waited == math.inf or (len(self._held) >= DEVICE_STEPS and waited >= DEVICE_SECONDS)
        if ripe or not on_device:
            self.flush()

    def flush(self) -> None:
        held, self._held = self._held, []
        if self._pid != os.getpid():  # A forked child has only a copy of its parent's steps.
            return
        records = []
        # After a device's assertion nothing can be read from it, and the script says so itself.
        with suppress(RuntimeError):
            for name, loss, rates in held:
                distinct = list(dict.fromkeys(map(float, rates)))
                records.append([name, None if loss is None else float(loss), distinct])
        send(records)
        self._sent_at = time.monotonic()

    def _unscaled(self, tensor: Any, scale: Any) -> Any:
        if hasattr(type(tensor), "to_local"):  # Reading all of it would wait for the other ranks.
            tensor = tensor.detach().to_local()
        if tensor.is_cpu:
            return tensor.item() / float(scale) if scale else math.nan
        # A new tensor, which the script's `loss *= n` cannot change.
        return tensor.detach().float().reshape(()) / scale

    def _scale_by_hand(self, loss: Any) -> Any:
        """DeepSpeed and others guard float16 with `loss * scale`, from a large power of two."""
        if self._scaled_by_hand is False:
            return 1.0
        scale = None
        if type(loss.grad_fn).__name__ == "MulBackward0" and not loss.grad_fn.next_functions[1][0]:
            scale = loss.grad_fn._saved_other.reshape(())
        if self._scaled_by_hand is None:
            first = 1.0 if scale is None else float(scale)
            self._scaled_by_hand = first >= LEAST_LOSS_SCALE and math.frexp(first)[0] == 0.5
        return scale if self._scaled_by_hand and scale is not None else 1.0

    def _name(self, optimizer: Any) -> str:
        """One that an optimizer shares with its like, as when it is made anew for each epoch."""
        if self._pid != os.getpid():
            self._begin()
        if not (name := self._names.get(optimizer)):
            groups = optimizer.param_groups
            size = sum(p.numel() for group in groups for p in group["params"] if p.requires_grad)
            name = self._names[optimizer] = f"{type(optimizer).__name__} of {size:,} weights"
            declared = [getattr(optimizer, "defaults", {}).get("lr")]
            declared += [group.get(key) for group in groups for key in ("initial_lr", "max_lr")]
            declared = [float(rate) for rate in declared if rate is not None]
            send({"optimizer": name, "size": size, "declared": declared})
        return name

    def _begin(self) -> None:
        self._pid, self._held = os.getpid(), []
        self._names.clear()
        atexit.register(self.flush)
        Finalize(None, self.flush, exitpriority=0)  # A forked worker skips `atexit`.
        group = self._torch.distributed
        if group.is_available() and group.is_initialized():
            ranks = int(os.environ.get("LOCAL_WORLD_SIZE", group.get_world_size()))
            send({"rank": group.get_rank(), "ranks": ranks})

    def _go_blind(self, error: Exception) -> None:
        self._blind, self._held = True, []
        send({"blind": str(error)})
