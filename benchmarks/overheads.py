"""What storage, REST and the command line add to a study; start-up, throughput and growth."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from measuring import header, median_time, row, timed
from serving import HALFSTEP, served
from workloads import Workload

from halfstep.studies import tune

STUDIES = [
    Workload("rosenbrock"),
    Workload("logistic", rows=1797, columns=64),
    Workload("logistic", rows=1_000_000, columns=20, batch_size=256),
]
OPEN_OPTUNA = "import optuna; optuna.storages.RDBStorage('sqlite:///peer.db')"


def compare(label, first, second, repeats):
    """Time two calls in turn, and print the ratio of their medians."""
    times = ([], [])
    for _ in range(repeats + 1):
        for call, seconds in zip((first, second), times, strict=True):
            seconds.append(timed(call)[1])
    one, other = (statistics.median(seconds[1:]) for seconds in times)
    row(label, f"{one:.3f} s", f"{other:.3f} s", f"{one / other:.2f}")


def process(folder, *argv):
    environment = {**os.environ, "HALFSTEP_HOME": str(folder / "home")}
    return partial(
        subprocess.run, argv, cwd=folder, env=environment, check=True, capture_output=True
    )


def interfaces(folder, client, work, repeats=3):
    """One study by each way in. REST and the command line also read the data from a file."""
    data, file = work.data(), work.save(folder) if work.rows else None
    if file:
        client.datasets.put("data", file)
    (folder / "spec.json").write_text(json.dumps(work.spec(str(file))))
    tune(work.spec(data), steps=2, storage=folder / "ours.db")
    calls = (
        partial(tune, work.spec(data)),
        partial(tune, work.spec(data), storage=folder / "ours.db"),
        partial(client.tune, work.spec("data")),
        process(folder, *HALFSTEP, "tune", "--spec", "spec.json", "--json"),
    )
    row(work.label, *(f"{median_time(call, repeats)[1]:.2f} s" for call in calls))


def start_up(folder):
    bare, optuna = (process(folder, sys.executable, "-c", code) for code in ("pass", OPEN_OPTUNA))
    compare(
        "`halfstep --help` / a bare Python start", process(folder, *HALFSTEP, "--help"), bare, 9
    )
    label = "`halfstep tune rosenbrock` / importing Optuna and opening a storage"
    compare(label, process(folder, *HALFSTEP, "tune", "rosenbrock"), optuna, 3)


def throughput(folder, client):
    work = Workload("logistic", rows=1797, columns=64, steps=2000)
    client.datasets.put("data", work.save(folder))

    def job(seed):
        return client.jobs.wait(client.jobs.submit({**work.spec("data"), "seed": seed}).id)

    def two_jobs(run):
        return lambda: list(run(job, range(2)))

    with ThreadPoolExecutor(2) as pool:
        compare("two jobs in turn / at once", two_jobs(map), two_jobs(pool.map), 2)


def growth():
    def study(work):
        spec = work.spec(work.data())
        return lambda: tune(spec)

    small = Workload("logistic", rows=4000, columns=40, steps=200)
    for field in ("rows", "columns", "steps"):
        large = replace(small, **{field: 10 * getattr(small, field)})
        compare(f"10 times the {field} / {small.label}", study(large), study(small), 1)
    peaks = []
    for steps in (5000, 500):
        run = study(Workload("logistic", rows=200, columns=10, steps=steps))
        tracemalloc.start()
        run()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    one, other = peaks
    row("peak memory, 5,000 / 500 steps", f"{one:.2f} MB", f"{other:.2f} MB", f"{one / other:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, served(Path(name, "server")) as client:
        header("study", "Python, in memory", "with SQLite", "REST", "command line")
        for work in STUDIES:
            interfaces(Path(name), client, work)
        header("", "first", "second", "ratio")
        start_up(Path(name))
        throughput(Path(name), client)
    growth()
