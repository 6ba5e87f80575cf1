"""A recorded sweep: the losses of one task at many learning rates."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Sweep:
    name: str
    rates: np.ndarray
    usual: float
    """The rate that a person would first type."""
    start: float
    start_val: float
    train: np.ndarray
    """By rate, seed and point, with NaN after a blow-up. So is `val`, which may be sparser."""
    val: np.ndarray

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            usual, start, start_val = (float(file[key]) for key in ("usual", "start", "start_val"))
            rates, train, val = (file[key].astype(float) for key in ("rates", "train", "val"))
        return cls(path.stem, rates, usual, start, start_val, train, val)

    @property
    def seeds(self) -> int:
        return self.train.shape[1]

    def nearest(self, rate: float) -> int:
        return int(np.abs(np.log(self.rates / rate)).argmin())

    def curves(self, rate: float) -> tuple[np.ndarray, np.ndarray]:
        """Training and validation losses by seed, from the nearest rate that was recorded.

        Below the lowest, progress shrinks in proportion to the rate.
        """
        index, share = self.nearest(rate), min(1.0, rate / self.rates[0])
        return (
            self.start + share * (self.train[index] - self.start),
            self.start_val + share * (self.val[index] - self.start_val),
        )

    def excess(self, rate: float | None) -> float:
        """How far the validation loss at `rate` is above the best: at most 1, as is no answer."""
        if rate is None:
            return 1.0
        best = np.nanmin(ending(self.val).mean(axis=1))
        return float(np.fmin(ending(self.curves(rate)[1]).mean() / best - 1, 1.0))


def ending(curves: np.ndarray) -> np.ndarray:
    """The mean of each curve's last tenth."""
    return curves[..., -max(1, curves.shape[-1] // 10) :].mean(axis=-1)
