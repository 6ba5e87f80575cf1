"""Predictions made by hand from a run's model, on the table as the user has it."""

import json

import numpy as np
import pandas as pd
import pytest
from engine_cases import run, sparse_table, table
from scipy import optimize, special

from halfstep.optimizers.errors import InputError
from halfstep.studies import tune

LOSSES = {
    "least_squares": lambda z, y: (z - y) ** 2 / 2,
    "absolute": lambda z, y: abs(z - y),
    "logistic": lambda z, y: -special.log_expit(y * z),
    "hinge": lambda z, y: np.maximum(0, 1 - y * z),
}
TARGETS = {"least_squares": "number", "absolute": "number", "logistic": "sign", "hinge": "sign"}
LABELS = {"sign": {-1: "yes", 1: "no"}, "class": {0: "oak", 1: "elm", 2: "ash"}}


def frame_for(name):
    """Columns of unlike units, one that is constant, and one of categories."""
    kind = TARGETS.get(name, "class")
    features, target = table(kind, rows=80)
    columns = {"mass": 900 + 50 * features[:, 0], "größe": features[:, 1] / 1000, "fixed": 7.0}
    columns["colour"] = np.where(features[:, 2] > 0, "red", "blue")
    return pd.DataFrame(columns).assign(y=[LABELS.get(kind, {}).get(y, y) for y in target])


def by_hand(model, frame):
    """The loss and the accuracy, from a model's JSON alone."""
    values = pd.get_dummies(frame.drop(columns="y"), prefix_sep="=").astype(float)
    z = np.array(model["intercept"]) + sum(
        np.multiply.outer(values[name].to_numpy(), w) for name, w in model["weights"].items()
    )
    for layer in model["layers"]:
        hidden = np.tanh(z) if layer["activation"] == "tanh" else np.maximum(z, 0)
        z = hidden @ np.transpose(layer["weights"]) + layer["biases"]
    if not model["classes"]:
        return LOSSES[model["name"]](z, frame["y"]).mean(), None
    truth = np.array([model["classes"].index(label) for label in frame["y"]])
    if z.ndim == 1:
        return LOSSES[model["name"]](z, 2 * truth - 1).mean(), np.mean((z > 0) == truth)
    losses = -special.log_softmax(z, axis=1)[np.arange(len(z)), truth]
    return losses.mean(), np.mean(z.argmax(axis=1) == truth)


