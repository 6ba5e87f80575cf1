"""How busy a study keeps 16 slots of a Dask cluster, and what a trial costs there.

A real scheduler and four workers of four threads run on loopback. Needs the dask extra.
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

from distributed import LocalCluster

from halfstep.studies import tune

SLOTS = 16
RANDOM = {"name": "random", "trials": 64, "refine": False}

# Sleeps through its steps, and notes how long it lived. Its loss swings, but never overflows,
# so a trial above the edge takes as long as any other.
SCRIPT = """
import math, sys, time
began, rate, seconds, every = time.time(), *map(float, sys.argv[1:4])
x = 1.0
for step in range(1, 201):
    x = max(-1.5, min(1.5, x - rate * 10 * x))
    time.sleep(max(began + seconds * step / 200 - time.time(), 0))
    if step % every == 0:
        print("loss", 5 * x * x)
with open(sys.argv[4], "a") as file:
    print(time.time() - began, file=file)
"""


def study(address, search, seconds=2, every=1):
    """The wall time of one study, the seconds that its finished scripts ran, and its result."""
    with tempfile.TemporaryDirectory() as name:
        work, lives = Path(name, "work"), Path(name, "timings", "lives")
        work.mkdir()
        lives.parent.mkdir()
        (work / "train.py").write_text(SCRIPT)
        argv = [sys.executable, "-S", "train.py", "{step_size}", *map(str, (seconds, every, lives))]
        folders = {"cwd": str(work), "allow_write": [str(lives.parent)]}
        spec = {"problem": {"name": "command", "argv": argv, **folders}, "search": search}
        began = time.perf_counter()
        result = tune(spec, cluster=address, storage=Path(name, "optuna.db"))
        return time.perf_counter() - began, sum(map(float, lives.read_text().split())), result


def main(address):
    study(address, {**RANDOM, "width": SLOTS}, seconds=0)  # Each worker imports halfstep once.
    print("| study | slots | trials | wall time | figure |\n|---|---|---|---|---|")

    def row(name, slots, result, wall, figure):
        print(f"| {name} | {slots} | {result.trials} | {wall:.1f} s | {figure} |", flush=True)

    for name, every in [("a loss each step", 1), ("only a final loss", 200)]:
        wall, busy, result = study(address, {**RANDOM, "width": SLOTS}, every=every)
        row(f"random, {name}", SLOTS, result, wall, f"{busy / wall / SLOTS:.0%} busy")
    serial, _, result = study(address, {"name": "edge"})
    row("edge", 1, result, serial, "")
    wall, _, result = study(address, {"name": "edge", "width": SLOTS})
    row("edge", SLOTS, result, wall, f"{serial / wall:.1f} times as soon")
    for name, place in [("here", None), ("on the cluster", address)]:
        wall, _, result = study(place, RANDOM, seconds=0)
        row(f"instant trials, {name}", 1, result, wall, f"{wall / result.trials * 1e3:.0f} ms each")
    wall, _, result = study(address, {**RANDOM, "trials": 256, "width": SLOTS}, seconds=0)
    row(
        "instant trials, on the cluster",
        SLOTS,
        result,
        wall,
        f"{result.trials / wall:.0f} a second",
    )


if __name__ == "__main__":
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=4, threads_per_worker=4, host="127.0.0.1", **quiet) as cluster:
        main(cluster.scheduler_address)
