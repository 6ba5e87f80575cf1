"""A search over other settings: its answer, its figures and its trials."""

import csv
import io
import json
import math

import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies import tune
from halfstep.studies.report import plot
from halfstep.studies.report.presentation import in_words
from halfstep.studies.report.spreadsheet import trials_csv
from halfstep.studies.report.study_figures import study_figures
from halfstep.studies.report.terminal import chart
from halfstep.studies.report.trial_table import recommended_trials, trial_table
from halfstep.studies.results import Trial

SPACE = {"wd": {"low": 1e-4, "high": 1, "log": True}, "act": ["relu", "tanh"]}


def val_loss(step_size, wd, act):
    return (
        1
        + 0.02 * math.log(step_size / 0.02) ** 2
        + 0.2 * math.log10(wd / 0.01) ** 2
        + (act == "tanh") / 50
    )


def train(step_size, wd=1e-4, act="relu"):
    for step in range(40):
        loss = 5 * (1 - 10 * step_size) ** (2 * step)
        yield {"loss": loss, "val_loss": val_loss(step_size, wd, act)}


@pytest.fixture(scope="module")
def joint():
    return tune(train, hyperparameters={"space": SPACE}, search={"current": 0.01, "max_runs": 20})


def trace(figure, name):
    return next(each for each in figure.data if each.name == name)


def facts(result):
    return {fact.label: (fact.value, fact.detail) for fact in in_words(result).facts}


def test_a_built_in_search_draws_each_settings_loss_and_names_it_in_the_csv():
    space = {"beta": [0.9, 0.1, 0.5]}
    spec = {"problem": "rosenbrock", "optimizer": "momentum", "steps": 30}
    result = tune(spec, hyperparameters={"space": space})
    alone = [
        tune(spec, optimizer={"name": "momentum", "beta": beta}).loss.at_recommended
        for beta in (0.1, 0.5, 0.9)
    ]
    figure, best = plot(result, "setting-beta"), alone.index(min(alone))
    stable = trace(figure, "stable")
    assert figure.layout.xaxis.ticktext == ("0.1", "0.5", "0.9")
    assert [y for _, y in sorted(zip(stable.x, stable.y, strict=True))] == pytest.approx(alone)
    assert trace(figure, "recommended").x == (best,)
    assert facts(result)["beta"][0] == figure.layout.xaxis.ticktext[best]
    rows = csv.DictReader(io.StringIO(trials_csv(result.model_dump(), result.history)))
    assert {row["setting.beta"] for row in rows} == {figure.layout.xaxis.ticktext[best]}


def test_the_answer_gives_the_values_their_gain_and_what_mattered(joint):
    shown, details = facts(joint), joint.details
    won = val_loss(joint.recommended, **details["setting"])
    alone = val_loss(details["rate_alone"]["step_size"], 1e-4, "relu")
    assert in_words(joint).headline == f"Use step size {joint.recommended:.4g}"
    assert shown["wd"] == (f"{details['setting']['wd']:.4g}", "started at 0.0001")
    assert float(shown["Gain"][0]) == pytest.approx(alone - won, rel=0.05)
    assert shown["Gain"][1].startswith("lower val_loss")
    assert shown["Mattered most"][0] == "wd"


def test_each_setting_is_drawn_at_its_score_and_the_winner_is_marked(joint):
    winner, figure = joint.details["setting"], plot(joint, "setting-wd")
    stable, star = trace(figure, "stable"), trace(figure, "recommended")
    finished = [t for t in joint.history if t.purpose == "explore" and t.verdict == "stable"]
    scores = {(t.setting["wd"], round(val_loss(t.step_size, **t.setting), 6)) for t in finished}
    drawn = {(x, round(y, 6)) for x, y in zip(stable.x, stable.y, strict=True)}
    assert len(scores) > 1
    assert scores <= drawn
    assert (*star.x, *star.y) == pytest.approx(
        (winner["wd"], val_loss(joint.recommended, **winner))
    )
    assert trace(figure, "start").x == (1e-4,)
    assert figure.layout.xaxis.type == "log"


