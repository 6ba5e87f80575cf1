"""The terminal says what the page and the report say."""

import html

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
}


@pytest.mark.parametrize("fields", SPECS.values(), ids=SPECS)
def test_all_words_of_the_page_are_in_the_terminal_and_the_report(
    fields, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("HALFSTEP_HOME", str(tmp_path))
    job = run_here(Spec.parse({"problem": "rosenbrock", "steps": 10, **fields}))
    page = job_overview(job, [])
    texts = [page.headline, page.reason, page.advice, *page.notes]
    texts += [text for fact in page.facts for text in (fact.label, fact.value, fact.detail)]
    texts += [cell for table in page.tables for row in (table.columns, *table.rows) for cell in row]
    echo_result(job)
    terminal, report = " ".join(capsys.readouterr().out.split()), job_report(job, [])
    assert len(texts) > 10
    assert [text for text in texts if text not in terminal] == []
    assert [text for text in texts if html.escape(text, quote=False) not in report] == []
