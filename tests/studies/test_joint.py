"""The step size searched together with other settings, on training whose truth is known."""

import math
import random
from itertools import count

import optuna
import pytest
from joint_training import SPACE, STEPS, assert_checked, edge, search, train, truth


@pytest.mark.parametrize("seed", range(4))
def test_it_comes_near_the_best_setting_within_its_budget(seed):
    result = search(seed=seed)
    found, alone = result.details["setting"], result.details["rate_alone"]
    assert truth(result.recommended, **found) < 1.06
    assert_checked(result)
    assert result.complete
    assert sum(trial.steps for trial in result.history) / STEPS == pytest.approx(result.runs)
    assert result.runs <= 20.05
    assert alone["setting"] == {"wd": 1e-3, "warmup": 0, "idle": 0.5}
    gain = truth(alone["step_size"], **alone["setting"]) - truth(result.recommended, **found)
    assert result.details["gain"] == pytest.approx(gain, abs=0.03)
    assert result.current.step_size == 1e-3


def test_a_setting_that_does_nothing_is_said_to_matter_least():
    importances = search(runs=30).details["importances"]
    assert sum(importances.values()) == pytest.approx(1)
    assert importances["idle"] < min(0.05, importances["wd"], importances["step_size"])


def test_one_optuna_study_holds_all_the_parameters(tmp_path):
    result = search(storage=tmp_path / "trials.db", study_name="joint")
    storage = optuna.storages.RDBStorage(f"sqlite:///{tmp_path / 'trials.db'}")
    try:
        assert optuna.get_all_study_names(storage) == ["joint"]
        study = optuna.load_study(study_name="joint", storage=storage)
        for stored, trial in zip(study.trials, result.history, strict=True):
            params = {"step_size": trial.step_size, **trial.setting}
            assert stored.params == ({} if trial.purpose in ("baseline", "check") else params)
        assert set(optuna.importance.get_param_importances(study)) == {"step_size", *SPACE}
    finally:
        storage.engine.dispose()


@pytest.mark.parametrize("killed_at", [3, 12, 19])
def test_it_goes_on_from_its_finished_trials(tmp_path, killed_at):
    calls, whole = count(1), search()

    def killed(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5):
        if next(calls) == killed_at:
            raise KeyboardInterrupt
        return train(step_size, seed, wd, warmup, idle)

    where = {"storage": tmp_path / "trials.db", "study_name": "joint"}
    with pytest.raises(KeyboardInterrupt):
        search(killed, **where)
    result = search(killed, resume=True, **where)
    assert next(calls) == result.trials + 2
    assert (result.recommended, result.details) == (whole.recommended, whole.details)


def test_a_larger_budget_goes_on_searching(tmp_path):
    where = {"storage": tmp_path / "trials.db", "study_name": "joint"}
    first, second = search(runs=12, **where), search(runs=24, resume=True, **where)
    assert [t.step_size for t in second.history[: first.trials]] == [
        t.step_size for t in first.history
    ]
    assert 20 < second.runs <= 24.05
    assert_checked(second)


@pytest.mark.parametrize("crashing", [500, 0], ids=["elsewhere", "at the start"])
def test_a_setting_that_crashes_fails_alone(crashing):
    def fragile(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5):
        if warmup == crashing:
            raise MemoryError("out of memory")
        return train(step_size, seed, wd, warmup, idle)

    result = search(fragile)
    assert_checked(result)
    assert result.complete
    assert truth(result.recommended, **result.details["setting"]) < 1.15
    assert all((t.verdict == "failed") == (t.setting["warmup"] == crashing) for t in result.history)
    failed = any(trial.verdict == "failed" for trial in result.history)
    assert failed == any("out of memory" in note for note in result.notes)


def test_code_that_breaks_midway_ends_the_search():
    calls = count()

    def breaks(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5):
        if next(calls) > 13:
            raise OSError("disk full")
        return train(step_size, seed, wd, warmup, idle)

    result = search(breaks)
    assert result.ended_by == "failures"
    assert result.trials < 22
    assert result.details["setting"] == result.details["rate_alone"]["setting"]