@pytest.mark.parametrize("name", [*LOSSES, "softmax", "mlp"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_a_saved_model_gives_the_losses_and_accuracies_that_the_run_reports(
    name, standardize, intercept, tmp_path
):
    frame = frame_for(name)
    problem = {"name": name, "standardize": standardize, "intercept": intercept, "l2": 0.01}
    optimizer = {"name": "adam", "step_size": 0.05 if standardize else 1e-4}
    result = run(problem, frame, optimizer=optimizer, steps=40, validation=0.25)
    result.model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text(encoding="utf-8")
    assert type(result.model).model_validate_json(text) == result.model
    model = json.loads(text)
    held = model["held_out_rows"]
    for part, rows in ("training", frame.drop(index=held)), ("held_out", frame.iloc[held]):
        loss, accuracy = by_hand(model, rows)
        assert model[part] == {
            "rows": len(rows),
            "loss": pytest.approx(loss, rel=1e-10),
            "accuracy": accuracy,
        }
    assert len(held) == 20
    assert model["penalty"] > 0
    assert result.loss == pytest.approx(model["training"]["loss"] + model["penalty"], rel=1e-12)


def test_standardizing_changes_no_weight_of_a_least_squares_fit():
    frame = frame_for("least_squares")[["mass", "größe", "y"]]
    truth = np.linalg.lstsq(frame[["mass", "größe"]].assign(one=1), frame["y"])[0]
    model = run({"name": "least_squares", "standardize": True}, frame, optimizer="newton").model
    assert model.weights == pytest.approx({"mass": truth[0], "größe": truth[1]})
    assert model.intercept == pytest.approx(truth[2])
    assert (model.held_out, model.penalty) == (None, 0)


def test_sparse_features_are_scaled_back_and_were_never_centred():
    features, target = sparse_table()
    problem = {"name": "least_squares", "standardize": True}
    result = run(problem, (features, target), optimizer="bfgs")
    z = features @ list(result.model.weights.values()) + result.model.intercept
    assert np.mean((z - target) ** 2) / 2 == pytest.approx(result.loss)


def test_two_features_of_one_name_keep_a_weight_each():
    frame = frame_for("least_squares").rename(columns={"mass": "colour=red"})
    result = run("least_squares", frame, optimizer="bfgs")
    assert list(result.model.weights.values()) == result.x[:-1]


def test_a_diverged_run_and_a_test_problem_have_no_model():
    assert run("least_squares", table("number"), optimizer={"step_size": 50}).model is None
    assert run("quadratic", optimizer="bfgs").model is None


def test_saving_into_a_missing_folder_names_the_cause(tmp_path):
    model = run("least_squares", table("number"), optimizer="bfgs").model
    with pytest.raises(InputError, match=r"cannot write .* No such file"):
        model.save(tmp_path / "missing" / "model.json")


def test_a_completed_matrix_is_read_by_its_labels(tmp_path):
    known = {
        (f"u{user}", str(item)): user + item / 100 for user in range(12) for item in (30, 4, 10)
    }
    lines = [f"{user},{item},{value}" for (user, item), value in known.items()]
    (tmp_path / "ratings.csv").write_text("\n".join(["user,item,rating", "u99,4,", *lines]))
    problem = {"name": "matrix_completion", "dataset": tmp_path / "ratings.csv"}
    model = tune({"problem": problem}, kind="run", optimizer="bfgs").model
    filled = pd.DataFrame(model.values, model.rows, model.columns)
    assert filled.stack().to_dict() == pytest.approx(known)


@pytest.mark.parametrize(
    "optimizer", ["fista", "frank_wolfe", {"name": "frank_wolfe", "line_search": True}], ids=str
)
def test_a_constraint_leaves_the_intercept_free(optimizer):
    features, target = table("number")
    features, target = features + 2, target + 100
    truth = optimize.minimize(
        lambda w: np.var(features @ w - target) / 2,
        np.zeros(4),
        constraints={"type": "ineq", "fun": lambda w: 0.25 - w @ w},
        options={"ftol": 1e-14},
    )
    ball = {"name": "l2_ball", "radius": 0.5}
    result = run(
        "least_squares", (features, target), optimizer=optimizer, constraint=ball, steps=300
    )
    assert result.loss == pytest.approx(truth.fun, rel=1e-4)
    assert result.model.intercept == pytest.approx(np.mean(target - features @ truth.x), abs=0.02)
    if result.gap is not None:
        assert (np.array(result.trace.loss) - truth.fun <= np.array(result.trace.gap) + 1e-9).all()


def test_frank_wolfe_frees_the_intercept_of_a_loss_with_kinks():
    features, target = table("number")
    ball = {"name": "l1_ball", "radius": 1e-6}
    result = run("absolute", (features, target + 100), optimizer="frank_wolfe", constraint=ball)
    assert result.loss == pytest.approx(np.abs(target - np.median(target)).mean(), rel=1e-4)


def test_a_matrix_set_holds_the_weights_of_all_classes_and_no_intercept():
    ball = {"name": "nuclear_ball", "radius": 0.5}
    projected, moved = (
        run("softmax", table("class"), optimizer=name, constraint=ball, steps=100)
        for name in ("fista", "frank_wolfe")
    )
    assert np.linalg.norm(list(projected.model.weights.values()), "nuc") == pytest.approx(0.5)
    assert 0 <= moved.loss - projected.loss <= moved.gap < 1e-3


@pytest.mark.parametrize(("high", "intercept"), [([0] * 4, 5), ([0] * 4 + [1], 1)])
def test_a_box_holds_the_intercept_only_if_it_lists_a_bound_for_it(high, intercept):
    features, target = table("number")
    data, box = (features, target - target.mean() + 5), {"name": "box", "low": 0, "high": high}
    result = run("least_squares", data, optimizer="armijo", constraint=box)
    assert result.x == pytest.approx([0, 0, 0, 0, intercept])
