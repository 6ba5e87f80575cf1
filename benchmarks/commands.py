"""Studies of real commands: their launches, their wall time on several slots, and much output."""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import sleeper
from measuring import header, median_time, row, timed

from halfstep.studies import tune
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import runner_of
from halfstep.studies.search.tasks import Task
from halfstep.studies.spec import Spec

EXAMPLES = Path(__file__).parents[1] / "examples"
SHORT_SCRIPTS = {"numpy_script.py": ["--lr", "{step_size}"], "torch_script.py": []}
RATE = 10_000

# Each line follows a fixed amount of work. A script that slept to a clock would hide any delay.
SCRIPT = """
import sys
lines, work = int(sys.argv[1]), int(sys.argv[2])
for step in range(lines):
    sum(range(work))
    print(f"epoch {step // 1000} step {step} | loss={1 / (1 + step):.6e} | acc=0.9125 | lr=0.01")
"""


def launches(scripts=SHORT_SCRIPTS):
    """Short scripts spend most of their time on imports, so a launch costs about a whole run."""
    costs = "launches", "probes among them", "steps, in full runs", "wall time", "in runs alone"
    header("script", "a run alone", *costs)
    for script, arguments in scripts.items():
        with tempfile.TemporaryDirectory() as name:
            argv = [sys.executable, shutil.copy(EXAMPLES / script, name), *arguments]
            spec = {
                "problem": {"name": "command", "argv": [argv[0], script, *arguments], "cwd": name}
            }
            result, wall = timed(tune, spec)
            _, once = median_time(partial(afresh, [word.format(step_size=0.1) for word in argv]))
        probes = sum(trial.purpose in ("baseline", "check") for trial in result.history)
        figures = result.trials, probes, f"{result.runs:.1f}", f"{wall:.1f} s", f"{wall / once:.1f}"
        row(script, f"{once:.2f} s", *figures)


def afresh(argv):
    with tempfile.TemporaryDirectory() as name:
        subprocess.run(argv, cwd=name, check=True, stdout=subprocess.DEVNULL)


def slots(widths=(1, 8, 16), seconds=2):
    """The script sleeps, and its runs above the edge go on until they are stopped."""
    header(f"slots, for runs of {seconds:g} s", "launches", "wall time", "in runs", "recommended")
    for width in widths:
        wall, _, result = sleeper.study(None, {"width": width}, seconds)
        row(width, result.trials, f"{wall:.1f} s", f"{wall / seconds:.1f}", result.recommended)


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


def output(lines=100_000):
    """A script that prints 10,000 lines a second: its time as a trial, and our memory."""
    with tempfile.TemporaryDirectory() as name:
        folder, work = Path(name), 5000
        for _ in range(2):
            work = round(work * lines / 10 / RATE / alone(command(lines // 10, work), folder))
        before = alone(command(lines, work), folder)
        seconds, count, core, memory = wrapped(command(lines, work), folder)
    header("losses read", "lines a second", "alone", "as a trial", "our CPU", "memory added")
    times = f"{before:.1f} s", f"{seconds:.1f} s"
    row(f"{count:,}", f"{lines / before:,.0f}", *times, f"{core:.0%} of a core", f"{memory:.0f} MB")


if __name__ == "__main__":
    # `output` comes first, so that no earlier study has raised the peak of memory.
    parts = {part.__name__: part for part in (output, launches, slots)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().parts:
        parts[name]()
