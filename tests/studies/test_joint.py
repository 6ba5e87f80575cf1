"""The step size searched together with other settings, on training whose truth is known."""

import math
import random
from itertools import count

import numpy as np
import optuna
import pytest

from halfstep.optimizers.errors import InputError
from halfstep.studies import tune

SPACE = {
    "wd": {"low": 1e-4, "high": 1.0, "log": True},
    "warmup": [0, 100, 500],
    "idle": {"low": 0.0, "high": 1.0},
}
STEPS = 40


def edge(warmup):
    return {0: 0.02, 100: 0.05, 500: 0.1}[warmup]


def truth(step_size, wd, warmup, idle=None):
    """The validation loss without noise: 1 at its best."""
    octaves = math.log2(step_size / (edge(warmup) / 8))
    return 1 + 0.03 * octaves**2 + 0.05 * math.log10(wd / 0.1) ** 2 + 0.1 * (warmup == 0)


def train(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5, noise=0.003, steps=STEPS):
    luck = random.Random(repr((step_size, seed, wd, warmup, idle))).gauss(0, noise)
    end = min(truth(step_size, wd, warmup), 3.9) + luck
    for step in range(1, steps + 1):
        left = math.exp(-6 * (step - 1) / steps)
        if step_size >= edge(warmup):
            yield {"loss": 4 * 3.0**step, "val_loss": 4 * 3.0**step}
        else:
            yield {"loss": 4 * left + 0.5 * (1 - left), "val_loss": 4 * left + end * (1 - left)}


def training(step_size, seed=0, wd=1e-3, warmup=0, idle=0.5):
    return train(step_size, seed, wd, warmup, idle)


def search(code=training, space=SPACE, runs=20, sampler=None, **fields):
    chosen = {"sampler": sampler} if isinstance(sampler, str) else {}
    return tune(
        code,
        hyperparameters={"space": space, **chosen},
        search={"current": 1e-3, "max_runs": runs, **fields.pop("search", {})},
        **({} if chosen else {"sampler": sampler}),
        **fields,
    )


def assert_checked(result):
    own = [trial for trial in result.history if trial.setting == result.details["setting"]]
    verdicts = {trial.step_size: trial.verdict for trial in own if trial.seed == own[0].seed}
    assert verdicts[result.recommended] == "stable"
    assert verdicts[result.gamma_div] == "diverged"
    assert result.recommended <= result.gamma_div / 2
    assert result.recommended < edge(result.details["setting"]["warmup"]) <= result.gamma_div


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


def test_a_setting_that_is_lucky_on_one_seed_does_not_win():
    def lucky(step_size, seed=0, trick=False):
        for report in train(step_size, seed, noise=0):
            shift = trick * (-0.2 if seed == 0 else 0.3) * (4 - report["loss"]) / 3.5
            yield report | {"val_loss": report["val_loss"] + shift * (report["loss"] <= 4)}

    result = search(lucky, {"trick": [False, True]})
    assert any(trial.setting["trick"] and trial.seed for trial in result.history)
    assert result.details["setting"] == {"trick": False}
    assert result.details["gain"] == 0


def test_noise_alone_shows_no_gain_in_the_mean():
    def noisy(step_size, seed=0, idle=0.5):
        return train(step_size, seed, idle=idle, noise=0.03)

    results = [search(noisy, {"idle": SPACE["idle"]}, seed=3 * seed) for seed in range(6)]
    assert np.mean([result.details["gain"] for result in results]) < 0.04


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


def test_code_that_always_crashes_is_an_error():
    def broken(step_size, wd, warmup, idle):
        raise OSError("no data")

    with pytest.raises(InputError, match="no data"):
        search(broken)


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


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"runs": 10}, "max_runs.*at least 11"),
        ({"search": {"max_trials": 5}}, "max_trials.*at least 11"),
    ],
)
def test_too_small_a_budget_is_refused_before_any_trial(fields, cause):
    def never(step_size, wd, warmup, idle):
        pytest.fail("a trial ran")

    with pytest.raises(InputError, match=cause):
        search(never, **fields)


def test_a_sampler_that_cannot_draw_the_space_is_refused_before_any_trial():
    def never(step_size, wd, warmup, idle):
        pytest.fail("a trial ran")

    with pytest.raises(InputError, match=r"sampler.*step_size"):
        search(never, sampler=optuna.samplers.GridSampler({"wd": [0.1]}))


