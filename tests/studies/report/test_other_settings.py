"""A search over other settings: its answer, its figures and its trials."""

import csv
import io

import pytest

from halfstep.studies import tune
from halfstep.studies.report import plot
from halfstep.studies.report.presentation import in_words
from halfstep.studies.report.spreadsheet import trials_csv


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