def test_the_edge_and_the_recommended_trial_are_those_of_the_winning_setting(joint):
    winner, known = joint.details["setting"], joint.model_dump()
    own = [trial for trial in joint.history if trial.setting == winner]
    # A rival at the very same step size, which came first.
    rival = own[0].model_copy(
        update={"number": 99, "setting": {"wd": 1.0, "act": "tanh"}, "score": 1.5}
    )
    trials = [rival, *joint.history]
    edge = study_figures(known, trials)[0]
    for each in edge.data:
        if each["name"] in ("stable", "diverged"):
            assert all(f"wd = {winner['wd']:.4g}<" in text for text in each["text"])
    assert f"wd = {winner['wd']:.4g}" in edge.caption
    [row] = [row for row in trial_table(known, trials).rows if "recommended" in row]
    assert row[1:4] == [f"{joint.recommended:.4g}", f"{winner['wd']:.4g}", winner["act"]]
    # As the dashboard has it.
    bare, slower = known | {"details": {}}, rival.model_copy(update={"loss": 1.0})
    [(_, number)] = recommended_trials(bare, [slower, *own])
    assert str(number) == row[0]


def tried(number, setting, verdict="stable", loss=1.0, step_size=0.1):
    fields = {"study": "s", "seed": 0, "purpose": "explore", "steps": 10, "setting": setting}
    curve = [] if loss is None else [(10, loss)]
    return Trial(
        number=number, step_size=step_size, verdict=verdict, loss=loss, curve=curve, **fields
    )


@pytest.mark.parametrize(
    ("values", "allowed", "kind"),
    [
        ([0.5, 0.6, 0.9], {"values": None, "low": 1e-4, "high": 1.0, "log": True}, "log"),
        ([0, 0.01, 0.9], {"values": None, "low": 1e-4, "high": 1.0, "log": True}, "log"),
        ([1e-3, 0.01, 0.9], {"values": None, "low": 0.0, "high": 1.0, "log": False}, "linear"),
    ],
)
def test_an_axis_is_logarithmic_where_the_range_is(values, allowed, kind):
    trials = [tried(k, {"wd": value}) for k, value in enumerate(values)]
    figures = {each.name: each for each in study_figures({"space": {"wd": allowed}}, trials)}
    assert figures["setting-wd"].layout["xaxis"]["type"] == kind


def test_each_figure_explains_its_grey_row_and_only_the_first_the_rest():
    trials = [tried(0, {"a": 1, "b": 2}), tried(1, {"a": 2, "b": 1}, "failed", None)]
    first, second = (each for each in study_figures({}, trials) if "setting" in each.name)
    assert ("Each mark" in first.caption, "Each mark" in second.caption) == (True, False)
    assert all("grey row" in each.caption for each in (first, second))
    # In the second, the mark lies where the label would.
    assert [len(each.layout["annotations"]) for each in (first, second)] == [1, 0]


HOSTILE = ["<b>mine", "%{x}", "\x1b[2J", "Verdict", "", "=1"]
VALUES = (
    st.sampled_from([*HOSTILE, None, True, [1, 2]]) | st.floats(-1e30, 1e30) | st.integers(-9, 9)
)
RUNS = st.tuples(
    st.dictionaries(st.sampled_from(HOSTILE), VALUES, max_size=2),
    st.sampled_from(["stable", "pruned", "diverged", "failed", None]),
    st.none() | st.floats(-1e30, 1e30),
    st.floats(1e-9, 1e3),
)


@given(st.lists(RUNS, max_size=9))
def test_any_settings_give_strict_figures_and_stay_text(runs):
    trials = [tried(k, *run) for k, run in enumerate(runs)]
    for figure in study_figures({}, trials):
        assert "<b>" not in json.dumps([figure.data, figure.layout], allow_nan=False)
        go.Figure(figure.data, figure.layout)
    table = trial_table({}, trials)
    texts = [*table.columns, *(cell for row in table.rows for cell in row), *chart({}, trials)]
    assert all(text.isprintable() for text in texts)


def test_fits_that_are_far_from_converged_say_so_first_and_bfgs_answers_with_a_setting(tmp_path):
    rows = "".join(f"{k * 1000},{k % 7 / 100},{k % 7 + k % 2 / 9}\n" for k in range(60))
    (tmp_path / "t.csv").write_text(f"a,b,y\n{rows}")
    spec = {
        "problem": {"name": "least_squares", "dataset": str(tmp_path / "t.csv")},
        "hyperparameters": {"space": {"l2": [1e-8, 1.0]}},
        "validation": 0.3,
        "steps": 40,
    }
    slow, exact = in_words(tune(spec)), in_words(tune(spec, optimizer="bfgs"))
    assert (slow.tone, "far from converged" in slow.warnings[0]) == ("open", True)
    assert (exact.tone, exact.headline, exact.warnings) == ("good", "Use l2 = 1e-08", [])
    assert exact.tables[0].columns == ["l2", "Final training loss", "Final validation loss"]