def one_loss(runs):
    def code(step_size, **setting):
        runs.append(setting)
        return [report["val_loss"] for report in train(step_size)]

    return code


@pytest.mark.parametrize(
    "name",
    [
        *("wd", "optim.weight_decay", "weight-decay", "w_decay", "l2", "reg_lambda", "ridge"),
        *("attn_pdrop", "lora_dropout", "dropRate", "layerdrop", "model.drop", "keep_prob"),
    ],
)
def test_a_penalty_is_not_ranked_by_the_training_loss(name):
    with pytest.raises(InputError, match=f"space.{name}: the training loss.*val_loss"):
        search(one_loss(runs := []), {"warmup": [0, 100], name: [0.0, 0.1]})
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("wd", "loss"),
        *((name, None) for name in ("beta2", "lr_decay", "cwd", "region", "lr_drop", "l1_size")),
    ],
)
def test_one_loss_ranks_other_settings_and_a_penalty_if_asked(name, metric):
    assert search(one_loss([]), {name: [0.0, 0.1]}, metric=metric).recommended


def test_a_final_number_alone_may_rank_a_penalty():
    def objective(step_size, wd):
        return list(train(step_size, wd=wd))[-1]["val_loss"] + 3 * math.exp(-step_size / 1e-4)

    assert search(objective, {"wd": [1e-3, 0.1]}).details["setting"] == {"wd": 0.1}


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


@pytest.mark.parametrize("seed", range(4))
def test_a_better_step_size_is_not_credited_to_a_setting_that_does_nothing(seed):
    def code(step_size, idle=0.5):
        return train(step_size, noise=0)

    result = search(code, {"idle": SPACE["idle"]}, 12, seed=seed, search={"current": 1e-5})
    assert result.details["setting"] == {"idle": 0.5}
    assert result.details["gain"] == 0


def test_a_setting_that_never_reaches_the_training_is_named():
    def code(step_size, idle="a"):
        return train(step_size, noise=0)

    result = search(code, {"idle": ["a", "b"]}, sampler="grid")
    assert any("At idle = b, the losses were exactly" in note for note in result.notes)


@pytest.mark.parametrize("seed", range(8))
def test_a_winner_beat_every_run_of_the_base_on_the_studys_seed(seed):
    def noisy(step_size, seed=0, idle=0.5):
        return train(step_size, seed, idle=idle, noise=0.05)

    result = search(noisy, {"idle": SPACE["idle"]}, 14, seed=3 * seed)
    runs = [t for t in result.history if t.verdict == "stable" and t.seed == 3 * seed]
    alone = [t for t in runs if t.setting == {"idle": 0.5} and t.purpose != "baseline"]
    best = min(
        t.score for t in alone if t.step_size <= result.details["rate_alone"]["gamma_div"] / 2
    )
    assert result.details["gain"] >= 0
    assert result.score.at_recommended <= best == result.details["rate_alone"]["score"]


def test_code_that_fails_at_every_other_setting_is_not_launched_on_and_on():
    def code(step_size, width=0):
        return train(step_size, idle=range(width))

    result = search(code, {"width": {"low": 0.0, "high": 1e3, "current": 0}})
    assert result.reason.startswith("The code failed at every other setting")
    assert sum(trial.verdict == "failed" for trial in result.history) <= 8
    assert "importances" not in result.details
    assert result.recommended


@pytest.mark.parametrize("runs", [11, 12, 14])
@pytest.mark.parametrize("seed", range(4))
def test_a_winner_and_the_base_have_both_run_on_a_further_seed(seed, runs):
    def near_the_edge(step_size, seed=0, wd=1e-3, warmup=0):
        end = 1 + 0.05 * math.log10(wd / 0.1) ** 2 - 0.1 * math.log2(min(step_size, 1))
        dead = step_size > 0.02 * (1 + wd)
        for step in range(STEPS):
            left = math.exp(-6 * step / STEPS) + 0.9 * dead * (step > 0.8 * STEPS)
            yield {"loss": 4 * left, "val_loss": 4 * left + end * (1 - left) + seed / 1e3}

    result = search(near_the_edge, {"wd": SPACE["wd"]}, runs, seed=seed)
    confirmed = [trial.setting for trial in result.history if trial.purpose == "confirm"]
    found, alone = result.details["setting"], result.details["rate_alone"]["setting"]
    assert found == alone or (found in confirmed and alone in confirmed)
    assert found != alone or runs < 14
