"""The replay benchmark's sums, on a sweep whose answers are known."""

import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
RATES = 10 ** (np.arange(-3, 4) / 2)
ENDS = np.array([3.0, 2.0, 1.2, 1.0, 1.1, 4.0, np.nan])


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    names = ("bracket", "groups", "peers", "replay", "sweep")
    return SimpleNamespace(**{name: importlib.import_module(f"training.{name}") for name in names})


@pytest.fixture
def sweep(bench):
    """From 10 down to `ENDS`, in 100 points. The last two rates collapse and blow up."""
    train = (ENDS[:, None] + (10 - ENDS[:, None]) * 0.7 ** np.arange(1, 101))[:, None]
    return bench.sweep.Sweep("known", RATES, 1.0, 10.0, 10.0, train, train[..., 24::25])


def test_cost_is_the_points_taken(bench, sweep):
    replay = bench.replay.Replay(sweep, 0)
    reports = replay.train(1.1)
    taken = [next(reports) for _ in range(50)]
    assert [n for n, report in enumerate(taken, 1) if "val_loss" in report] == [25, 50]
    assert replay.cost == 0.5


def test_excess_is_against_the_best_and_capped(sweep):
    excesses = [sweep.excess(rate) for rate in (1, 0.3, 10, 1000, None)]
    assert excesses == pytest.approx([0, 0.2, 1, 1, 1])


def test_progress_shrinks_below_the_lowest_rate(sweep):
    assert sweep.curves(RATES[0] / 7)[0][0, -1] == pytest.approx(9)


def test_collapse_is_divergence(bench, sweep):
    assert [bench.bracket.diverges(sweep, 0, rate) for rate in RATES] == [False] * 5 + [True] * 2


def test_the_grid_finds_the_best_and_stops_at_a_nan(bench, sweep):
    [answer] = bench.peers.grid(bench.replay.Replay(sweep, 0)).values()
    assert (answer.rate, answer.cost) == pytest.approx((1, 6.01))


def test_each_task_is_in_one_group(bench):
    pytest.importorskip("torch")
    tasks = importlib.import_module("training.tasks").TASKS
    assert sorted(bench.groups.TUNED + bench.groups.UNSEEN) == sorted(tasks)


def test_groups_and_tasks_mix(bench):
    assert bench.groups.tasks(["vit", "tuned", "vae"]) == ["vit", *bench.groups.TUNED]


def test_compare_wants_every_unseen_sweep_and_no_other(bench, tmp_path):
    for task in bench.groups.UNSEEN[1:]:
        (tmp_path / f"{task}.npz").touch()
    command = [sys.executable, "-m", "benchmarks.training.compare", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith(f"--tasks {bench.groups.UNSEEN[0]}\n")
