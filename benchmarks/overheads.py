"""Start-up, throughput and growth, each as a ratio of two timings from this run."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from serving import served
from workloads import Workload

from halfstep.studies import tune

HALFSTEP = str(Path(sys.executable).with_name("halfstep"))
OPEN_OPTUNA = "import optuna; optuna.storages.RDBStorage('sqlite:///peer.db')"


def compare(label, first, second, repeats):
    """Time two calls in turn, and print the ratio of their medians."""
    times = ([], [])
    for _ in range(repeats + 1):
        for call, seconds in zip((first, second), times, strict=True):
            began = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - began)
    one, other = (statistics.median(seconds[1:]) for seconds in times)
    print(f"| {label} | {one:.3f} s | {other:.3f} s | {one / other:.2f} |", flush=True)


def start_up(folder):
    environment = {**os.environ, "HALFSTEP_HOME": str(folder / "home")}

    def process(*argv):
        return lambda: subprocess.run(
            argv, cwd=folder, env=environment, check=True, capture_output=True
        )

    bare, optuna = process(sys.executable, "-c", "pass"), process(sys.executable, "-c", OPEN_OPTUNA)
    compare("`halfstep --help` / a bare Python start", process(HALFSTEP, "--help"), bare, 15)
    label = "`halfstep tune rosenbrock` / importing Optuna and opening a storage"
    compare(label, process(HALFSTEP, "tune", "rosenbrock"), optuna, 7)


def throughput(folder):
    work = Workload("logistic", rows=1797, columns=64, steps=3000)
    with served(folder / "server") as client:
        client.datasets.put("data", work.save(folder))

        def job(seed):
            return client.jobs.wait(client.jobs.submit({**work.spec("data"), "seed": seed}).id)

        def two_jobs(run):
            return lambda: list(run(job, range(2)))

        with ThreadPoolExecutor(2) as pool:
            compare("two jobs in turn / at once", two_jobs(map), two_jobs(pool.map), 5)


def growth():
    def study(work):
        spec = work.spec(work.data())
        return lambda: tune(spec)

    small = Workload("logistic", rows=4000, columns=40, steps=200)
    for field in ("rows", "columns", "steps"):
        large = replace(small, **{field: 10 * getattr(small, field)})
        compare(f"10 times the {field} / {small.label}", study(large), study(small), 3)
    peaks = []
    for steps in (20_000, 2000):
        run = study(Workload("logistic", rows=200, columns=10, steps=steps))
        tracemalloc.start()
        run()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    one, other = peaks
    print(
        f"| peak memory, 20,000 / 2,000 steps | {one:.2f} MB | {other:.2f} MB | {one / other:.2f} |"
    )


if __name__ == "__main__":
    print("| | first | second | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        start_up(Path(name))
        throughput(Path(name))
    growth()
