import csv
import io
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies import InputError, tune
from halfstep.studies.report import write_report
from halfstep.studies.report.document import document
from halfstep.studies.report.overview import Fact, Overview, TextTable
from halfstep.studies.report.spreadsheet import trials_csv
from halfstep.studies.report.trial_table import trial_table
from halfstep.studies.results import Trial
from halfstep.studies.storage.stopped import STOPPED

PIECES = ["<script>", "</script>", "<!--", '"', "'", "&lt;", "=1+1", "@", "-", "+", ";", ",", " "]
HOSTILE = st.lists(st.sampled_from([*PIECES, "\t", "\n", "γ", "a"]), min_size=1).map("".join)


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data):
        self.texts.append(data)


def failed(text):
    numbers = {"number": 0, "step_size": 0.1 + 0.2, "seed": 0, "loss": -1.5, "steps": 1}
    numbers["setting"] = {text: text, "layers": [text]}
    numbers["study"] = f"{text}/{text}"
    return Trial(message=text, purpose="search", verdict="failed", curve=[], **numbers)


@pytest.fixture(scope="module")
def study():
    return tune({"problem": {"name": "quadratic", "eigenvalues": [1]}, "steps": 100})


@given(HOSTILE)
def test_users_text_adds_no_markup_to_a_report(text):
    def report(text):
        facts = [Fact(label=text, value=text)]
        table = TextTable(title=text, columns=[text], rows=[])
        shown = Overview(tone="bad", headline=text, notes=[text], facts=facts, tables=[table])
        return Parsed(document(text, shown, trial_table({}, [failed(text)]), {"name": text}, text))

    parsed = report(text)
    assert parsed.tags == report("plain").tags
    assert parsed.texts.count(text) >= 8


@given(HOSTILE)
def test_no_cell_is_a_formula_and_numbers_are_exact(text):
    written = trials_csv({}, [failed(text)])
    [row] = csv.DictReader(io.StringIO(written))
    assert (float(row["step_size"]), float(row["loss"])) == (0.1 + 0.2, -1.5)
    assert row["message"].replace("'", "") == text.replace("'", "")
    for delimiter in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row
        ]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) and cell != "-1.5"]


def test_a_trial_that_its_job_left_unfinished_is_stopped_in_the_table_and_the_csv():
    [row] = csv.DictReader(io.StringIO(trials_csv({}, [failed(STOPPED)])))
    assert row["verdict"] == "stopped"
    assert "stopped" in trial_table({}, [failed(STOPPED)]).rows[0]


def test_a_reports_words_need_no_script(study, tmp_path):
    write_report(study, tmp_path / "report.html")
    parsed = Parsed((tmp_path / "report.html").read_text("utf-8"))
    assert {"Use step size 1", study.reason, study.holds_for} <= set(parsed.texts)
    assert not [tag for tag, names in parsed.tags if {"src", "href"} & set(names)]


def test_a_report_that_cannot_be_written_says_why(study, tmp_path):
    with pytest.raises(InputError, match=r"cannot write .*missing.*No such file"):
        write_report(study, tmp_path / "missing" / "report.html")


NOTEBOOK = """
import plotly.io
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output
from halfstep.studies import tune

InteractiveShell.instance()
plotly.io.renderers.default = "plotly_mimetype"
result = tune("quadratic", steps=100)
with capture_output() as shown:
    display(result)
words, figure = (output.data for output in shown.outputs)
assert result.reason in words["text/html"] == result._repr_html_()
assert figure["application/vnd.plotly.v1+json"]["data"] == result.plot().to_dict()["data"]
"""


def test_a_notebook_shows_the_answer_and_its_figure(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
