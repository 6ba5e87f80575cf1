"""Compare halfstep's joint search in 20 runs with Optuna's TPE and GP in 20 and 40.

Runs and the peers' answers are kept in FOLDER, so a comparison that was interrupted goes on where
it stopped. After changing a task or a peer, delete the folder.
"""

import argparse
import json
import multiprocessing
import os
from pathlib import Path
from statistics import fmean

from ..record import set_up_worker
from . import ours, peers
from .spaces import SPACES, UNSEEN
from .training import Training

STUDIES = range(5)


def study(folder: Path, task: str, number: int) -> dict[str, float]:
    """Each search's validation loss on fresh seeds."""
    losses = ours.search(Training(folder, task, number))
    for peer in peers.SAMPLERS:
        path = folder / "answers" / f"{task}-{peer}-{number}.json"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(peers.search(Training(folder, task, number), peer)))
        losses |= json.loads(path.read_text())
    return losses


def row(task: str, studies: list[dict[str, float]]) -> dict[str, str]:
    """The goal, and how far above it each search's mean lies."""
    means = {search: fmean(each[search] for each in studies) for search in studies[0]}
    goal = min(means[f"{peer}, {max(peers.BUDGETS)} runs"] for peer in peers.SAMPLERS)
    return {
        "task": task + " (not tuned on)" * (task in UNSEEN),
        "hyperparameters": str(len(SPACES[task].ranges) + 1),
        "goal": f"{goal:.4g}",
        **{search: f"{mean / goal - 1:+.1%}" for search, mean in means.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sweeps/joint"))
    parser.add_argument("--tasks", nargs="+", choices=SPACES, default=list(SPACES))
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="studies at a time")
    args = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(args.jobs, set_up_worker) as pool:
        for task in args.tasks:
            cells = row(task, pool.starmap(study, [(args.folder, task, n) for n in STUDIES]))
            if task == args.tasks[0]:
                print(f"| {' | '.join(cells)} |\n|---|{'--:|' * (len(cells) - 1)}")
            print(f"| {' | '.join(cells.values())} |", flush=True)


if __name__ == "__main__":
    main()
