"""Print the settings of the peers that do best on the tuned tasks.

They are written into `peers.py`, so that the peers have seen the tasks that halfstep has seen.
"""

import argparse
from collections.abc import Callable, Iterable
from itertools import product, starmap
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from . import groups
from .compare import recorded_sweeps
from .peers import ADAPTIVE, GRIDS, GRIDS_AFTER_RANGE_TEST, Grid, Span
from .range_test import RULES, RangeTest, recorded
from .replay import Replay
from .sweep import Sweep

SPACINGS = (1.5, 2, 2.5, 3, 4, 5, 7, 10)
CENTRES = (0.5, 0.7, 1, 1.5, 2, 3, 4, 6)
SHIFTS = (0.7, 1, 1.4)
"""A grid is judged at each of these, so that none wins by a lucky hit."""
SPANS = ((0.01, 100), (0.1, 100), (0.1, 30), (0.3, 100), (0.3, 30))
LENGTHS = (0, 0.25, 0.5, 1)
SMOOTHINGS = (0.03, 0.1, 0.2)
FACTORS = (0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10)

Setting = TypeVar("Setting")


def best(
    title: str,
    replays: list[Replay],
    settings: Iterable[Setting],
    rates: Callable[[Setting, Replay], Iterable[float | None]],
) -> Setting:
    """The setting whose `rates` have the least mean excess."""
    excess = {
        setting: fmean(
            replay.sweep.excess(rate) for replay in replays for rate in rates(setting, replay)
        )
        for setting in settings
    }
    winner = min(excess, key=excess.__getitem__)
    print(f"{title:<20}{excess[winner]:6.1%}  {winner}", flush=True)
    return winner


def best_grid(title: str, size: int, centres: dict[Replay, float]) -> None:
    def rates(grid: Grid, replay: Replay) -> list[float | None]:
        return [grid.search(replay, shift * centres[replay]).rate for shift in SHIFTS]

    best(title, list(centres), starmap(Grid, product([size], SPACINGS, CENTRES)), rates)


def best_span(name: str, replays: list[Replay]) -> None:
    def rates(span: Span, replay: Replay) -> list[float | None]:
        answers = ADAPTIVE[name](Replay(replay.sweep, replay.first_seed), span=span)
        return [answer.rate for answer in answers.values()]

    best(name, replays, SPANS, rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps"))
    folder = parser.parse_args().folder
    sweeps = [Sweep.load(path) for path in recorded_sweeps(folder, groups.TUNED)]
    replays = [Replay(sweep, seed) for sweep in sweeps for seed in range(sweep.seeds)]
    ramps = {
        (replay, length): recorded(folder, replay.sweep, replay.first_seed, length)
        for replay, length in product(replays, LENGTHS)
    }

    def picks(test: RangeTest, replay: Replay) -> list[float]:
        return [test.pick(ramps[replay, test.length])]

    for grid in GRIDS:
        best_grid("grid", grid.size, {replay: replay.sweep.usual for replay in replays})
    tests = starmap(RangeTest, product(LENGTHS, SMOOTHINGS, RULES, FACTORS))
    test = best("range test", replays, tests, picks)
    for grid in GRIDS_AFTER_RANGE_TEST[1:]:
        best_grid("a grid after it", grid.size, {one: picks(test, one)[0] for one in replays})
    for name in ADAPTIVE:
        best_span(name, replays)


if __name__ == "__main__":
    main()
