"""A sweep played back as a training function, which counts what a search takes from it."""

from collections.abc import Iterator
from typing import NamedTuple

from .sweep import Sweep


class Answer(NamedTuple):
    """What a search recommends, what that cost in full runs, and its bracket if it has one."""

    rate: float | None
    cost: float
    largest_stable: float | None = None
    gamma_div: float | None = None


class Replay:
    def __init__(self, sweep: Sweep, first_seed: int) -> None:
        self.sweep = sweep
        self.first_seed = first_seed
        self._points = 0

    @property
    def cost(self) -> float:
        """The points handed out so far, in full runs."""
        return self._points / self.sweep.train.shape[2]

    def train(self, rate: float, seed: int = 0) -> Iterator[dict[str, float]]:
        """Like real training, it goes on after a NaN until the caller stops it."""
        recorded = (self.first_seed + seed) % self.sweep.seeds
        losses, val_losses = (curves[recorded].tolist() for curves in self.sweep.curves(rate))
        due = {len(losses) * n // len(val_losses): val for n, val in enumerate(val_losses, 1)}
        for point, loss in enumerate(losses, 1):
            self._points += 1
            yield {"loss": loss, "val_loss": due[point]} if point in due else {"loss": loss}
