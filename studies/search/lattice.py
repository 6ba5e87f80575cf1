"""The step sizes that searches choose from: doublings of one, with equal ratios between them.

Half of a point is exactly another point, which has often been run already. Rounding a curvature
estimate to a point also keeps the hardware's last digits out of the answer.
"""

import math


class Lattice:
    """Step sizes anchor · 2^(k/n), with neighbours no further apart than `tolerance`."""

    def __init__(self, tolerance: float, anchor: float = 1.0) -> None:
        self.per_octave = math.ceil(1 / math.log2(1 + tolerance))
        self._anchor = anchor

    def point(self, index: int) -> float:
        """The point with this index. Index 0 is the anchor."""
        octave, part = divmod(index, self.per_octave)
        return math.ldexp(self._anchor * 2 ** (part / self.per_octave), octave)

    def place(self, step_size: float) -> float:
        """Where a step size lies among the indexes."""
        return math.log2(step_size / self._anchor) * self.per_octave

    def shift(self, step_size: float, octaves: float) -> float:
        """The point nearest to `step_size` times 2^octaves."""
        return self.point(round(self.place(step_size)) + round(octaves * self.per_octave))

    def inside(self, low: float, high: float) -> list[float]:
        """The points between two step sizes, but for any that all but equal one of them."""
        first, last = math.ceil(self.place(low) + 0.1), math.floor(self.place(high) - 0.1)
        return [self.point(index) for index in range(first, last + 1)]


def typed(step_size: float) -> float:
    """A step size as a person would type it."""
    return float(f"{step_size:.1e}")
