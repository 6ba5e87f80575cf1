"""The benchmarks still run, at a tiny size, and their peers train what halfstep does."""

import importlib.util
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from halfstep.studies import tune

FOLDER = Path(__file__).parents[1] / "benchmarks"
NEEDS = {"cluster": "distributed", "torch_lanes": "torch", "torch_tasks": "torch"}


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def rows(capsys):
    """The cells of each row that was printed."""
    lines = capsys.readouterr().out.splitlines()
    return [line.strip("| ").split(" | ") for line in lines if line.startswith("| ")]


def tiny(work):
    rows, columns = min(work.rows, 400), min(work.columns, 400 if work.entries else 5)
    return replace(work, rows=rows, columns=columns, steps=20)


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.py")))
def test_each_imports_and_runs_nothing(load, capsys, name):
    pytest.importorskip(NEEDS.get(name, "numpy"))
    load(name)
    assert not capsys.readouterr().out


def test_the_peers_loop_ends_where_halfstep_does(load):
    workloads = load("workloads")
    for work in map(tiny, workloads.TUNED + workloads.UNSEEN):
        result = tune(work.spec(data := work.data()), search={"name": "grid", "refine": False})
        trial = next(trial for trial in result.history if trial.step_size == 1e-3)
        assert load("peers").trainer(work, data)(1e-3) == pytest.approx(trial.loss), work.label


def test_a_peer_stops_at_a_match_and_owns_up_to_none(load):
    speed = load("speed")

    def train(step_size):
        return abs(np.log10(step_size / 10**-2.5))

    assert speed.with_grid(train, 0.1)[1][1:] == (13, True)
    assert speed.with_grid(train, -1)[1][1:] == (49, False)
    assert speed.with_optuna(train, 10, seed=0)[1:] == (1, True)
    assert speed.with_optuna(train, -1, seed=0, most=5)[1:] == (5, False)


WITH_JAX = """
import numpy as np, peers, speed, workloads
work = workloads.Workload("hinge", rows=400, columns=400, entries=9, steps=20, batch_size=8)
[loss] = peers.sweeper(work, work.data())(np.array([0.1]))()
assert np.isclose(loss, peers.trainer(work, work.data())(0.1))
speed.main({"tiny": [work]}, within=0.01)
"""


@pytest.mark.skipif(not importlib.util.find_spec("jax"), reason="needs jax")
def test_jax_ends_where_the_loop_does(capfd):
    # Apart, since jax's threads make any later fork unsafe.
    subprocess.run([sys.executable, "-c", WITH_JAX], cwd=FOLDER, check=True)
    names, measured, *_ = rows(capfd)
    assert len(measured) == len(names)


def test_simulated_slots_overlap_their_trials(load):
    rates = 2.0 ** np.arange(-20, 6)
    ends = np.where(rates < 0.2, 1 + np.log2(rates / 0.01) ** 2 / 100, np.nan)
    train = (ends[:, None] + (10 - ends[:, None]) * 0.95 ** np.arange(100))[:, None]
    sweep = load("training.sweep").Sweep("known", rates, 0.002, 10.0, 10.0, train, train)
    slots = load("slots")
    for way in slots.WAYS:
        one, eight = (slots.study(sweep, 0, count, way) for count in (1, 8))
        assert one[0] == pytest.approx(one[3])
        assert eight[3] / 8 <= eight[0] <= eight[1] < one[1]


def test_commands(load, capsys):
    commands = load("commands")
    commands.launches({"numpy_script.py": commands.SHORT_SCRIPTS["numpy_script.py"]})
    commands.slots([8], seconds=0.01)
    commands.output(lines=1000)
    _, launched, _, parallel, _, output = rows(capsys)
    assert int(launched[2]) > float(launched[4]) > 1
    assert 0.01 < float(parallel[-1]) < 0.2
    assert output[0] == "1,000"


def test_interfaces(load, capsys, tmp_path):
    overheads = load("overheads")
    with overheads.served(tmp_path / "server") as client:
        overheads.interfaces(tmp_path, client, tiny(overheads.STUDIES[-1]), repeats=1)
    assert [len(cells) for cells in rows(capsys)] == [5]


def test_reading(load, monkeypatch, tmp_path):
    reading = load("reading")
    monkeypatch.setattr(reading, "MEGABYTES", 2)
    size = reading.write_csv(tmp_path / "table.csv", "%.6f", 1)
    assert reading.measure(tmp_path / "table.csv", *reading.OURS, repeats=1)[1] > size > 0
