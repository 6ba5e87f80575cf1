"""Keeps a run's trace, in memory that does not grow with its steps."""

from typing import Any

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.lanes import Lanes
from halfstep.optimizers.results import Trace

MOST_ROWS = 1024
MOST_COORDINATES = 32


class Tracer:
    """Takes rows one by one, and keeps the last and an evenly spaced share of the others."""

    def __init__(self) -> None:
        self._rows: list[dict[str, Any]] = []
        self._stride, self._seen = 1, 0

    def add(self, point: Array, loss: float, seconds: float, after: Lanes, length: float) -> None:
        """Record an iterate, given the lane as it is `after` one more step of this `length`."""
        row: dict[str, Any] = {"step": after.step - 1, "loss": loss, "seconds": seconds}
        if "divisor" in after.memory:
            divisor = after.memory["divisor"][0]
            row["coordinate_step_size"] = length / divisor[:MOST_COORDINATES]
            # The harmonic mean, which a coordinate that has had no gradient cannot swamp.
            length /= divisor.mean()
        row["step_size"] = length
        if "gap" in after.memory:
            row["gap"] = max(after.memory["gap"][0], 0.0)
        if point.size == 2:
            row["x"] = point
        self._keep(row)

    def trace(self) -> Trace:
        columns = {name: np.array([row[name] for row in self._rows]) for name in self._rows[0]}
        return Trace(**{name: np.nan_to_num(values).tolist() for name, values in columns.items()})

    def _keep(self, row: dict[str, Any]) -> None:
        if self._seen and (self._seen - 1) % self._stride:
            self._rows.pop()
        if len(self._rows) == MOST_ROWS:
            del self._rows[1::2]
            self._stride *= 2
        self._rows.append(row)
        self._seen += 1
