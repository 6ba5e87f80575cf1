"""Replay a folder of sweeps to halfstep and its peers, and print what each cost and found.

Sweeps that the folder lacks are recorded first.

Cost is the training that a search took, in full runs. Excess is how far the validation loss at its
answer lies above the sweep's best. Every search runs on each recorded seed, and those that draw at
random run `--repeats` times as often.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from rich.console import Console

from . import bracket, groups, ours, peers
from .replay import Answer, Replay
from .scores import Score, grouped, table
from .sweep import Sweep

Search = Callable[[Replay], dict[str, Answer]]
OURS: dict[str, Search] = {
    "halfstep-current": partial(ours.halfstep, current=True),
    "halfstep": partial(ours.halfstep, current=False),
}
SEARCHES: dict[str, Search] = {
    **OURS,
    "halfstep-budget": ours.on_budgets,
    "usual": peers.usual,
    "grid": peers.grids,
    "range-test": peers.range_test,
    **peers.ADAPTIVE,
}


def recorded_sweeps(folder: Path, tasks: Sequence[str]) -> list[Path]:
    paths = [folder / f"{task}.npz" for task in tasks]
    if missing := [path.stem for path in paths if not path.exists()]:
        record = [sys.executable, "-m", f"{__package__}.record", folder, "--tasks", *missing]
        subprocess.run(record, check=True)
    return paths


def judge(search: str, path: Path, repeats: int) -> list[Score]:
    sweep = Sweep.load(path)
    run = (
        partial(SEARCHES[search], folder=path.parent)
        if search == "range-test"
        else SEARCHES[search]
    )
    scores = []
    for seed in range(sweep.seeds * (repeats if search in peers.ADAPTIVE else 1)):
        for name, answer in run(Replay(sweep, seed)).items():
            edge = bracket.check(sweep, seed, answer) if search in OURS else None
            scores.append(Score(name, sweep.name, answer.cost, sweep.excess(answer.rate), edge))
    return scores


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps"))
    groups.add_option(parser)
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=list(SEARCHES))
    parser.add_argument("--no-peers", dest="searches", action="store_const", const=list(OURS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--per-task", action="store_true", help="a table for each peer too")
    parser.add_argument("--chart", type=Path, help="a PNG file for excess against cost")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main() -> None:
    args = arguments()
    paths = recorded_sweeps(args.folder, groups.tasks(args.tasks))
    work = [(search, path, args.repeats) for search in args.searches for path in paths]
    os.environ["OMP_NUM_THREADS"] = "1"  # The workers already fill the cores.
    with multiprocessing.get_context("spawn").Pool(args.jobs) as pool:
        scores = [score for part in pool.starmap(judge, work, chunksize=1) for score in part]
    console = Console(width=180)
    for search, group in grouped(scores, "search").items():
        if args.per_task or group[0].bracket:
            console.print(table(search, group, by="task"))
    console.print(table(f"Tasks: {', '.join(args.tasks)}", scores, by="search"))
    if args.chart:
        from .chart import draw

        draw(scores, args.chart)


if __name__ == "__main__":
    main()
