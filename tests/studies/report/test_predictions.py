"""A prediction at a larger size never reads as a measurement."""

import math

import pytest

from halfstep.service.models import brief
from halfstep.studies import tune
from halfstep.studies.kinds.result import read_result
from halfstep.studies.report import plot, write_report
from halfstep.studies.report.parts import unchecked_prediction
from halfstep.studies.report.presentation import in_words
from halfstep.studies.report.trial_table import trial_table

LADDER = {"over": "width", "sizes": [8, 16, 32], "to": 128}


def accuracy(step_size, width):
    """It is best at 0.2/width, a tenth of the edge."""
    return 90 - 2 * math.log(step_size * width / 0.2) ** 2


def train(step_size, width):
    for step in range(40):
        loss = 5 * (1 - width * step_size) ** (2 * step)
        yield {"loss": loss, "val_acc": accuracy(step_size, width)}


def scaled(function=train, **more):
    search = {"current": 0.01}
    return tune(function, metric="val_acc", kind="scale", scale=LADDER | more, search=search)


@pytest.fixture(scope="module")
def checked():
    return scaled(check=True)


@pytest.fixture(scope="module")
def predicted(checked):
    return checked.model_copy(update={"checked": None, "recommended": None})


def trace(figure, name):
    return next(each for each in figure.data if each.name == name)


def facts(result):
    return {fact.label: (fact.value, fact.detail) for fact in in_words(result).facts}


def test_a_prediction_says_that_it_was_not_run(predicted):
    words, shown = in_words(read_result(predicted.model_dump(mode="json"))), facts(predicted)
    assert words.headline.startswith("Predicted, not run")
    assert words.tone != "good"
    assert (float(shown["Predicted"][0]), shown["Predicted"][1]) == (
        pytest.approx(0.2 / 128, rel=0.6),
        "not run",
    )
    assert float(shown["Exponent"][0]) == pytest.approx(-1, abs=0.3)
    assert "at width = 32" in shown["Error when left out"][1]
    assert words.tables[0].columns[:3] == ["width", "Learning rate", "val_acc"]


def test_the_figure_has_each_sizes_curve_its_best_and_the_band_up_to_the_target(predicted):
    figure = plot(predicted)
    for width in LADDER["sizes"]:
        curve = trace(figure, f"width = {width}")
        assert list(curve.customdata) == pytest.approx([accuracy(x, width) for x in curve.x])
    best, band = trace(figure, "best"), trace(figure, "band")
    assert list(best.x) == pytest.approx([0.2 / width for width in best.y], rel=0.6)
    at_target = [x for x, y in zip(band.x, band.y, strict=True) if y == 128]
    assert at_target == pytest.approx([predicted.low, predicted.high], rel=0.1)
    assert trace(figure, "predicted").x == (predicted.predicted,)


def test_a_check_leads_with_what_it_measured(checked, tmp_path):
    assert in_words(checked).headline == f"Use step size {checked.recommended:.4g}"
    assert trace(plot(checked), "measured").x == (checked.recommended,)
    assert trace(plot(checked, "edge"), "recommended").x == (checked.recommended,)
    write_report(checked, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert report.count("<td>recommended</td>") == 4
    assert report.count('<th scope="col">val_acc</th>') == 2


def test_no_prediction_says_why_and_shows_what_was_measured():
    def stuck(step_size, width):
        return train(step_size, width) if width < 32 else [{"loss": 1.0, "val_acc": 1.0}] * 40

    result = scaled(stuck)
    words = in_words(result)
    assert (words.tone, words.headline) == ("bad", "No prediction at width = 128")
    assert (words.reason, words.tables[0].rows[-1][:2]) == (result.reason, ["32", "no answer"])
    assert "predicted" not in {each.name for each in plot(result).data}
    nothing = in_words(result.model_copy(update={"sizes": []}))
    assert (nothing.headline, nothing.tables) == (words.headline, [])


def test_a_check_that_finds_the_prediction_too_high_does_not_defend_it(checked):
    assert facts(checked)["Predicted"][1] == "before the check"
    study = checked.checked.model_copy(update={"gamma_div": checked.predicted})
    refuted = checked.model_copy(update={"checked": study})
    assert facts(refuted)["Predicted"][1].startswith("too high")
    assert "leans low" not in in_words(refuted).reason


def test_a_listed_prediction_stands_only_until_it_is_checked(checked, predicted):
    for form in (dict, brief):
        assert unchecked_prediction(form(checked.model_dump())) is None
        assert unchecked_prediction(form(predicted.model_dump())) == predicted.predicted


def test_a_spent_budget_says_what_to_do_and_leaves_no_empty_panel():
    result = tune(train, metric="val_acc", kind="scale", scale=LADDER, search={"max_trials": 3})
    assert (result.outcome, in_words(result).advice[:16]) == ("budget", "Raise the budget")
    bare = [study.model_copy(update={"gamma_div": None}) for study in result.sizes]
    assert "yaxis2" not in plot(result.model_copy(update={"sizes": bare})).to_dict()["layout"]


def test_the_trials_name_their_size_once(predicted):
    table = trial_table(predicted.model_dump(), predicted.sizes[1].history)
    assert table.columns[:4] == ["Study", "Trial", "Learning rate", "Verdict"]
    assert table.rows[0][:2] == ["width=16", "0"]
