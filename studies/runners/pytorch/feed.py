"""A loader's batches, epoch after epoch, on the model's device."""

import copy
from collections import UserDict
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from halfstep.optimizers.errors import InputError

ONE_SHOT = (
    "can be read only once, and every trial must start from its first batch."
    " Give the DataLoader itself, a list of batches, or a function that returns a new iterator"
)
LINKS = ("sampler", "batch_sampler", "base_dataloader", "gradient_state")
"""What a loader changes as it is read. The last two are Accelerate's."""


class Feed:
    """Reads a loader, or a function that makes one, as often as the trials need."""

    def __init__(self, loader: Any, device: torch.device, name: str = "loader") -> None:
        if not isinstance(loader, Iterable) and not callable(loader):
            raise InputError(f"must give batches; got {type(loader).__name__}", name)
        if isinstance(loader, Iterator) and not _rewinds(loader):
            raise InputError(ONE_SHOT, name)
        self._loader, self._device, self.name = loader, device, name

    def parts(self, *links: str) -> list[object]:
        """The loader and its samplers, and whatever else these attributes lead to."""
        found = [self._loader]
        for part in found:
            linked = (getattr(part, name, None) for name in (*LINKS, *links))
            found += [new for new in linked if all(new is not old for old in [*found, None])]
        return [part for part in found if hasattr(part, "__dict__") and not callable(part)]

    @property
    def length(self) -> int | None:
        """The number of batches in one pass, if the loader knows it."""
        try:
            return len(self._loader)
        except TypeError:
            return None

    def set_workers_aside(self) -> None:
        """Workers that live on would not be seeded again. A snapshot gives them back."""
        for part in self.parts():
            if isinstance(part, DataLoader) and part.persistent_workers:
                part._iterator = None

    def epoch(self) -> Iterator[Any]:
        """The batches of one pass."""
        empty = True
        for batch in self._loader if isinstance(self._loader, Iterable) else self._loader():
            empty = False
            yield self.moved(batch)
        if empty:
            raise InputError(f"gave no batch. Either it is empty, or it {ONE_SHOT}", self.name)

    def __iter__(self) -> Iterator[Any]:
        while True:
            yield from self.epoch()

    def moved(self, value: Any) -> Any:
        """A copy on the device, so that a model that works in place cannot change the original."""
        if isinstance(value, torch.Tensor):
            return value.to(self._device, copy=True)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
            return torch.tensor(value, device=self._device)
        if isinstance(value, Mapping):
            # Of its own class, where it can be: a tokenizer's output has attributes too.
            moved = copy.copy(value) if isinstance(value, dict | UserDict) else {}
            for key, item in value.items():
                moved[key] = self.moved(item)
            return moved
        if hasattr(value, "to"):
            return copy.copy(value).to(self._device)
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(self.moved, value))
        return value


def rows(batch: Any) -> int:
    """The length of a batch's first tensor."""
    return next(_lengths(batch), 1)


def _lengths(value: Any) -> Iterator[int]:
    if isinstance(value, torch.Tensor):
        yield from value.shape[:1]
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _lengths(item)


def _rewinds(iterator: object) -> bool:
    """Whether it is a loader written as its own iterator, which `iter` takes back to the start."""
    of_torch = type(iterator).__module__.startswith("torch.")
    return isinstance(iterator, Sized) and not of_torch
