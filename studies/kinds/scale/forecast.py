"""From the studies at some sizes to the step size at another."""

import math
import re
from collections.abc import Sequence

from halfstep.studies.analysis.bottoms import Estimate, bottoms
from halfstep.studies.analysis.trend import Trend
from halfstep.studies.kinds.scale.curves import valley_of
from halfstep.studies.kinds.scale.result import LeftOut, SizeStudy, TrendPoint

BAND = 1.8
"""Standard errors from the fit to either end of the range."""
WIDEST = math.log2(7.25)
"""The range's width in octaves. Rounding its ends leaves it within a factor 8."""
ABOVE, LEAST_BELOW = 1.8, 0.5
"""Octaves that the range reaches above the prediction at most, and below it at least."""
FALLEN = 0.4
"""Octaves by which the edge must have come down across the sizes to count as falling."""
NEAR = 2.5
"""Octaves within which the best step size lies so near the edge that it must fall with it."""
_OF_THE_RUN = re.compile(
    r"batch|bs(z|ize)?$|step|epoch|iter|round|token|length|sample|rows", re.IGNORECASE
)
"""Sizes that leave the model as it is."""


class Forecast:
    """The fit to studies that each have an answer, the smallest size first."""

    def __init__(self, studies: Sequence[SizeStudy], over: str) -> None:
        self._over = over
        self.studies, self.sizes = studies, [study.size for study in studies]
        self.bottoms = bottoms([valley_of(study) for study in studies])
        self.best = Trend(self.sizes, self.bottoms)
        edges = _edges(studies, self.bottoms)
        self._edge = Trend(list(edges), list(edges.values())) if edges else None
        self._fall = edges[min(edges)].place - edges[max(edges)].place if edges else 0.0

    def edge(self, size: float) -> float | None:
        """Where training should diverge, if it did at any size."""
        return 2 ** self._edge.at(size).place if self._edge else None

    def ceiling(self, size: float) -> float:
        """The highest place that is safe: half of the edge, as low as that may well lie.

        The loss's curvature has a part that grows with the size, and comes to outweigh the rest. So
        an edge that has begun to fall may go on to fall in proportion to the size. A model's edge
        may do that without warning, which matters where the best step size lies near it.
        """
        if not self._edge:
            return math.inf
        largest, edge = self.sizes[-1], self._edge.cautious(size)
        last = self._edge.at(largest).place
        exposed = last - self.best.at(largest).place < NEAR and not _OF_THE_RUN.search(self._over)
        if size > largest and self._fall > (-FALLEN if exposed else FALLEN):
            edge = min(edge, last - math.log2(size / largest))
        return edge - 1

    def point(self, size: float) -> TrendPoint:
        """The step size to use at `size`, and the range in which a best one should lie."""
        place, error = self.best.at(size)
        chosen = min(self.best.cautious(size), self.ceiling(size))
        low, high = place - BAND * error, place + BAND * error
        if self._edge:
            edge = self._edge.at(size)
            low, high = min(low, edge.place - 1 - BAND * edge.error), min(high, edge.place - 1)
        high = min(high, chosen + ABOVE)
        low = max(min(low, chosen - LEAST_BELOW), high - WIDEST)
        return TrendPoint(size=size, step_size=2**chosen, low=2**low, high=2**high)

    def left_out(self) -> LeftOut:
        """How the other sizes alone predict the bottom of the largest."""
        size, measured = self.sizes[-1], self.bottoms[-1].place
        predicted = Forecast(self.studies[:-1], self._over).best.at(size).place
        factor = 2 ** abs(predicted - measured)
        return LeftOut(size=size, predicted=2**predicted, measured=2**measured, factor=factor)


def _edges(studies: Sequence[SizeStudy], found: Sequence[Estimate]) -> dict[float, Estimate]:
    """By size. If the last study did not reach its edge, that has moved with the bottom."""
    edges = {index: _bracket(study) for index, study in enumerate(studies) if study.gamma_div}
    if edges and (latest := max(edges)) < len(studies) - 1:
        moved = edges[latest].place + found[-1].place - found[latest].place
        stable = math.log2(studies[-1].curve[-1][0])
        error = math.hypot(edges[latest].error, found[latest].error, found[-1].error)
        edges[len(studies) - 1] = Estimate(max(moved, stable + 0.5), error)
    return {studies[index].size: edge for index, edge in edges.items()}


def _bracket(study: SizeStudy) -> Estimate:
    assert study.gamma_div
    assert study.largest_stable
    low, high = math.log2(study.largest_stable), math.log2(study.gamma_div)
    return Estimate((low + high) / 2, (high - low) / math.sqrt(12))
