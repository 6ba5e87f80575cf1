"""A script that prints 10,000 lines a second: its time alone and as a trial, and our memory.

`python benchmarks/commands.py [LINES]`: by default a million lines, which take 100 s each way.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import runner_of
from halfstep.studies.search.tasks import Task
from halfstep.studies.spec import Spec

RATE = 10_000

# Each line follows a fixed amount of work. A script that slept to a clock would hide any delay.
SCRIPT = """
import sys
lines, work = int(sys.argv[1]), int(sys.argv[2])
for step in range(lines):
    sum(range(work))
    print(f"epoch {step // 1000} step {step} | loss={1 / (1 + step):.6e} | acc=0.9125 | lr=0.01")
"""


def command(lines, work):
    return [sys.executable, "-c", SCRIPT, str(lines), str(work)]


def alone(argv, folder):
    """Seconds with `> file`, where Python buffers its output: the fastest way to print."""
    began = time.perf_counter()
    with (folder / "out").open("w") as out:
        subprocess.run(argv, stdout=out, check=True)
    return time.perf_counter() - began


def wrapped(argv, folder):
    """Seconds as a trial, from the scratch copy to the summary, and the losses that were read."""
    (folder / "work").mkdir()
    problem = {"name": "command", "argv": [*argv, "{step_size}"], "cwd": str(folder / "work")}
    spec = Spec.parse({"problem": problem})
    runner = runner_of(spec, Context(folder=folder))
    began, memory, cpu = time.perf_counter(), peak_megabytes(), time.process_time()
    [(_, losses)] = runner.run([Task(0, 0.1, 0, spec.steps)])
    seconds = time.perf_counter() - began
    return seconds, losses.count, (time.process_time() - cpu) / seconds, peak_megabytes() - memory


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(lines):
    with tempfile.TemporaryDirectory() as name:
        folder, work = Path(name), 5000
        for _ in range(2):
            work = round(work / alone(command(RATE, work), folder))
        before = alone(command(lines, work), folder)
        seconds, count, core, memory = wrapped(command(lines, work), folder)
    print("| losses read | lines a second | alone | as a trial | ratio | our CPU | memory added |")
    print("|---|---|---|---|---|---|---|")
    print(
        f"| {count:,} | {lines / before:,.0f} | {before:.1f} s | {seconds:.1f} s "
        f"| {seconds / before:.3f} | {core:.0%} of a core | {memory:.0f} MB |"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
