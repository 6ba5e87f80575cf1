import numpy as np

from halfstep.studies import tune
from halfstep.studies.report.presentation import in_words


def facts(words):
    return {fact.label: f"{fact.value} {fact.detail}" for fact in words.facts}


def test_a_lasso_shows_its_weights_by_name_its_zeros_and_its_held_out_score(tmp_path):
    values = np.random.default_rng(0).normal(size=(100, 3))
    rows = np.column_stack([values, values[:, 2] > 0])
    np.savetxt(tmp_path / "t.csv", rows, delimiter=",", header="a,b,c,y", comments="")
    problem = {"name": "logistic", "dataset": str(tmp_path / "t.csv"), "l1": 0.1}
    result = tune({"problem": problem}, kind="run", validation=0.2)
    words, model = in_words(result), result.model
    assert words.tables[0].rows == [
        ["(intercept)", f"{model.intercept:.6g}"],
        ["c", f"{model.weights['c']:.6g}"],
        ["a", "0"],
        ["b", "0"],
    ]
    assert facts(words)["Weights"] == "3 2 exactly 0"
    held = f"{model.held_out.loss:.6g} accuracy {model.held_out.accuracy:.1%} on 20 rows"
    assert facts(words)["Validation loss"] == held


def test_a_large_matrix_shows_its_first_labels_and_counts_the_rest(tmp_path):
    entries = "".join(f"u{i},m{j},{i + j}\n" for i in range(40) for j in range(8))
    (tmp_path / "m.csv").write_text(f"user,film,stars\n{entries}")
    problem = {"name": "matrix_completion", "dataset": str(tmp_path / "m.csv")}
    table = in_words(tune({"problem": problem}, kind="run", optimizer="bfgs")).tables[0]
    assert table.columns == ["Row", "m0", "m1", "m2", "m3", "m4", "m5", "and 2 more"]
    assert ["u10", "10", "11", "12", "13", "14", "15", "…"] in table.rows
    assert table.rows[-1][0] == "and 8 more"


def test_the_headline_gives_the_best_loss_where_the_last_is_worse():
    problem = {"name": "quadratic", "eigenvalues": [2], "offset": 0.001}
    result = tune({"problem": problem}, kind="run", optimizer={"name": "polyak", "epsilon": 1e-4})
    assert result.best.loss < result.loss
    assert in_words(result).headline.startswith(f"Best loss {result.best.loss:.6g} at step")
