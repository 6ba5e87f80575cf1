"""The terminal says what the page and the report say."""

import html
import sys

import pytest

from halfstep.service.cli.answer import echo_result
from halfstep.service.local import run_here
from halfstep.service.web.overviews import job_overview, job_report
from halfstep.studies.spec import Spec

SPECS = {
    "study": {},
    "settings": {"optimizer": "adam", "hyperparameters": {"space": {"beta1": [0.5, 0.9]}}},
    "run": {"kind": "run", "optimizer": {"name": "gd", "step_size": 0.001}},
    "compare": {"kind": "compare", "optimizers": ["gd", "bfgs"]},
    "scale": {"kind": "scale", "scale": {"over": "steps", "sizes": [10, 20, 40], "to": 80}},
}


@pytest.mark.parametrize("fields", SPECS.values(), ids=SPECS)
def test_all_words_of_the_page_are_in_the_terminal_and_the_report(
    fields, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("HALFSTEP_HOME", str(tmp_path))
    length = {} if "scale" in fields else {"steps": 10}
    job = run_here(Spec.parse({"problem": "rosenbrock", **length, **fields}))
    page = job_overview(job, [])
    texts = [page.headline, page.reason, page.advice, *page.notes]
    texts += [text for fact in page.facts for text in (fact.label, fact.value, fact.detail)]
    texts += [cell for table in page.tables for row in (table.columns, *table.rows) for cell in row]
    echo_result(job)
    terminal, report = " ".join(capsys.readouterr().out.split()), job_report(job, [])
    assert len(texts) > 10
    assert [text for text in texts if text not in terminal] == []
    assert [text for text in texts if html.escape(text, quote=False) not in report] == []


@pytest.fixture
def job(work):
    return run_here(Spec.parse({"problem": "rosenbrock", "steps": 10, "search": {"current": 1e-4}}))


def test_a_terminal_keeps_long_details_in_their_column(job, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "64")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    echo_result(job)
    lines = capsys.readouterr().out.splitlines()
    current = next(k for k, line in enumerate(lines) if line.startswith("  Current"))
    assert max(map(len, lines)) <= 64
    assert lines[current].index("change") == len(lines[current + 1]) - len(
        lines[current + 1].lstrip()
    )


def test_a_users_value_does_not_steer_the_terminal(job, capsys):
    wipe = "\x1b[2J"
    result = job.result | {"reason": wipe, "notes": [wipe], "details": {"line": wipe}}
    echo_result(job.model_copy(update={"result": result}))
    assert capsys.readouterr().out.count(r"\x1b[2J") == 3
