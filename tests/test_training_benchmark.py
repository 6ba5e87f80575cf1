"""The replay benchmark's sums, on a sweep whose answers are known."""

import importlib
import re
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
    names = ("bracket", "groups", "peers", "range_test", "replay", "sweep")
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
    answer = bench.peers.Grid(7, 10**0.5).search(bench.replay.Replay(sweep, 0), around=1)
    assert (answer.rate, answer.cost) == pytest.approx((1, 6.01))


def test_a_range_test_raises_the_rate_over_the_tasks_own_schedule(bench, sweep):
    torch = pytest.importorskip("torch")

    def train(rate, seed):
        """Descent on x² from 3, which reports every second step."""
        x = torch.nn.Parameter(torch.tensor(3.0, dtype=torch.float64))
        optimizer = torch.optim.SGD([x], rate)
        for step in range(200):
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            (x * x).backward()
            optimizer.step()
            if step % 2:
                yield {}

    ramp = bench.range_test.record(train, sweep, 0, length=0.75)
    rates = np.geomspace(RATES[0], RATES[-1], 150)
    losses = 9 * np.cumprod([1, *(1 - 2 * rates) ** 2])
    taken = (losses > 40).argmax()
    assert ramp == (pytest.approx(rates[:taken]), pytest.approx(losses[:taken], rel=1e-6), 200)


def test_the_range_tests_rules_and_cost(bench, sweep):
    losses = [9.0, 8.9, 8.5, 6, 3, 2.5, 2.2, 2.1, 2, 7]
    ramp = bench.range_test.Ramp(list(range(10)), losses, full_steps=40)
    tests = (
        bench.range_test.RangeTest(1, 0, rule, 0.1) for rule in ("steepest", "lowest", "valley")
    )
    assert [test.pick(ramp) for test in tests] == pytest.approx([0.3, 0.8, 0.5])
    answer = bench.peers.after_ramp(
        bench.replay.Replay(sweep, 0), ramp, 0.3, bench.peers.Grid(1, 1)
    )
    assert (answer.rate, answer.cost) == pytest.approx((0.3, 1.25))


def test_each_task_is_in_one_group(bench):
    pytest.importorskip("torch")
    tasks = importlib.import_module("training.tasks").TASKS
    assert sorted(bench.groups.TUNED + bench.groups.UNSEEN) == sorted(tasks)


def test_groups_and_tasks_mix(bench):
    assert bench.groups.tasks(["vit", "tuned", "vae"]) == ["vit", *bench.groups.TUNED]


def test_compare_prints_a_row_for_each_search(sweep, tmp_path):
    fields = {name: value for name, value in vars(sweep).items() if name != "name"}
    np.savez(tmp_path / "vit.npz", **fields)
    command = [sys.executable, "-m", "benchmarks.training.compare", tmp_path, "--tasks", "vit"]
    command += ["--searches", "usual", "halfstep-current", "--jobs", "1"]
    printed = subprocess.check_output(command, cwd=ROOT, text=True)
    assert re.search(r"the usual rate +\| +1\.0 \| +1\.0 \| +0\.0%", printed)
    assert re.search(r"halfstep +(\| +[\d.]+ ){2}\| +0\.0%", printed)


def test_a_ladder_is_judged_at_its_target(bench):
    ladders = importlib.import_module("training.ladders.compare")
    rates, sweeps = 2.0 ** np.arange(-18, 0, 0.5), {}
    for size in (1, 2, 4, 16):
        ends = np.minimum(1 + np.log2(rates * size * 256) ** 2 / 16, 10)
        train = (ends[:, None] + (10 - ends[:, None]) * 0.7 ** np.arange(1, 101))[:, None]
        sweeps[size] = bench.sweep.Sweep("known", rates, 1.0, 10.0, 10.0, train, train[..., 24::25])
    score = ladders.judge(ladders.Ladder("known", "width", (1, 2, 4), 16, {}), sweeps, 0)
    assert score.reuse_best == pytest.approx(0.25)
    assert score.halfstep < 0.07
    assert (score.refused, score.diverged, score.in_range) == (False, False, True)
    assert not ladders.holds_a_best(sweeps[16], 2**-11, 2**-9)
    assert not ladders.holds_a_best(sweeps[16], 2**-14, 2**-10)