def test_a_setting_that_makes_runs_longer_is_not_stopped_for_it():
    def batched(step_size, seed=0, batch=64):
        return train(step_size, seed, wd=0.1 * (16 / batch) ** 3, steps=2560 // batch)

    result = search(batched, {"batch": [16, 32, 64]})
    assert result.details["setting"] == {"batch": 16}
    assert result.runs <= 20.05


def test_a_dead_network_of_another_setting_is_not_called_stable():
    def dies(step_size, seed=0, norm="batch"):
        if norm == "batch":
            return train(step_size, seed)
        return [
            {"loss": (loss := 3.5 + 0.5 / step), "val_loss": loss} for step in range(1, STEPS + 1)
        ]

    result = search(dies, {"norm": ["batch", "none"]})
    dead = [t for t in result.history if t.setting["norm"] == "none" and t.step_size > 2e-3]
    assert result.details["setting"] == {"norm": "batch"}
    assert "stable" not in {trial.verdict for trial in dead}


def test_a_higher_score_can_be_better_and_only_a_final_one_given():
    def final(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5):
        *_, last = train(step_size, seed, wd, warmup, idle)
        return {"loss": last["loss"] if step_size > 1e-7 else 4.0, "accuracy": 1 / last["val_loss"]}

    result = search(final, runs=30, metric="accuracy")
    assert_checked(result)
    assert result.details["gain"] > 0.1
    assert result.runs <= 30.05


SAMPLERS = {
    "tpe": lambda: "tpe",
    "random": lambda: "random",
    "own": lambda: optuna.samplers.TPESampler(seed=0),
    "own grid": lambda: optuna.samplers.GridSampler(
        {"step_size": [0.004], "wd": [0.01, 0.1], "warmup": [100, 500], "idle": [0.5]}, seed=0
    ),
}


@pytest.mark.parametrize("sampler", SAMPLERS.values(), ids=SAMPLERS)
def test_optunas_samplers_go_on_from_the_first_trials(sampler):
    result = search(sampler=sampler())
    assert_checked(result)
    assert result.details["gain"] > 0.05


def test_a_grid_tries_every_setting_once():
    space = {"wd": [1e-3, 1e-2, 0.1], "warmup": [0, 100]}
    result = search(space=space, runs=None, sampler="grid")
    drawn = [tuple(t.setting.values()) for t in result.history if t.purpose == "explore"]
    assert len(drawn) == len(set(drawn)) == 5
    assert result.details["setting"] == {"wd": 0.1, "warmup": 100}


def test_parallel_runs_differ_and_keep_the_budget():
    result = search(runs=24, search={"width": 4})
    drawn = [(t.step_size, *t.setting.values()) for t in result.history if t.purpose == "explore"]
    assert len(set(drawn)) == len(drawn) > 6
    assert result.runs <= 24.05
    assert_checked(result)


@pytest.mark.parametrize("case", range(12))
def test_any_training_gets_a_checked_answer_or_none_within_its_budget(case):
    draw = random.Random(case)
    steps, noise = draw.choice([1, 3, 12, 40]), draw.choice([0, 0.01, 0.2])
    crashes, raises = draw.choice([0, 0, 0.2]), draw.random() < 0.3
    keys, runs = draw.choice([["loss"], ["val_loss"], ["loss", "val_loss"]]), draw.randint(12, 24)
    space = {
        "wd": draw.choice([SPACE["wd"], [0.1], [1e-3, 0.1]]),
        "warmup": SPACE["warmup"],
        "idle": draw.choice([{"low": 1, "high": 4}, ["a", None, [1, 2]], [True, 1]]),
    }

    def code(step_size, wd, warmup, idle, seed=0):
        if draw.random() < crashes or (raises and step_size >= edge(warmup)):
            raise FloatingPointError
        reports = list(train(step_size, seed, wd, warmup, idle, noise))[
            STEPS // steps - 1 :: STEPS // steps
        ]
        pace = min(step_size / 1e-4, 1)
        return [{key: 4 + pace * (report[key] - 4) for key in keys} for report in reports]

    fields = {"current": draw.choice([None, 1e-5, 0.3]), "width": draw.choice([None, None, 3])}
    result = search(code, space, runs, search=fields, metric="loss" if keys == ["loss"] else None)
    assert result.runs <= runs + 0.05
    if result.recommended:
        setting = result.details["setting"]
        assert result.recommended < edge(setting["warmup"])
        assert result.recommended <= (result.gamma_div or math.inf) / 2
        assert any(
            (trial.step_size, trial.setting, trial.verdict)
            == (result.recommended, setting, "stable")
            for trial in result.history
        )


@pytest.mark.parametrize(("current", "begins_at"), [(None, 1e-4), (0, 0), (0.01, 0.01)])
def test_it_begins_at_the_value_in_use_or_says_where_else(current, begins_at):
    def off(step_size, seed=0, wd=0.0):
        return train(step_size, seed, wd + 1e-5)

    result = search(off, {"wd": SPACE["wd"] | {"current": current}}, runs=12)
    assert result.details["rate_alone"]["setting"] == {"wd": begins_at}
    assert any("began at wd = 0.0001" in note for note in result.notes) == (current is None)
    assert 0.01 <= result.details["setting"]["wd"] <= 1


@pytest.mark.parametrize("seed", range(3))
def test_every_name_is_moved(seed):
    def code(step_size, wd, warmup, act, layers, seed=0):
        return train(step_size, seed, wd, warmup)

    space = {
        "wd": SPACE["wd"],
        "warmup": SPACE["warmup"],
        "act": ["relu", "tanh"],
        "layers": [1, 2],
    }
    history = search(code, space, runs=15, seed=seed).history
    assert all(len({trial.setting[name] for trial in history}) > 1 for name in space)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("values", [["relu", "tanh", "gelu"], [1, 2, 3]])
def test_the_smallest_budget_tries_other_values_of_a_list(seed, values):
    def code(step_size, idle):
        return train(step_size, noise=0)

    result = search(code, {"idle": values}, runs=9, seed=seed, search={"current": 1e-5})
    drawn = [trial.setting for trial in result.history if trial.purpose == "explore"]
    assert drawn[0] != result.details["rate_alone"]["setting"]
    assert len(drawn) >= 2
    assert result.runs <= 9.05


def test_code_that_fails_at_every_other_setting_is_not_launched_on_and_on():
    def code(step_size, width=0):
        return train(step_size, idle=range(width))

    result = search(code, {"width": {"low": 0.0, "high": 1e3, "current": 0}})
    assert result.reason.startswith("The code failed at every other setting")
    assert sum(trial.verdict == "failed" for trial in result.history) <= 8
    assert "importances" not in result.details
    assert result.recommended
