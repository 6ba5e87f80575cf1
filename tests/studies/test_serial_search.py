"""The search that runs one trial at a time keeps its promises in few runs."""

import math

import numpy as np
import pytest
from curves import descent, holds
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies import tune
from halfstep.studies.analysis.losses import summarise
from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.plan import Plan, Proposal
from halfstep.studies.search.refinement import Refinement
from halfstep.studies.search.settings import Edge
from halfstep.studies.search.tasks import Task, Traits

SERIAL = {"name": "edge", "width": 1}


def valley(best, edge):
    """Training that ends lowest at `best`, and at a NaN above `edge`."""

    def train(step_size):
        if step_size > edge:
            return [1 + step_size, math.nan]
        speed, floor = 4 * step_size / best, 0.07 * min(step_size / best, 3)
        return [1 + (1 - floor) * math.expm1(-speed * k / 100) for k in range(100)]

    return train


@given(st.floats(-4.5, -1), st.floats(1.2, 4))
def test_the_edge_and_the_best_step_size_are_found_wherever_they_lie(exponent, octaves):
    best = 10**exponent
    train = valley(best, best * 2**octaves)
    result = tune(train, steps=100)
    assert holds(result, best * 2**octaves)
    assert result.gamma_div <= 1.25 * result.largest_stable
    assert result.gamma_half in {trial.step_size for trial in result.history}
    assert {t.seed for t in result.history if t.step_size == result.recommended} == {0, 1, 2}
    least = min(train(size)[-1] for size in np.geomspace(best / 8, result.gamma_half))
    assert result.loss.at_recommended <= least + 0.02
    assert result.total_steps <= 13 * 100


def test_a_run_that_is_still_falling_needs_no_run_below_it():
    def train(step_size):
        return [math.nan] if step_size > 3e-3 else descent(200, steps=10)(step_size)

    searched = [t.step_size for t in tune(train).history if t.purpose != "baseline"]
    assert min(searched) == searched[0] == 2**-10


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "rmsprop", "adam"])
def test_it_does_as_well_as_a_dense_grid_on_mini_batches(optimizer):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((200, 5)) * [0.3, 1, 1, 2, 4]
    data = features, features.sum(axis=1) + rng.standard_normal(200)
    spec = {"problem": {"name": "least_squares", "dataset": data}, "optimizer": optimizer}
    spec |= {"batch_size": 16, "steps": 300}
    grid = {"name": "grid", "values": np.geomspace(1e-4, 1, 60).tolist()}
    serial, dense = tune(spec, search=SERIAL), tune(spec, search=grid)
    progress = [r.loss.start - r.loss.at_recommended for r in (serial, dense)]
    assert progress[0] >= 0.99 * progress[1]
    # Adam's edge lies fifteen octaves above its best step size here.
    assert serial.total_steps <= (16 if optimizer == "adam" else 14) * 300


@pytest.mark.parametrize("problem", ["rosenbrock", {"name": "quadratic", "eigenvalues": [1, 50]}])
def test_an_edge_is_approached_from_above_where_runs_blow_up_at_once(problem):
    search = SERIAL | {"tolerance": 0.25}
    result = tune({"problem": problem, "optimizer": "momentum"}, search=search)
    assert result.gamma_div <= 1.25 * result.largest_stable
    bracket = (result.largest_stable, result.gamma_div)
    last = max(trial.number for trial in result.history if trial.step_size in bracket)
    assert sum(trial.verdict == "stable" for trial in result.history[: last + 1]) == 2


def test_one_run_closes_the_bracket_after_a_further_seed_diverges():
    def train(step_size, seed):
        if seed == 2 and step_size > 0.9:
            return [0.5] * 300
        return descent()(step_size)

    result = tune(train)
    failed = next(t for t in result.history if t.seed == 2 and t.verdict == "diverged")
    later = [t.step_size for t in result.history[failed.number :] if t.purpose == "narrow"]
    assert result.gamma_div == failed.step_size == 1
    assert later == [result.largest_stable] == [2**-0.25]


def test_a_stopped_run_that_is_left_without_a_verdict_is_not_proposed_again():
    ledger = Ledger(Plan(Edge(), Traits(measures_start=True, stochastic=False), 100, 0))

    def enter(step_size, losses, ending="complete"):
        task = Task(len(ledger.entries), step_size, 0, 100)
        ledger.entries.append(Entry(Proposal("search", step_size), task))
        steps = range(1, len(losses) + 1)
        ledger.record(task.number, summarise(steps, losses, ending=ending, start=1.0))

    def work(step_size):
        if step_size == 2**-0.5:
            # Far too slight a rise for a verdict: its ceiling came from a run since overruled.
            enter(step_size, [1.0, 3.0], "stopped")
        else:
            enter(step_size, [1.0] * 100 if step_size >= 1 else np.exp(-step_size * np.arange(100)))

    work(0.5)
    work(1.0)
    while (proposals := Refinement(ledger).next_round()) and len(ledger.entries) < 30:
        work(proposals[0].step_size)
    stopped = [entry for entry in ledger.entries if entry.rungs[-1].ending == "stopped"]
    assert [ledger.verdict(entry) for entry in stopped] == ["pruned"]
    assert not proposals
    assert ledger.evidence.gamma_div == 1
