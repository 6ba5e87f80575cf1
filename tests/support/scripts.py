"""Small training scripts to run as real processes."""

import sys
import textwrap

import psutil
from live_server import alive, eventually

# Without `site`, Python starts in a few milliseconds.
PYTHON = [sys.executable, "-S"]
EDGE = 0.2

PRELUDE = '''\
import os, sys, time
lr = float(sys.argv[1]) if sys.argv[1:] else None

def descend(steps=200, x=1.0):
    """Gradient descent on 5x², whose edge is 0.2."""
    for _ in range(steps):
        yield 5 * x * x
        x -= lr * 10 * x

def report(losses):
    for loss in losses:
        print(f"loss={loss}")
'''


def write_script(folder, body="report(descend())", name="train.py"):
    """Write a script into `folder`, and return the command that runs it from there."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(PRELUDE + textwrap.dedent(body), encoding="utf-8")
    return [*PYTHON, name, "{step_size}"]


def with_children(pids):
    """A script that hangs, beside a child in its own group and one in a new session."""
    return textwrap.dedent(f"""
        import signal, subprocess
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        sleep = [sys.executable, "-S", "-c", "import time; time.sleep(100)"]
        children = [subprocess.Popen(sleep, start_new_session=new) for new in (False, True)]
        with open({str(pids)!r}, "a") as file:
            print(os.getpid(), *(child.pid for child in children), file=file)
        time.sleep(100)
    """)


def recorded_pids(path):
    """Wait for `with_children` to have started, and return its processes' ids."""
    eventually(lambda: path.exists() and path.read_text().endswith("\n"))
    return [int(pid) for pid in path.read_text().split()]


def all_ended(pids):
    def ended(pid):
        try:
            return not alive(psutil.Process(pid))
        except psutil.NoSuchProcess:
            return True

    return eventually(lambda: all(map(ended, pids)), 20)


def searched(result):
    """A study's trials, without those that measured the baseline."""
    return [trial for trial in result.history if trial.purpose != "baseline"]
