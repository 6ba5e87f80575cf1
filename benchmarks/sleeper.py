"""A study of a command that only sleeps, so that two cores can stand for many slots."""

import sys
import tempfile
import time
from pathlib import Path

from halfstep.studies import tune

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
