"""Puts back what a trial changes.

Trials train the caller's own model, since a copy would lose the hooks and closures that refer to
it, and would take its room on the device twice.
"""

import copy
import random
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

CONTAINERS = (dict, OrderedDict, defaultdict, set, list, deque)


class Attributes:
    """An object's class and attributes, and the contents of those that are containers."""

    def __init__(self, owner: object) -> None:
        self._owner, self._class = owner, type(owner)
        held = [value for value in vars(owner).values() if type(value) in CONTAINERS]
        self._containers: list[tuple[Any, Any]] = [(c, copy.copy(c)) for c in [vars(owner), *held]]

    def restore(self) -> None:
        # A lazy module turns into another class when it first runs.
        if type(self._owner) is not self._class:
            object.__setattr__(self._owner, "__class__", self._class)
        for container, contents in self._containers:
            container.clear()
            (container.update if hasattr(container, "update") else container.extend)(contents)


class Values:
    """A tensor's values, kept in main memory, and its gradient."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor, self._class = tensor, type(tensor)
        self._data, self._gradient, self._trained = tensor.data, tensor.grad, tensor.requires_grad
        self._values = self._data.to("cpu", copy=True)

    def changed(self) -> bool:
        """Whether it was written to."""
        return not is_lazy(self._data) and not self._data.cpu().equal(self._values)

    def restore(self) -> None:
        if self.changed():
            self._data.copy_(self._values)
        self.tensor.grad = None
        if not self.tensor.is_inference():
            self.tensor.data = self._data
        self.tensor.grad, self.tensor.requires_grad = self._gradient, self._trained
        self.tensor.__class__ = self._class


class Snapshot:
    """The state of some objects and tensors, with that of every random generator in reach."""

    def __init__(
        self, owners: Iterable[object], tensors: Iterable[Tensor], generators: Iterable[object]
    ) -> None:
        self._attributes = [Attributes(owner) for owner in owners]
        distinct = {id(tensor): tensor for tensor in tensors if is_lazy(tensor) or tensor.is_leaf}
        self.values = [Values(t) for t in distinct.values() if t.layout == torch.strided]
        self._devices = {value.tensor.device for value in self.values} - {torch.device("cpu")}
        self._generators = [torch.default_generator, np.random, random, *generators]

    @contextmanager
    def borrowed(self, seed: int) -> Iterator[None]:
        """Seed the generators for a trial, and put everything back however it ends."""
        resets = self._resets()
        try:
            self._seed(seed)
            for value in self.values:
                value.tensor.grad = None
            yield
        finally:
            try:
                self._restore(resets)
            except KeyboardInterrupt:
                self._restore(resets)
                raise

    @contextmanager
    def drawing(self, seed: int) -> Iterator[None]:
        """Seed the generators for a while, and then let them go on from where they were."""
        resets = self._resets()
        try:
            self._seed(seed)
            yield
        finally:
            for reset in resets:
                reset()

    def _resets(self) -> list[Callable[[], object]]:
        return [*map(_reset, self._generators), *map(_device_reset, self._devices)]

    def _seed(self, seed: int) -> None:
        for offset, generator in enumerate(self._generators):
            _seed(generator, (seed + offset * 1_000_003) % 2**32)
        for device in self._devices:
            seeded = torch.Generator(device).manual_seed(seed)
            torch.get_device_module(device).set_rng_state(seeded.get_state(), device)

    def _restore(self, resets: list[Callable[[], object]]) -> None:
        for restore in [*(kept.restore for kept in self.values), *resets]:
            restore()
        for attributes in self._attributes:
            attributes.restore()


def generators_of(owners: Iterable[object]) -> list[object]:
    """The random generators that `owners` hold as attributes."""
    kinds = (torch.Generator, np.random.Generator, np.random.RandomState, random.Random)
    held = (value for owner in owners for value in getattr(owner, "__dict__", {}).values())
    return [value for value in held if type(value) in kinds]


def _reset(generator: Any) -> Callable[[], object]:
    if isinstance(generator, np.random.Generator):
        return partial(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    if hasattr(generator, "getstate"):
        return partial(generator.setstate, generator.getstate())
    return partial(generator.set_state, generator.get_state())


def _device_reset(device: torch.device) -> Callable[[], object]:
    module = torch.get_device_module(device)
    return partial(module.set_rng_state, module.get_rng_state(device), device)


def _seed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    elif isinstance(generator, torch.Generator):
        generator.manual_seed(seed)
    else:
        generator.seed(seed)
