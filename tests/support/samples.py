"""Specs, tables and scripts for the tests of the service, with answers known in closed form."""

import json
import sys

import numpy as np

QUICK = {"problem": {"name": "quadratic", "eigenvalues": [1, 10]}, "steps": 200}
"""Its edge is 2/10."""
ENDLESS = {"problem": "rosenbrock", "steps": 100_000_000}

SCRIPT = """
import os, signal, subprocess, sys, time
mode, step_size = sys.argv[1], float(sys.argv[2])
if mode == "family":
    nap = [sys.executable, "-c", "import time; time.sleep(600)"]
    children = [subprocess.Popen(nap), subprocess.Popen(nap, start_new_session=True)]
    print("pids", os.getpid(), *(child.pid for child in children), flush=True)
    time.sleep(600)
x = 1.0
for _ in range(60):
    x -= step_size * 10 * x
    print(f"loss={5 * x * x}")
"""


def commands_config(folder):
    """Writes a script, and returns the part of a config.toml that names it in two modes."""
    folder.mkdir(exist_ok=True)
    (folder / "train.py").write_text(SCRIPT)
    return "".join(
        f"[commands.{mode}]\ncwd = {json.dumps(str(folder))}\n"
        f"argv = {json.dumps([sys.executable, '-S', 'train.py', mode, '{step_size}'])}\n"
        for mode in ("train", "family")
    )


def write_table(path, scale=1.0, rows=60):
    """Writes a regression table, and returns 2/L of least squares on it, with an intercept."""
    random = np.random.default_rng(0)
    features = scale * random.normal(size=(rows, 2)) * [3, 1]
    target = features @ [1, -2] + random.normal(size=rows)
    np.savetxt(path, np.c_[features, target], delimiter=",", header="a,b,y", comments="")
    design = np.c_[features, np.ones(rows)]
    return 2 / np.linalg.eigvalsh(design.T @ design / rows)[-1]


def on_table(name, **more):
    return {"problem": {"name": "least_squares", "dataset": name, "target": "y"}, **more}


def without_seed(stored):
    """A stored spec as a release would have written it that lacked one of today's fields."""
    return {key: value for key, value in stored.items() if key != "seed"}


def essence(client, job_id):
    """What must be equal between two runs of one spec: all but the job's id."""
    result = {**client.jobs.get(job_id).result, "optuna_study": None}
    trials = [trial.model_dump(exclude={"study"}) for trial in client.jobs.trials(job_id).trials]
    return result, trials
