import math
import sqlite3
from contextlib import closing

import optuna
import pytest
from curves import descent
from optuna_dashboard import get_note
from scripts import EDGE, write_script

from halfstep.studies import InputError, tune
from halfstep.studies.storage.store import open_store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "optuna.db"


@pytest.fixture
def store(path):
    with open_store(str(path)) as store:
        yield store


@pytest.fixture
def storage(store):
    storage = store.optuna_storage()
    yield storage
    storage.engine.dispose()


def test_optuna_reads_every_trial_and_the_answer(path, store, storage):
    result = tune("rosenbrock", search="hyperband", steps=100, storage=path)
    study = optuna.load_study(study_name=result.optuna_study, storage=storage)
    assert len(study.trials) == result.trials == store.count(result.optuna_study)
    assert store.trials(result.optuna_study) == result.history
    states = {"stable": "COMPLETE", "diverged": "COMPLETE", "pruned": "PRUNED"}
    for stored, trial in zip(study.trials, result.history, strict=True):
        assert stored.params == {"step_size": trial.step_size}
        assert stored.distributions["step_size"].log
        assert stored.user_attrs["verdict"] == trial.verdict
        assert stored.state.name == states[trial.verdict]
        assert stored.value == (math.inf if trial.verdict == "diverged" else trial.loss)
        assert stored.intermediate_values == dict(trial.curve)
    assert study.user_attrs["recommended"] == result.recommended
    assert result.reason in get_note(study)


def test_the_rows_are_those_that_optuna_writes(path, storage, tmp_path):
    name = tune("rosenbrock", search="grid", steps=50, storage=path).optuna_study
    copy = optuna.storages.RDBStorage(f"sqlite:///{tmp_path / 'copy.db'}")
    optuna.copy_study(from_study_name=name, from_storage=storage, to_storage=copy)
    copy.engine.dispose()

    def content(file):
        with closing(sqlite3.connect(file)) as db:
            tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return {
                table: sorted((row[1:] for row in db.execute(f"SELECT * FROM {table}")), key=repr)
                for (table,) in tables
                if table != "sqlite_sequence"
            }

    assert content(path) == content(tmp_path / "copy.db")


@pytest.mark.parametrize("search", ["edge", "random", "hyperband"])
def test_an_interrupted_study_goes_on_to_the_same_answer(path, store, search):
    calls = []

    def train(step_size, steps):
        calls.append(step_size)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return descent(steps=steps)(step_size)

    options = {"search": search, "steps": 81, "study_name": "s"}
    stop_at = None
    unbroken, needed = tune(train, **options), len(calls)
    stop_at = needed + needed * 2 // 3
    with pytest.raises(KeyboardInterrupt):
        tune(train, storage=path, **options)
    store.abandon("s")
    assert None not in {trial.verdict for trial in store.trials("s")}
    with pytest.raises(InputError, match="pass resume=True"):
        tune(train, storage=path, **options)
    assert tune(train, storage=path, resume=True, **options) == unbroken
    assert len(calls) == 2 * needed + 1
    assert store.trials("s") == unbroken.history


def test_a_deleted_study_leaves_nothing_and_its_id_is_not_reused(path, store):
    for name in ("a", "a/part", "a0", "ab"):
        tune("quadratic", storage=path, study_name=name)
    ids = {**store.studies("a"), **store.studies("a0"), **store.studies("ab")}
    store.delete("a")
    assert (store.count("a"), store.count("a0") > 0) == (0, True)
    store.delete("ab")
    tune("quadratic", storage=path, study_name="new")
    assert store.studies("new")["new"] > max(ids.values())


def test_a_storage_that_cannot_be_opened_is_named(tmp_path):
    (tmp_path / "text.db").write_text("not a database" * 100)
    with pytest.raises(InputError, match=r"storage: cannot open .*text\.db"):
        tune("quadratic", storage=tmp_path / "text.db")


def test_trials_of_another_optimizer_are_kept_apart_and_never_mixed_in(path, store):
    options = {"steps": 100, "study_name": "s", "search": {"name": "grid", "refine": False}}
    first = tune("rosenbrock", storage=path, **options)
    second = tune("rosenbrock", optimizer="adam", storage=path, resume=True, **options)
    assert second.history == tune("rosenbrock", optimizer="adam", **options).history
    assert any("started afresh" in note for note in second.notes)
    kept = [trial for trial in store.trials("s") if trial.study == "s/earlier-1"]
    assert [trial.loss for trial in kept] == [trial.loss for trial in first.history]


def test_trials_of_changed_code_are_never_mixed_in(path, tmp_path):
    def study(body, **search):
        problem = {"name": "command", "argv": write_script(folder, body), "cwd": str(folder)}
        return tune({"problem": problem}, search=search, storage=path, study_name="s", resume=True)

    folder = tmp_path / "code"
    study("report(descend())", max_trials=3)
    result = study("lr *= 100; report(descend())")
    assert result.largest_stable <= EDGE / 100 <= result.gamma_div
    assert any("started afresh" in note for note in result.notes)


def test_a_study_goes_on_with_a_larger_budget_and_repeats_no_run(path):
    calls = []

    def train(step_size):
        calls.append(step_size)
        return descent()(step_size)

    options = {"storage": path, "study_name": "s", "resume": True}
    assert not tune(train, search={"max_runs": 2}, **options).complete
    result = tune(train, search={"max_runs": 20}, **options)
    assert result == tune(descent(), study_name="s")
    assert len(calls) == result.trials
