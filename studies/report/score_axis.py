"""The upright axis of a figure of scores, with a row beyond its bad end for what does not fit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from halfstep.studies.report import drawing as d
from halfstep.studies.report.overview import Json
from halfstep.studies.report.scales import Scale, fitted_scale, linear_scale

OFF_SCALE = 0.12
"""How far beyond the scale's bad end that row lies."""
LABEL_WIDTH = 0.3


class ScoreAxis(NamedTuple):
    scale: Scale
    maximize: bool

    @classmethod
    def over(cls, scores: Iterable[float], maximize: bool, start: float | None = None) -> Self:
        return cls(linear_scale(scores) if maximize else fitted_scale(scores, start), maximize)

    @property
    def better(self) -> str:
        return f"{'higher' if self.maximize else 'lower'} is better"

    def height(self, score: float | None) -> float | None:
        """Where a score lies from 0 to 1, or None if it is missing, or too bad to fit."""
        if score is None or (score < self.scale.low if self.maximize else score > self.scale.high):
            return None
        return min(self.scale.share(score), 1)

    def place(self, score: float | None) -> float:
        """Where a score is drawn, in the axis's own units."""
        height, beyond = self.height(score), -OFF_SCALE if self.maximize else 1 + OFF_SCALE
        return self.scale.at(beyond if height is None else height)

    def axis(self, name: str) -> Json:
        room = 0.07, OFF_SCALE + 0.06
        return self.scale.axis(d.plain(name), *(room[::-1] if self.maximize else room))

    def row(self, shares: Sequence[float]) -> Json:
        """The layout of a band behind the row's marks, which lie at these `shares` of the width.

        It is labelled if they leave room.
        """
        on_paper = {"xref": "paper", "yref": "paper"}
        y0, y, y1 = (0, 0.048, 0.095) if self.maximize else (0.905, 0.952, 1)
        band = {"type": "rect", "x0": 0, "x1": 1, "y0": y0, "y1": y1, "layer": "below", **on_paper}
        shade = {"fillcolor": d.GRID, "line": {"width": 0}}
        label = d.label("off the scale", 0.005, "right") | {"y": y, "yanchor": "middle", **on_paper}
        has_room = min(shares, default=0) > LABEL_WIDTH
        return {"shapes": [band | shade] * bool(shares), "annotations": [label] * has_room}
