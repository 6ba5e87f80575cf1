"""Trials as lanes: their losses, their pauses, and what the runner tells a search."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from engine_cases import PROBLEMS, run, runner, sparse_table, table
from hypothesis import given
from hypothesis import strategies as st

from halfstep.optimizers.batches import Batches
from halfstep.optimizers.errors import InputError
from halfstep.studies import tune
from halfstep.studies.runners.builtin.meter import checkpoints
from halfstep.studies.runners.builtin.single_run import run_once
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.search.tasks import Task

UNIT = {"name": "quadratic", "eigenvalues": [1]}


def one(lanes, step_size, seed=0, steps=None, **more):
    [(_, losses)] = lanes.run([Task(0, step_size, seed, steps or lanes.spec.steps, **more)])
    return losses


@given(st.integers(1, 10**8))
def test_checkpoints_are_few_and_see_both_phases_at_the_end(steps):
    marks = checkpoints(steps)
    assert marks == sorted(set(marks))
    assert (marks[0], marks[-1]) == (1, steps)
    assert len(marks) < 50
    late = [mark for mark in marks if mark > 0.9 * steps]
    assert steps < 100 or (len(late) >= 10 and len({mark % 2 for mark in late}) == 2)


def test_an_epoch_takes_each_row_at_most_once_and_batches_follow_from_the_step():
    batches = Batches(rows=103, size=10, seed=4)
    first, second = (np.concatenate([batches.at(at + k) for k in range(10)]) for at in (0, 10))
    assert len(set(first)) == len(set(second)) == 100
    assert set(first) != set(second)
    assert (Batches(103, 10, seed=4).at(13) == second[30:40]).all()


def test_losses_follow_the_closed_form():
    losses = one(runner(UNIT), 0.001)
    assert (losses.ending, losses.start, losses.steps) == ("complete", 0.5, 1000)
    steps, values = np.array(losses.curve).T
    # Each point is the mean of a stretch.
    assert values == pytest.approx(0.999 ** (2 * steps) / 2, rel=5e-3)
    assert losses.final == pytest.approx(0.999**2000 / 2)


def test_a_lane_leaves_at_its_ceiling_or_when_it_overflows():
    stopped, overflown = one(runner(UNIT), 3, ceiling=1e6), one(runner(UNIT), 1e30)
    assert (stopped.ending, overflown.ending) == ("stopped", "not_finite")
    assert stopped.final > 1e6
    assert max(stopped.steps, overflown.steps) < 30


@pytest.mark.parametrize("optimizer", ["adam", "polyak", {"name": "momentum", "average": True}])
def test_a_lane_goes_on_unchanged_when_its_neighbour_is_pruned(optimizer):
    lanes = runner(*PROBLEMS["logistic"], optimizer=optimizer, batch_size=7, steps=300)
    tasks = [Task(k, size, 0, 300, checkpoints=(30, 90)) for k, size in enumerate([0.1, 0.2])]
    monitor = Monitor(report=lambda task, losses: task.number == 0 or losses.steps < 90)
    ended = {task.number: losses for task, losses in lanes.run(tasks, monitor)}
    assert (ended[1].ending, ended[1].steps) == ("pruned", 90)
    straight = one(lanes, 0.1)
    for field in "count", "final", "mean", "tail", "scatter":
        assert getattr(ended[0], field) == pytest.approx(getattr(straight, field), rel=1e-10)


def test_a_seed_changes_the_mini_batches_and_nothing_else():
    noisy, full = (runner(*PROBLEMS["mlp"], batch_size=size, steps=20) for size in (8, 60))
    assert (noisy.traits.stochastic, full.traits.stochastic) == (True, False)
    assert one(noisy, 0.1, seed=1) == one(noisy, 0.1, seed=1) != one(noisy, 0.1, seed=2)
    assert one(noisy, 0.1, seed=1).start == one(noisy, 0.1, seed=2).start
    assert one(full, 0.1, seed=1) == one(full, 0.1, seed=2)


def test_on_much_data_the_ends_are_exact_and_the_losses_between_are_close():
    lanes = runner("logistic", table("sign", rows=60_000), batch_size=16, steps=200)
    assert lanes.lockstep.meter._sample is not None
    losses, trace = one(lanes, 0.1), run_once(lanes, 0.1).trace
    assert [losses.start, losses.final] == pytest.approx([np.log(2), trace.loss[-1]], rel=1e-12)
    shared = {step: loss for step, loss in losses.curve if step in trace.step}
    assert len(shared) > 8
    assert list(shared.values()) == pytest.approx(
        np.interp(list(shared), trace.step, trace.loss), abs=0.01
    )
    network = runner("mlp", table("number", rows=60_000), batch_size=16, steps=200)
    idle = one(network, 1e-25)
    assert [idle.peak, idle.tail] == pytest.approx([idle.start] * 2, rel=1e-14)


def test_a_sampled_loss_stays_in_proportion_far_below_the_start():
    features, target = table("number", rows=60_000)
    data = features, 100 + 30 * features[:, 0] + target / 10
    lanes, short = (runner("mlp", data, batch_size=16, steps=steps) for steps in (900, 300))
    task, stop = Task(0, 1e-4, 0, 900, checkpoints=(300,)), Monitor(report=lambda *_: False)
    [(_, so_far)] = lanes.run([task], stop)
    assert so_far.final == pytest.approx(one(short, 1e-4).final, rel=0.2)


@pytest.mark.parametrize("name", ["formula", "softmax, sparse", "least_squares, penalised"])
def test_the_portable_part_survives_pickling_and_can_be_cancelled(name):
    lanes = runner(*PROBLEMS[name], steps=30)
    tasks = [Task(0, 0.01, 0, 30)]
    expected = list(lanes.run(tasks))
    portable = pickle.loads(pickle.dumps(lanes.lockstep))
    assert portable(tasks, Monitor()) == expected
    [(_, cancelled)] = portable(tasks, Monitor(cancelled=lambda: True))
    assert (cancelled.ending, cancelled.steps) == ("abandoned", 0)


@pytest.mark.parametrize(("optimizer", "binding", "idle"), [("polyak", 0.1, 0.6), ("armijo", 1, 3)])
def test_a_limit_that_never_binds_is_saturated(optimizer, binding, idle):
    lanes = runner(UNIT, optimizer=optimizer)
    assert [one(lanes, size).saturated for size in (binding, idle)] == [False, True]


@pytest.mark.parametrize(
    ("optimizer", "edge"), [("gd", 2), ("momentum", 3.8), ("nesterov", 19 / 14)]
)
def test_the_guess_is_the_edge_of_least_squares(optimizer, edge):
    features, target = table("number", rows=400, columns=90)
    design = np.column_stack([features, np.ones(400)])
    largest = np.linalg.eigvalsh(design.T @ design / 400)[-1]
    traits = runner("least_squares", (features, target), optimizer=optimizer).traits
    assert (traits.sharp, traits.quadratic) == (True, True)
    assert traits.guess == pytest.approx(edge / largest, rel=1e-6)


def test_the_guess_leaves_out_a_variable_that_never_moves():
    traits = runner({"name": "quadratic", "eigenvalues": [1, 100], "x0": [1, 0]}).traits
    assert traits.guess == pytest.approx(2)


@pytest.mark.parametrize(
    ("expression", "sharp", "quadratic"),
    [
        ("(x1 - x2)^2/3 + x1*x1", True, True),
        ("x1^4", True, False),
        ("sqrt(1 + x1^2)", False, False),
    ],
)
def test_a_polynomials_edge_is_sharp(expression, sharp, quadratic):
    traits = runner({"name": "formula", "expression": expression}).traits
    assert (traits.sharp, traits.quadratic) == (sharp, quadratic)


@pytest.mark.parametrize("optimizer", ["polyak", "adagrad", "armijo"])
def test_where_nothing_diverges_there_is_no_edge_and_an_ordinary_step_size(optimizer):
    result = tune({"problem": {"name": "quadratic", "eigenvalues": [2]}, "optimizer": optimizer})
    assert (result.outcome, result.gamma_div) == ("no_edge", None)
    assert 1e-3 < result.recommended < 10
    assert result.loss.at_recommended < 1e-3


def test_a_relu_network_that_dies_near_chance_has_diverged():
    features = np.random.default_rng(0).uniform(0, 1, (200, 3))
    data = features, 1.0 * (features[:, 0] > np.median(features[:, 0]))
    problem, steps = {"name": "mlp", "hidden": [4]}, 300
    dead = run(problem, data, optimizer={"name": "adam", "step_size": 3}, steps=steps)
    first = np.reshape(dead.x[:16], (4, 4))
    assert (features @ first[:, :3].T + first[:, 3]).max() < 0
    assert dead.loss == pytest.approx(np.log(2), rel=1e-3)
    assert dead.loss < dead.trace.loss[0]
    grid = {"name": "grid", "values": [0.03, 3]}
    result = tune(
        {
            "problem": {**problem, "dataset": data},
            "optimizer": "adam",
            "search": grid,
            "steps": steps,
        }
    )
    assert [trial.verdict for trial in result.history[:2]] == ["stable", "diverged"]
    assert result.loss.at_recommended < 0.1


def test_wide_sparse_features_stay_sparse():
    data = sparse_table(rows=20_000, columns=20_000, density=0.0005)
    tracemalloc.start()
    losses = one(runner("least_squares", data, steps=5), 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert losses.final < losses.start
    assert peak < 50e6


def test_the_held_out_loss_is_on_other_rows_and_has_no_penalty():
    features, target = np.eye(40), np.resize([1.0, -1.0], 40)
    problem = {"name": "least_squares", "intercept": False, "l2": 0.01}
    lanes = runner(problem, (features, target), validation=0.25)
    assert np.count_nonzero(run_once(lanes, 1.0).x) == 30
    assert one(lanes, 1.0).score.tail == pytest.approx(0.5)


@pytest.mark.parametrize(("problem", "data"), [("rosenbrock", None), ("logistic", table("sign"))])
def test_validation_needs_rows_on_both_sides(problem, data):
    with pytest.raises(InputError, match="validation"):
        runner(problem, data, validation=0.001)


def test_a_variant_does_not_read_the_data_again():
    lanes = runner("logistic", table("sign"))
    problem = lanes.spec.problem.model_copy(update={"l2": 5.0})
    spec = lanes.spec.model_copy(update={"problem": problem})
    variant = lanes.variant(spec, replace(lanes.site, dataset=None, kept={}))
    assert one(variant, 0.1).final > one(lanes, 0.1).final


def test_the_readers_errors_name_the_specs_field():
    with pytest.raises(InputError, match=r"^problem\.target: "):
        runner("logistic", table("class"))
