"""Checks a reported edge against the whole sweep, with none of halfstep's own code."""

from typing import NamedTuple

import numpy as np

from .replay import Answer
from .sweep import Sweep, ending

ROUNDING = 1e-9


class Bracket(NamedTuple):
    """Each is false where the answer lacks the end that it needs."""

    narrow: bool
    """The ends are at most a factor 2 apart."""
    holds: bool
    """The lower end is stable."""
    breaks: bool
    """The upper end diverges."""


def check(sweep: Sweep, seed: int, answer: Answer) -> Bracket:
    low, high = answer.largest_stable, answer.gamma_div
    return Bracket(
        narrow=low is not None and high is not None and high / low <= 2 + ROUNDING,
        holds=low is not None and not diverges(sweep, seed, low),
        breaks=high is not None and diverges(sweep, seed, high),
    )


def diverges(sweep: Sweep, seed: int, rate: float) -> bool:
    """Whether the run blew up, or fell far behind the best run at a smaller rate.

    Far behind, it keeps under half of that run's progress. Or it has collapsed: it gives up over a
    tenth of that progress, and ends worse than that run stood after a tenth of its steps.
    """
    index, curves = sweep.nearest(rate), sweep.train[:, seed]
    ends = np.nan_to_num(ending(curves), nan=np.inf)
    if index == 0 or not np.isfinite(curves[index]).all():
        return not np.isfinite(curves[index]).all()
    best = curves[ends[:index].argmin()]
    tenth, reach = max(0, len(best) // 10 - 1), len(best) // 40
    early = best[tenth - reach : tenth + reach + 1].mean()
    progress, lost = sweep.start - ending(best), ends[index] - ending(best)
    return bool(lost > progress / 2 or (lost > progress / 10 and ends[index] > early))
