"""How busy a study keeps 16 slots of a Dask cluster, and what a trial costs there.

A real scheduler and four workers of four threads run on loopback. Needs the dask extra.
"""

import logging

from distributed import LocalCluster
from measuring import header, row
from sleeper import study

SLOTS = 16


def random(trials, width):
    return {"name": "random", "trials": trials, "width": width, "refine": False}


def main(address):
    study(address, random(SLOTS, SLOTS), seconds=0)  # Each worker imports halfstep once.
    header("study", "slots", "trials", "wall time", "figure")
    for name, every in [("a loss each step", 1), ("only a final loss", 200)]:
        wall, busy, result = study(address, random(4 * SLOTS, SLOTS), every=every)
        row(
            f"random, {name}",
            SLOTS,
            result.trials,
            f"{wall:.1f} s",
            f"{busy / wall / SLOTS:.0%} busy",
        )
    for place, slots, trials in [(None, 1, 32), (address, 1, 32), (address, SLOTS, 128)]:
        wall, _, result = study(place, random(trials, slots), seconds=0)
        name = f"instant trials, {'on the cluster' if place else 'here'}"
        row(name, slots, result.trials, f"{wall:.1f} s", f"{result.trials / wall:.0f} a second")


if __name__ == "__main__":
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=4, threads_per_worker=4, host="127.0.0.1", **quiet) as cluster:
        main(cluster.scheduler_address)
