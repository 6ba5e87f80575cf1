import json

import pytest

from halfstep.optimizers import minimize
from halfstep.optimizers.catalog import OPTIMIZERS
from halfstep.studies import InputError, tune
from halfstep.studies.storage.store import open_store


@pytest.fixture(scope="module")
def result():
    return tune("rosenbrock", kind="compare", steps=300)


def test_every_method_that_applies_is_ranked(result):
    labels = [entry.label for entry in result.ranking]
    assert {*labels, *result.left_out} == set(OPTIMIZERS.parts)
    assert list(result.left_out) == ["frank_wolfe"]
    assert labels[:2] == ["newton", "bfgs"]
    assert result.best == "newton"
    assert [entry.rank for entry in result.ranking] == list(range(1, len(labels) + 1))
    assert sorted(entry.rank_by_time for entry in result.ranking) == list(range(1, len(labels) + 1))
    json.dumps(result.model_dump(), allow_nan=False)


def test_each_is_run_at_the_step_size_that_its_own_study_recommends(result):
    entry = next(entry for entry in result.ranking if entry.label == "momentum")
    alone = tune("rosenbrock", optimizer="momentum", steps=300)
    assert entry.step_size == alone.recommended
    assert entry.loss == pytest.approx(alone.loss.at_recommended)


def test_the_target_is_reached_where_the_trace_says(result):
    for entry in result.ranking:
        trace = entry.run.trace
        reached = [
            k for k, v in zip(trace.step, trace.loss, strict=True) if v <= result.target_loss
        ]
        assert entry.steps_to_target == min(reached, default=None)


def test_a_given_step_size_is_not_tuned_and_a_diverged_run_comes_last(tmp_path):
    listed = [{"name": "gd", "step_size": 1}, {"name": "gd", "step_size": 1e-3}, "adam"]
    path = tmp_path / "trials.db"
    result = tune("rosenbrock", kind="compare", optimizers=listed, storage=path, study_name="c")
    assert [(e.label, e.rank) for e in result.ranking] == [("adam", 1), ("gd-2", 2), ("gd-1", None)]
    assert result.ranking[1].loss == minimize("rosenbrock", optimizer=listed[1]).loss
    with open_store(str(path)) as store:
        assert (list(store.studies("c")), store.count("c")) == (["c/adam"], result.trials)


def test_a_listed_method_that_does_not_apply_is_refused():
    with pytest.raises(InputError, match=r"optimizers\.1: .*bounded"):
        tune("rosenbrock", kind="compare", optimizers=["gd", "frank_wolfe"])
