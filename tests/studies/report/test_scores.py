"""A score is shown under its own name and with its own sign, wherever trials are."""

import csv
import io
import math

import pytest

from halfstep.studies import tune
from halfstep.studies.report import plot
from halfstep.studies.report.presentation import in_words
from halfstep.studies.report.spreadsheet import trials_csv
from halfstep.studies.report.study_figures import study_figures
from halfstep.studies.report.terminal import chart
from halfstep.studies.report.trial_table import trial_table

STEPS = 40


def accuracy(step_size):
    return 71 - 3 * math.log(step_size / 0.02) ** 2 if step_size > 1e-4 else 0.0


def with_both(step_size):
    for step in range(STEPS):
        yield {"loss": 5 * (1 - 10 * step_size) ** (2 * step), "val_acc": accuracy(step_size)}


def score_alone(step_size):
    for step in range(STEPS):
        yield 71 - 60 * (1 - 10 * step_size) ** (2 * step)


@pytest.fixture(scope="module")
def both():
    return tune(with_both, metric="val_acc", search={"name": "edge", "current": 0.005})


def trace(figure, name):
    return next(each for each in figure.data if each.name == name)


def test_the_edge_figure_draws_the_score_with_what_diverged_on_the_bad_side(both):
    figure = plot(both)
    stable = trace(figure, "stable")
    assert figure.layout.yaxis.title.text == "val_acc"
    assert list(stable.y) == pytest.approx(list(map(accuracy, stable.x)))
    assert trace(figure, "recommended").y == pytest.approx([accuracy(both.recommended)])
    assert trace(figure, "current").x == (0.005,)
    assert max(trace(figure, "diverged").y) < min(stable.y)


def test_the_curves_figure_has_both_series(both):
    figure = plot(both, "curves")
    titles = figure.layout.yaxis.title.text, figure.layout.yaxis2.title.text
    loss, score = (each for each in figure.data if each.name == "γ = 0.005")
    assert titles == ("training loss", "val_acc")
    assert loss.customdata[-1] == pytest.approx(5 * 0.95 ** (2 * STEPS - 2), rel=0.2)
    assert (score.yaxis, score.customdata[-1]) == ("y2", pytest.approx(accuracy(0.005)))


def test_the_chart_the_table_and_the_csv_agree_on_the_best_trial(both):
    known, best = both.model_dump(), accuracy(both.recommended)
    rows = [line for line in chart(known, both.history) if "│" in line]
    assert ("*" in rows[0], "val_acc" in "".join(rows), "off scale" in rows[-1]) == (True,) * 3
    table = trial_table(known, both.history)
    [shown] = [dict(zip(table.columns, r, strict=True)) for r in table.rows if "recommended" in r]
    assert shown["val_acc"] == f"{best:.4g}"
    written = csv.DictReader(io.StringIO(trials_csv(known, both.history)))
    [row] = [row for row in written if row["recommended"] == "True"]
    assert (float(row["step_size"]), row["score_name"]) == (both.recommended, "val_acc")
    assert float(row["score"]) == pytest.approx(best)


def test_a_score_that_stands_in_for_the_loss_keeps_its_sign():
    result = tune(score_alone, maximize=True)
    assert trace(plot(result), "recommended").y == pytest.approx([71], abs=0.1)
    assert plot(result, "curves").data[-2].customdata[-1] == pytest.approx(71, abs=0.1)
    # As while it runs, and as the first release stored it.
    bare = {"asked_for": {"name": "score", "maximize": True}}
    for known in (result.model_dump(), bare):
        table = trial_table(known, result.history)
        assert table.columns[3] == "Score"
        assert all(float(row[3]) > 0 for row in table.rows if row[2] != "diverged")


def test_probes_are_no_candidates(both):
    probe = both.history[-1].model_copy(update={"purpose": "check", "step_size": 1e-15})
    known = both.model_dump()
    assert study_figures(known, [*both.history, probe]) == study_figures(known, both.history)


def test_a_scores_name_is_no_markup_in_a_figure(both):
    known = both.model_dump()
    known["score"]["name"] = "<a href='x'>%{y}"
    for figure in study_figures(known, both.history):
        assert "<a href" not in figure.model_dump_json(include={"data", "layout"})


def test_a_wide_bracket_is_shown_as_a_range_and_not_as_about_its_top():
    search = {"name": "grid", "values": [1e-3, 0.1, 100], "refine": False}
    result = tune({"problem": {"name": "quadratic", "eigenvalues": [1.0]}, "search": search})
    assert ("Blows up at", "0.1 to 100") in [(f.label, f.value) for f in in_words(result).facts]
