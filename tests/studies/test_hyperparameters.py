import numpy as np
import optuna
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from halfstep.studies import InputError, tune
from halfstep.studies.kinds.result import has_answer
from halfstep.studies.runners.builtin.workload import held_out_rows
from halfstep.studies.storage.store import open_store

QUADRATIC = {"name": "quadratic", "eigenvalues": [1e-3, 1]}


def overfitting():
    """Nearly as many columns as rows, and a noisy target."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((100, 60))
    target = features[:, :10].sum(axis=1) + 2 * rng.standard_normal(100)
    return {"name": "least_squares", "dataset": (features, target)}


def test_each_setting_gets_its_own_edge():
    space = {"beta": [0.0, 0.5, 0.9]}
    result = tune({"problem": QUADRATIC}, optimizer="momentum", hyperparameters={"space": space})
    rows = result.details["settings"]
    assert [row["setting"]["beta"] for row in rows] == [0.9, 0.5, 0.0]
    for row in rows:
        assert row["gamma_div"] == pytest.approx(2 * (1 + row["setting"]["beta"]), rel=0.02)
    assert result.recommended == rows[0]["recommended"]
    assert "beta = 0.9" in result.reason


def test_a_penalty_is_chosen_by_held_out_loss():
    settings = {"space": {"l2": [0, 0.5, 1000]}}
    result = tune({"problem": overfitting()}, hyperparameters=settings, validation=0.3)
    rows = result.details["settings"]
    held_out = {row["setting"]["l2"]: row["held_out_loss"] for row in rows}
    assert held_out[result.details["setting"]["l2"]] == min(held_out.values()) < held_out[1000]
    assert result.score.at_recommended == result.details["held_out_loss"]


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_ranges_keep_their_type_and_the_seed_fixes_the_draws(sampler, tmp_path):
    space = {"beta": {"low": 0, "high": 0.95}, "batch_size": {"low": 4, "high": 64, "log": True}}
    spec = {
        "problem": overfitting(),
        "optimizer": "momentum",
        "steps": 40,
        "hyperparameters": {"space": space, "sampler": sampler, "trials": 5},
    }
    result = tune(spec, storage=tmp_path / "h.db", study_name="h")
    assert result.details == tune(spec, study_name="h").details
    settings = [row["setting"] for row in result.details["settings"]]
    assert {(type(s["beta"]), type(s["batch_size"])) for s in settings} == {(float, int)}
    with open_store(str(tmp_path / "h.db")) as store:
        storage = store.optuna_storage()
        assert optuna.load_study(study_name="h", storage=storage).best_params == settings[0]
        storage.engine.dispose()
        assert store.count("h") == result.trials


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"l2": [0, 1]}, "space.l2: the training loss always prefers"),
        ({"bta": [0.5]}, "did you mean 'beta'"),
        ({"beta": {"low": 0, "high": 1}}, "space.beta: must be less than 1"),
        ({"beta": {"low": 0.5}}, "either a list of values, or low and high"),
        ({"target": [1, 2]}, "unknown hyperparameter 'target'"),
    ],
)
def test_a_wrong_space_is_refused(space, message):
    with pytest.raises(InputError, match=message):
        tune({"problem": overfitting()}, optimizer="momentum", hyperparameters={"space": space})


PENALTIES = [1e-6, 1e-4, 1.0]


def cancer(optimizer, **problem):
    problem = {"name": "logistic", "dataset": load_breast_cancer(return_X_y=True), **problem}
    settings = {"space": {"l2": PENALTIES}}
    return tune({"problem": problem}, optimizer=optimizer, hyperparameters=settings, validation=0.3)


def test_bfgs_scores_each_penalty_as_scikit_learn_does():
    result, (x, y) = cancer("bfgs"), load_breast_cancer(return_X_y=True)
    splits = [np.isin(np.arange(len(y)), held_out_rows(len(y), 0.3, seed)) for seed in range(10)]
    splits = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in splits]
    for row in result.details["settings"]:
        strength = 1 / (row["setting"]["l2"] * len(splits[0][0]))
        model = LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-10, max_iter=200)
        expected = -cross_val_score(model, x, y, cv=splits, scoring="neg_log_loss").mean()
        assert row["held_out_loss"] == pytest.approx(expected, rel=1e-3)
    assert result.details["setting"] == {"l2": 1e-4}
    assert result.recommended is None
    assert has_answer(result.model_dump())
    assert result.reason.startswith("Of 3 settings, l2 = ")


def test_fits_on_several_splits_keep_within_the_budget():
    fields = {"hyperparameters": {"space": {"l2": PENALTIES}}, "search": {"max_runs": 25}}
    result = tune({"problem": overfitting()}, optimizer="newton", validation=0.3, **fields)
    assert (result.runs, result.ended_by) == (20, "budget")


def test_fits_that_are_far_from_converged_say_that_first():
    reason = cancer("gd").reason
    assert reason.startswith("The fits are far from converged")
    assert "minimum, l2 = 0.0001 does best" in reason
    assert "unconverged" not in cancer("momentum", standardize=True).details
