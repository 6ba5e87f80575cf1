"""What a study costs, and what it does within a budget."""

import time

import pytest
from curves import classifier, descent, dying

from halfstep.studies import InputError, tune


def counted(train, steps):
    def counting(step_size):
        for loss in train(step_size):
            steps.append(step_size)
            yield loss

    return counting


@pytest.mark.parametrize("search", ["edge", "grid", {"name": "hyperband", "rungs": 3}])
def test_every_step_that_was_run_is_counted(search):
    steps = []
    result = tune(counted(dying, steps), search=search)
    assert result.total_steps == len(steps)
    assert result.runs == len(steps) / 200


@pytest.mark.parametrize("name", ["edge", "grid", "random", "hyperband"])
@pytest.mark.parametrize("most", [1, 3, 4.5])
def test_max_runs_is_never_overrun(name, most):
    steps = []
    result = tune(counted(classifier, steps), search={"name": name, "max_runs": most})
    assert most - 1 <= len(steps) / 400 <= most + 0.05
    assert (result.complete, result.ended_by) == (False, "budget")


def test_a_small_budget_goes_to_the_recommendation_first():
    whole = tune(classifier, search={"current": 0.004})
    short = tune(classifier, search={"current": 0.004, "max_runs": 4})
    assert whole.runs > 4
    assert short.score.at_recommended <= 1.05 * whole.score.at_recommended


def test_one_budget_covers_all_of_a_jobs_studies():
    settings = {"space": {"beta": [0.1, 0.3, 0.5, 0.7, 0.9]}}
    spec = {"problem": "quadratic", "optimizer": "momentum", "hyperparameters": settings}
    result = tune(spec, search={"max_runs": 14})
    assert 6 < result.runs <= 14
    assert (result.complete, len(result.details["settings"]) < 5) == (False, True)


def test_no_run_is_begun_that_the_time_would_cut_off(monkeypatch):
    clock = [time.time()]
    monkeypatch.setattr(time, "time", lambda: clock[0])

    def train(step_size):
        for loss in descent(steps=100)(step_size):
            clock[0] += 1
            yield loss

    result = tune(train, search={"budget": 250})
    assert [trial.steps for trial in result.history] == [100, 100]
    assert result.ended_by == "budget"


def test_a_curve_that_shows_the_start_needs_no_probe():
    assert "baseline" not in {trial.purpose for trial in tune(dying).history}


def test_probes_use_up_none_of_a_grids_trials():
    def by_epoch(step_size):
        return list(descent(100)(step_size))[29::30]

    values = [1e-3, 3e-3, 0.01, 0.03]
    result = tune(by_epoch, search={"name": "grid", "values": values, "max_trials": 4})
    assert [trial.step_size for trial in result.history if trial.purpose == "search"] == values
    assert result.trials > 4


def test_a_current_step_size_outside_the_bounds_is_refused():
    with pytest.raises(InputError, match=r"search\.current: must lie between"):
        tune(dying, search={"current": 1, "high": 0.1})
