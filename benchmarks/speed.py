"""Time to a stored answer: halfstep by Python, CLI and REST, beside Optuna and jax.vmap.

Usage: python benchmarks/speed.py [INDEX ...]. Each workload is timed for all sides in one run.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from serving import HALFSTEP, served
from workloads import TUNED, WORKLOADS

from halfstep.studies import tune

REPEATS = 3
COLUMNS = ["Python", "REST", "CLI", "jax", "jax, compiled"]


def timed(call):
    began = time.perf_counter()
    return call(), time.perf_counter() - began


def median_time(call):
    results = [timed(call) for _ in range(REPEATS)]
    return results[0][0], statistics.median(seconds for _, seconds in results)


def output_of(*argv, env=None):
    return json.loads(subprocess.run(argv, check=True, capture_output=True, env=env).stdout)


def peer(name, index, folder):
    """A peer's own figures, and the time of its whole process."""
    script = Path(__file__).with_name("peers.py")
    return timed(lambda: output_of(sys.executable, script, name, str(index), folder))


def measure(index, folder, client):
    work = WORKLOADS[index]
    data, file = (work.data(), work.save(folder)) if work.rows else (None, None)
    if work.entries:
        from scipy import sparse

        sparse.save_npz(folder / "features.npz", data[0])
        np.save(folder / "target.npy", data[1])
    if file:
        client.datasets.put("data", file)
    (folder / "spec.json").write_text(json.dumps(work.spec(str(file))))
    command = [*HALFSTEP, "tune", "--spec", folder / "spec.json", "--json"]
    home = {**os.environ, "HALFSTEP_HOME": str(folder / "home")}

    result, python = median_time(lambda: tune(work.spec(data), storage=folder / "ours.db"))
    _, rest = median_time(lambda: client.tune(work.spec("data")))
    _, cli = median_time(lambda: output_of(*command, env=home))
    optuna, optuna_process = peer("optuna", index, folder)
    jax, _ = peer("jax", index, folder)
    ratios = [
        optuna["seconds"] / python,
        optuna["seconds"] / rest,
        optuna_process / cli,
        jax["seconds"] / python,
        jax["compiled_seconds"] / python,
    ]
    share = (result.loss.start - result.loss.at_recommended) / (optuna["start"] - optuna["best"])
    cells = [f"{python:.3f}", f"{optuna['seconds']:.1f}", *map(times, ratios), f"{share:.1%}"]
    print(f"| {work.label} | {' | '.join(cells)} |", flush=True)
    return ratios


def times(ratio):
    return f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×"


def print_mean(label, rows):
    if rows:
        means = (times(statistics.geometric_mean(column)) for column in zip(*rows, strict=True))
        print(f"| **{label}** | | | {' | '.join(means)} | |")


def main(indexes):
    print(f"| workload | halfstep, s | Optuna, s | {' | '.join(COLUMNS)} | progress |")
    print("|---|" + "--:|" * (len(COLUMNS) + 3))
    with tempfile.TemporaryDirectory() as name, served(Path(name) / "server") as client:
        folder = Path(name)
        tune("quadratic", storage=folder / "ours.db")
        rows = {index: measure(index, folder, client) for index in indexes}
    print_mean("geometric mean, tuned on", [rows[k] for k in rows if k < len(TUNED)])
    print_mean("geometric mean, unseen", [rows[k] for k in rows if k >= len(TUNED)])
    print_mean("geometric mean, all", list(rows.values()))


if __name__ == "__main__":
    main([int(index) for index in sys.argv[1:]] or range(len(WORKLOADS)))
