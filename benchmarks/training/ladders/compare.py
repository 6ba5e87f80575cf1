"""Replay each ladder's small sizes to halfstep, and judge the rate that it predicts at the target.

Excess is how far the validation loss there lies above the sweep's best, at most 100%. Where
halfstep predicts nothing, it is judged by its answer at the largest size, and its range misses.
Cost is in runs at the target, with a run's cost in proportion to its size: for width, that is high.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from halfstep.studies import ScaleResult, scale, tune

from ..bracket import diverges
from ..replay import Replay
from ..sweep import Sweep, ending
from .ladder import Ladder, add_option, ladders

AS_GOOD = 0.01


class Score(NamedTuple):
    """One ladder, on one seed."""

    halfstep: float
    reuse: float
    """The excess of an ordinary study's answer at the largest size."""
    reuse_best: float
    """That of the best rate of that size's whole sweep."""
    power_law: float
    """That of a line through the answers of ordinary studies at all sizes."""
    refused: bool
    diverged: bool
    in_range: bool
    runs_a_study: float
    """From the second size on."""
    cost: float
    direct_cost: float
    """That of an ordinary study at the target."""


def predict(ladder: Ladder, replays: dict[int, Replay]) -> ScaleResult:
    over = "length" if ladder.over == "steps" else ladder.over  # A replay knows its own steps.

    def train(rate: float, seed: int, **size: int) -> Iterator[dict[str, float]]:
        return replays[size[over]].train(rate, seed)

    return scale(train, over=over, sizes=ladder.sizes, to=ladder.to)


def judge(ladder: Ladder, sweeps: dict[int, Sweep], seed: int) -> Score:
    target, largest = sweeps[ladder.to], sweeps[ladder.sizes[-1]]
    replays = {size: Replay(sweeps[size], seed) for size in ladder.sizes}
    result = predict(ladder, replays)
    rate = result.predicted or (result.sizes[-1].recommended if result.sizes else None)
    plain = [tune(Replay(sweeps[size], seed).train).recommended for size in ladder.sizes]
    direct = Replay(target, seed)
    tune(direct.train)
    return Score(
        halfstep=target.excess(rate),
        reuse=target.excess(plain[-1]),
        reuse_best=target.excess(largest.rates[np.nanargmin(ending(largest.val).mean(axis=1))]),
        power_law=target.excess(power_law(ladder, plain)),
        refused=result.predicted is None,
        diverged=bool(rate and any(diverges(target, each, rate) for each in range(target.seeds))),
        in_range=holds_a_best(target, result.low, result.high),
        runs_a_study=fmean(replays[size].cost for size in ladder.sizes[1:]),
        cost=sum(replay.cost * size / ladder.to for size, replay in replays.items()),
        direct_cost=direct.cost,
    )


def power_law(ladder: Ladder, rates: list[float | None]) -> float | None:
    if None in rates:
        return None
    line = np.polyfit(np.log(ladder.sizes), np.log(np.array(rates)), 1)
    return float(np.exp(np.polyval(line, np.log(ladder.to))))


def holds_a_best(sweep: Sweep, low: float | None, high: float | None) -> bool:
    """Whether a range within a factor 8 holds a recorded rate that is as good as the best."""
    if low is None or high is None or high > 8 * low:
        return False
    return any(low <= rate <= high and sweep.excess(rate) <= AS_GOOD for rate in sweep.rates)


def table(title: str, scores: dict[str, list[Score]]) -> Table:
    columns = (Column(name.replace("_", " "), justify="right") for name in Score._fields)
    result = Table("ladder", *columns, title=title, title_justify="left", box=box.MARKDOWN)
    everything = [score for group in scores.values() for score in group]
    for name, group in (scores | {"all": everything}).items():
        means = np.mean(group, axis=0)
        excesses, shares, costs = means[:4], means[4:7], means[7:]
        result.add_row(
            name,
            *(f"{excess:.1%}" for excess in excesses),
            *(f"{share * len(group):.0f} of {len(group)}" for share in shares),
            *(f"{cost:.1f}" for cost in costs),
        )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps"))
    add_option(parser)
    args = parser.parse_args()
    scores = {}
    for ladder in ladders(args.ladders):
        paths = {size: ladder.path(args.folder, size) for size in (*ladder.sizes, ladder.to)}
        if not all(path.exists() for path in paths.values()):
            command = f"python -m benchmarks.training.ladders.record {args.folder}"
            raise SystemExit(f"some sweeps are missing: run {command} --ladders {ladder.name}")
        sweeps = {size: Sweep.load(path) for size, path in paths.items()}
        scores[ladder.name] = [judge(ladder, sweeps, s) for s in range(sweeps[ladder.to].seeds)]
    Console(width=160).print(table(f"Ladders: {', '.join(args.ladders)}", scores))


if __name__ == "__main__":
    main()
