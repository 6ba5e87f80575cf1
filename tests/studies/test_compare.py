import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from halfstep.optimizers import minimize
from halfstep.optimizers.catalog import OPTIMIZERS
from halfstep.studies import InputError, tune
from halfstep.studies.kinds.compare.ranking import Curves, Line
from halfstep.studies.kinds.result import read_result
from halfstep.studies.report.presentation import in_words, with_figures
from halfstep.studies.storage.store import open_store

dense = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/comparisons.py"))


def compare(problem, optimizers=None, **fields):
    return tune({"problem": problem}, kind="compare", optimizers=optimizers, **fields)


def by_label(result):
    return {entry.label: entry for entry in result.ranking}


@pytest.fixture(scope="module")
def result():
    return compare("rosenbrock", steps=100)


def test_every_method_that_applies_is_ranked(result):
    names = {entry.optimizer["name"] for entry in result.ranking}
    assert {*names, *result.left_out} == set(OPTIMIZERS.parts)
    assert list(result.left_out) == ["frank_wolfe"]
    entries, ranks = by_label(result), [entry.rank for entry in result.ranking]
    assert entries["newton"].rank < entries["gd"].rank
    assert ranks == [ranks.index(rank) + 1 for rank in sorted(ranks)]
    assert sorted(entry.rank_by_time for entry in result.ranking) == list(range(1, len(ranks) + 1))
    assert result.best == result.winners[0] == result.ranking[0].label
    json.dumps(result.model_dump(), allow_nan=False)


def test_a_run_at_the_step_size_shown_gives_the_figures_shown(result):
    for entry in result.ranking:
        optimizer = {**entry.optimizer, "step_size": entry.step_size}
        run = minimize("rosenbrock", optimizer=optimizer, steps=100)
        assert run.loss == entry.loss
        if entry.steps_to_target:
            there = np.array(run.trace.loss) <= result.target_loss
            assert (there.argmax(), there[-1]) == (entry.steps_to_target, True)


@pytest.mark.parametrize("name", ["quadratic", "box", "l1_ball"])
def test_no_dense_sweep_does_much_better_and_a_moved_start_keeps_the_order(name):
    spec = {**dense.PROBLEMS[name], "steps": 60}
    field = ["gd", "momentum", "armijo", *["adagrad", "adam"] * (name != "l1_ball")]
    one, other = (tune(s, kind="compare", optimizers=field) for s in (spec, dense.moved(spec)))
    assert np.max([*dense.ratios(spec, one).values()]) <= 1.5
    assert dense.swaps(one, other) == []


@pytest.mark.parametrize("name", ["armijo", "fista"])
def test_tuning_is_no_worse_than_the_default(name):
    result = compare("toy_net", [name], steps=100)
    losses = np.array(minimize("toy_net", optimizer=name, steps=100).trace.loss)
    assert result.ranking[0].steps_to_target <= np.flatnonzero(losses <= result.target_loss)[0]


def test_not_even_a_default_crosses_the_bounds():
    result = compare("quadratic", ["armijo"], steps=30, search={"name": "edge", "high": 0.01})
    assert result.ranking[0].step_size == 0.01


def test_a_lucky_hit_wins_nothing():
    result = compare("kink", [{"name": "gd", "step_size": 0.5}, "gd", "bfgs"], steps=200)
    lucky = by_label(result)["gd (step_size=0.5)"]
    assert (lucky.loss, lucky.steps_to_target, set(lucky.steps_in_repeats)) == (0, 2, {None})
    assert (result.winners, result.ranking[-1]) == (["bfgs"], lucky)


