"""The step sizes that searches choose from: powers of two, with equal ratios between them.

Half of a point is exactly another point, which has often been run already. Rounding a curvature
estimate to a point also keeps the hardware's last digits out of the answer.
"""

import math
from collections.abc import Container


class Lattice:
    """Step sizes 2^(k/n), with neighbours no further apart than `tolerance`."""

    def __init__(self, tolerance: float) -> None:
        self.per_octave = math.ceil(1 / math.log2(1 + tolerance))

    def point(self, index: int) -> float:
        """The point with this index. Index 0 is 1."""
        octave, part = divmod(index, self.per_octave)
        return math.ldexp(2 ** (part / self.per_octave), octave)

    def index(self, step_size: float) -> int:
        """The index of the point nearest to `step_size`."""
        return round(math.log2(step_size) * self.per_octave)

    def shift(self, step_size: float, octaves: float) -> float:
        """The point nearest to `step_size` times 2^octaves."""
        return self.point(self.index(step_size) + round(octaves * self.per_octave))

    def inside(self, low: float, high: float, tried: Container[float]) -> list[int]:
        """The indexes of the points strictly between two step sizes that are not yet tried."""
        indexes = range(self.index(low), self.index(high) + 1)
        return [k for k in indexes if low < (point := self.point(k)) < high and point not in tried]

    def spread(self, indexes: list[int], count: int) -> list[float]:
        """Up to `count` of these points, which cut them into equal parts."""
        count = min(count, len(indexes))
        cuts = ((len(indexes) + 1) * k // (count + 1) - 1 for k in range(1, count + 1))
        return [self.point(indexes[cut]) for cut in cuts]
