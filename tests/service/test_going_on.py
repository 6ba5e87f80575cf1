"""A script's finished job goes on from its trials when more is asked of it."""

import pytest
from command_line import answer, stored_jobs
from scripts import PYTHON

SCRIPT = """
import os, sys
step_size, width, outside = float(sys.argv[1]), float(sys.argv[2]), sys.argv[3]
with open(outside + "/launches", "a+") as launches:
    print(step_size, width, file=launches)
    launches.seek(0)
    if os.path.exists(outside + "/broken") and len(launches.readlines()) > 5:
        sys.exit("no device")
x = 1.0
for _ in range(40):
    print("loss", x * x + 1e-3 * step_size * width)
    x -= step_size * width * x
"""


@pytest.fixture
def outside(work, tmp_path_factory):
    (work / "train.py").write_text(SCRIPT)
    return tmp_path_factory.mktemp("outside")


def run(outside, *words, width="10"):
    """The result, and what was launched for it."""
    (outside / "launches").write_text("")
    command = [*PYTHON, "train.py", "{step_size}", width, str(outside)]
    result = answer(*words, "--allow-write", str(outside), "--", *command)
    return result, (outside / "launches").read_text().splitlines()


def test_a_larger_budget_runs_only_what_is_missing(outside):
    short, first = run(outside, "tune", "--max-runs", "3")
    assert short["ended_by"] == "budget"
    more, second = run(outside, "tune", "--resume")
    [job] = stored_jobs()
    assert (job.state, job.spec["search"]["max_runs"]) == ("succeeded", None)
    whole, unbroken = run(outside, "tune", "--fresh")
    assert more["complete"]
    assert more["recommended"] == whole["recommended"]
    assert first + second == unbroken


def test_a_study_that_failures_ended_goes_on_once_they_are_mended(outside):
    (outside / "broken").touch()
    failed, _ = run(outside, "tune")
    assert failed["ended_by"] == "failures"
    (outside / "broken").unlink()
    mended, launched = run(outside, "tune", "--resume")
    whole, unbroken = run(outside, "tune", "--fresh")
    assert launched == unbroken[5:]
    for field in ("recommended", "gamma_div", "trials", "ended_by", "notes"):
        assert mended[field] == whole[field]


def test_a_prediction_gains_a_size_and_a_check_without_running_the_others_again(outside):
    def sizes_run(sizes, *more):
        words = ["scale", "--over", f"width={sizes}", "--to", "128", *more]
        result, launched = run(outside, *words, width="{width}")
        return result, {float(line.split()[1]) for line in launched}

    assert sizes_run("8,16,32")[1] == {8, 16, 32}
    assert sizes_run("8,16,32,64", "--resume")[1] <= {32, 64}
    checked, launched = sizes_run("8,16,32,64", "--resume", "--check")
    assert launched == {128}
    assert 0 < checked["recommended"] <= 1 / 128
    assert len(stored_jobs()) == 1
    sizes_run("8,16,32,64", "--resume")
    assert stored_jobs()[-1].result["recommended"] == checked["recommended"]
    assert sizes_run("16,32,64", "--resume")[1] == {16, 32, 64}


@pytest.mark.parametrize("file", ["train.py", "config.json"])
def test_a_finished_job_keeps_its_result_when_the_script_has_changed(outside, work, file):
    short, _ = run(outside, "tune", "--max-runs", "3")
    (work / file).write_text(SCRIPT.replace("range(40)", "range(50)"))
    afresh, launched = run(outside, "tune", "--resume")
    assert len(launched) == afresh["trials"]
    assert any("code has changed" in note for note in afresh["notes"])
    assert stored_jobs()[-1].result["runs"] == short["runs"]


@pytest.mark.parametrize(
    ("first", "second"),
    [((), ()), (("--max-runs", "3"), ("--max-runs", "3")), ((), ("--max-runs", "3"))],
)
def test_a_job_that_is_asked_for_no_more_keeps_its_result(outside, first, second):
    before, _ = run(outside, "tune", *first)
    again, launched = run(outside, "tune", "--resume", *second)
    assert len(launched) == again["trials"]
    assert stored_jobs()[-1].result["runs"] == before["runs"]