def test_the_last_digit_names_no_winner():
    steps = np.arange(1001)
    slow, quick = (
        Curves(steps, (end + 0.4 * rate**steps)[None], noisy=False)
        for end, rate in [(1.876, 0.9), (1.877, 0.8)]
    )
    line = Line.of(2.276, [slow, quick])
    assert line.standing(slow) < line.standing(quick)
    assert line.ranks([slow, quick]) == [1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_noise_names_no_winner(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(200, 3))
    table = {"name": "least_squares", "dataset": (features, features.sum(1) + rng.normal(size=200))}
    twins = ["gd", {"name": "momentum", "beta": 0.05}]
    result = compare(table, twins, batch_size=8, steps=200, seed=seed)
    assert sorted(result.winners) == ["gd", "momentum"]
    assert in_words(result).headline.startswith("No clear winner")


@pytest.mark.parametrize("expression", ["-x1^2", "x1^2 - x2^2", "x1 + x2^2", "x1*x2", "x1^3"])
@pytest.mark.parametrize("field", [["bfgs"], ["gd", "adam"]])
def test_a_loss_with_no_minimum_gets_no_answer(expression, field):
    result = compare({"name": "formula", "expression": expression}, field, steps=30)
    assert result.best is None
    assert "no minimum" in in_words(result).reason


@pytest.mark.parametrize("expression", ["exp(-x1)", "(x1 - 1e6)^2 - 1e12", "x1^3 - 2*x1"])
def test_a_far_floor_or_a_local_minimum_is_an_answer(expression):
    assert compare({"name": "formula", "expression": expression}, ["newton"]).best == "newton"


def test_a_start_at_the_minimum_ranks_nothing():
    result = compare({"name": "quadratic", "x0": [0, 0]}, ["gd", "newton"], steps=20)
    assert result.best is None
    assert "minimum already" in result.reason


def test_polyak_is_shown_without_a_cap_too():
    raised = {"name": "quadratic", "eigenvalues": [2], "offset": 0.001}
    result = compare(raised, [{"name": "polyak", "epsilon": 1e-4}], steps=150)
    capped, free = result.ranking
    assert (capped.label, free.label, free.step_size) == ("polyak (tuned cap)", "polyak", None)
    assert max(free.run.trace.step_size) > 5 > capped.step_size
    assert any("f_star = 0 is too low" in note for note in in_words(result).notes)


def test_a_given_step_size_is_not_tuned_and_a_diverged_run_comes_last(tmp_path):
    listed = [{"name": "gd", "step_size": 1}, {"name": "gd", "step_size": 1e-3}, "adam", "adam"]
    path = tmp_path / "trials.db"
    result = compare("rosenbrock", listed, steps=300, storage=path, study_name="c")
    ranks = [(entry.label, entry.rank) for entry in result.ranking]
    assert ranks == [("adam", 1), ("gd (step_size=0.001)", 2), ("gd (step_size=1)", None)]
    assert result.ranking[1].loss == minimize("rosenbrock", optimizer=listed[1], steps=300).loss
    with open_store(str(path)) as store:
        assert (list(store.studies("c")), store.count("c")) == (["c/adam"], result.trials)


def test_a_listed_method_that_does_not_apply_is_refused():
    with pytest.raises(InputError, match=r"optimizers\.1: .*bounded"):
        compare("rosenbrock", ["gd", "frank_wolfe"])


def test_like_reasons_for_leaving_out_are_given_once():
    result = tune(dense.PROBLEMS["l1_ball"], kind="compare", steps=5)
    notes = [note for note in in_words(result).notes if note.startswith("Left out")]
    assert (len(result.left_out), len(notes)) == (7, 2)
    assert all(name in " ".join(notes) for name in result.left_out)


@pytest.mark.parametrize("runs", [1, 12, 40, 300])
def test_one_budget_of_runs_covers_the_whole_job(runs):
    search = {"name": "edge", "max_runs": runs}
    result = compare("quadratic", ["gd", "momentum", "adam"], steps=50, search=search)
    assert result.total_steps <= runs * 50 + 5
    assert "ended early" in in_words(result).headline
    assert runs < 40 or all(entry.rank for entry in result.ranking)


def test_a_budget_of_time_also_ends_a_run_at_a_given_step_size():
    given = [{"name": "gd", "step_size": 1e-4}, "adam"]
    result = compare("rosenbrock", given, steps=10**8, search={"name": "edge", "budget": 0.2})
    assert (result.complete, result.best) == (False, None)


def test_a_winner_that_was_not_repeated_says_so():
    result = compare("kink", ["bfgs"], steps=5, search={"name": "edge", "max_runs": 1})
    assert in_words(result).headline.endswith("(ended early, not confirmed)")


def test_a_result_without_the_newer_fields_is_shown(result):
    newer = {"winners", "reason", "complete", "holds_for"}
    stored = result.model_dump(mode="json", exclude=newer)
    for rank, entry in enumerate(stored["ranking"], 1):
        del entry["steps_in_repeats"], entry["complete"]
        entry["rank"] = rank
    stored["ranking"][-1]["study"] = by_label(result)["gd"].study.model_dump() | {"complete": False}
    headline = with_figures(read_result(stored), []).headline
    assert headline.startswith(f"Use {result.best}")
    assert headline.endswith("(ended early)")


def test_showing_a_comparison_loads_no_runner():
    code = "import sys, halfstep.studies.report.presentation; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "compare.result" in loaded
    assert "studies.runners" not in loaded
