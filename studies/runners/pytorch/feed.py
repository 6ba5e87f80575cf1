"""A loader's batches, epoch after epoch, on the model's device."""

import copy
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


class Feed:
    """Reads a loader, or a function that makes one, as often as the trials need."""

    def __init__(self, loader: Any, device: torch.device) -> None:
        if not isinstance(loader, Iterable) and not callable(loader):
            raise InputError(f"must give batches; got {type(loader).__name__}", "loader")
        if isinstance(loader, Iterator) and not _rewinds(loader):
            raise InputError(ONE_SHOT, "loader")
        self._loader, self._device = loader, device

    def parts(self, *links: str) -> list[object]:
        """The loader and its samplers, and whatever else these attributes lead to."""
        found = [self._loader]
        for part in found:
            linked = (getattr(part, name, None) for name in ("sampler", "batch_sampler", *links))
            found += [new for new in linked if all(new is not old for old in [*found, None])]
        return [part for part in found if hasattr(part, "__dict__") and not callable(part)]

    def epoch(self) -> int:
        """The number of batches in one pass."""
        try:
            return len(self._loader)
        except TypeError:
            raise InputError("needs a loader with a length; give steps", "epochs") from None

    def __iter__(self) -> Iterator[Any]:
        loader = self._loader
        if isinstance(loader, DataLoader) and loader.persistent_workers:
            # Workers that live on would not be seeded again, and they are the caller's.
            loader = copy.copy(loader)
            loader._iterator = None
        while True:
            empty = True
            for batch in loader if isinstance(loader, Iterable) else loader():
                empty = False
                yield _moved(batch, self._device)
            if empty:
                raise InputError(f"gave no batch. Either it is empty, or it {ONE_SHOT}", "loader")


def _rewinds(iterator: object) -> bool:
    """Whether it is a loader written as its own iterator, which `iter` takes back to the start."""
    of_torch = type(iterator).__module__.startswith("torch.")
    return isinstance(iterator, Sized) and not of_torch


def _moved(value: Any, device: torch.device) -> Any:
    """A copy on `device`, so that a model that works in place cannot change the caller's data."""
    if isinstance(value, torch.Tensor):
        return value.to(device, copy=True)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        return torch.tensor(value, device=device)
    if isinstance(value, Mapping):
        return {key: _moved(item, device) for key, item in value.items()}
    if hasattr(value, "to"):
        return copy.copy(value).to(device)
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(_moved(item, device) for item in value)
    return value
